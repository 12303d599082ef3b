//! Standard output and standard error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;

use super::text::{place, printable};
use crate::base::Failure;
use crate::base::paths;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    On,
    Off,
}

pub struct Console {
    pub colour: Colour,
    pub working_folder: PathBuf,
}

impl Console {
    pub fn new(choice: clap::ColorChoice) -> Console {
        let is_on = match choice {
            clap::ColorChoice::Auto => AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            choice => choice == clap::ColorChoice::Always,
        };
        let working_folder = dunce::canonicalize(".").unwrap_or_default();
        Console { colour: if is_on { Colour::On } else { Colour::Off }, working_folder }
    }

    /// A reader that has gone away is no failure: the exit status is still the one that the findings earned.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        let mut stdout = AutoStream::always(io::stdout().lock());
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::new(Path::new("standard output"), format!("cannot be written: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn error(&self, failure: &Failure) {
        self.tell("error", failure);
    }

    pub fn notice(&self, failure: &Failure) {
        self.tell("notice", failure);
    }

    fn tell(&self, severity: &str, Failure { path, pos, message }: &Failure) {
        let path = paths::relative(path, &self.working_folder);
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "{severity}: {}: {}", place(&path, *pos), printable(message));
    }
}
