//! Lets one run at a time rewrite a baseline.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::absolute;
use crate::base::Failure;

/// On a file beside the baseline, which is itself replaced and so cannot carry one. The system releases it if the
/// process dies.
pub struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    /// Waits for its turn.
    pub fn on(baseline: &Path) -> Result<Lock, Failure> {
        let mut path = absolute(baseline)?.into_os_string();
        path.push(".serialcheck-lock");
        Lock::take(path.into()).map_err(|error| Failure::new(baseline, format!("cannot be written: {error}")))
    }

    fn take(path: PathBuf) -> io::Result<Lock> {
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            fs4::FileExt::lock(&file)?;
            let held = Handle::from_file(file)?;
            // The run before removes the file, and a lock on a removed file keeps nobody out.
            match Handle::from_path(&path) {
                Ok(current) if current == held => return Ok(Lock { path, _held: held }),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that is left behind does no harm.
        let _ = std::fs::remove_file(&self.path);
    }
}
