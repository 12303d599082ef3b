//! `cargo serialcheck`. It hands over to `serialcheck`, so that an install links and stores the program only once.

use std::env;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

const PROGRAM: &str = "serialcheck";
const INCOMPLETE: u8 = 2;

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1).peekable();
    // Cargo passes the subcommand's own name first.
    arguments.next_if(|first| first == PROGRAM);
    // The one that was installed with this is the same version, and another may come first on the PATH.
    let name = format!("{PROGRAM}{}", env::consts::EXE_SUFFIX);
    let beside = env::current_exe().and_then(dunce::canonicalize).map(|own| own.with_file_name(name));
    let program = beside.ok().filter(|path| path.is_file()).unwrap_or_else(|| PROGRAM.into());
    hand_over(Command::new(&program).args(arguments)).unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: {}: cannot be started: {error}", program.display());
        ExitCode::from(INCOMPLETE)
    })
}

/// Replacing the process lets signals reach the check.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    let code = command.status()?.code().and_then(|code| u8::try_from(code).ok());
    Ok(ExitCode::from(code.unwrap_or(INCOMPLETE)))
}
