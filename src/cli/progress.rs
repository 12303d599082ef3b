//! Shows a terminal that a long run is alive.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::ProgressBar;

use crate::driver::Progress;

const QUIET_START: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `work`, which calls its argument after each file.
pub fn while_running<T>(work: impl FnOnce(Progress) -> T) -> T {
    // Some CI services give their jobs a terminal, and keep what it shows as the log.
    if !std::io::stderr().is_terminal() || std::env::var_os("CI").is_some() {
        return work(&|| {});
    }
    let files = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(QUIET_START) == Err(RecvTimeoutError::Timeout) {
                let spinner = ProgressBar::new_spinner();
                while finished.recv_timeout(REDRAW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    spinner.set_message(format!("checking: {} files read", files.load(Ordering::Relaxed)));
                    spinner.tick();
                }
                spinner.finish_and_clear();
            }
        });
        work(&|| {
            files.fetch_add(1, Ordering::Relaxed);
        })
    })
}
