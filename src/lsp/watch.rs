//! Notices changes on disk by polling. Several editors watch no files for a server, and none knows what a config extends.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxHashMap;

use crate::driver::CONFIG_NAME;
use crate::workspace::FILES_THAT_STEER;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(500);

/// A large workspace is polled less often, so that an idle server takes at most this fraction of a core.
const IDLE_SHARE: u32 = 200;

/// A file's time and size, if it exists.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Watch {
    stamps: FxHashMap<PathBuf, Stamp>,
    last_poll_took: Duration,
}

impl Watch {
    pub fn interval(&self) -> Duration {
        SHORTEST_INTERVAL.max(self.last_poll_took * IDLE_SHARE)
    }

    /// Adds a file that a check of `root` read, and what could change how it is checked.
    pub fn add(&mut self, path: &Path, root: &Path, check_started: SystemTime) {
        for path in path.ancestors() {
            if self.stamps.contains_key(path) {
                return;
            }
            let steering = FILES_THAT_STEER.iter().chain([&CONFIG_NAME]).map(|name| path.join(name));
            let is_folder = path.is_dir();
            // A folder's own time tells of new files. Above the root, those are none of our business.
            let own = (!is_folder || path.starts_with(root)).then(|| path.to_owned());
            for path in steering.filter(|_| is_folder).chain(own) {
                // What was written during the check may have been read too early, so it counts as changed.
                let was_read = |(time, _): &(SystemTime, u64)| *time < check_started;
                self.stamps.entry(path).or_insert_with_key(|path| stamp(path).filter(was_read));
            }
        }
    }

    /// Whether anything has changed since it was last asked.
    pub fn poll(&mut self) -> bool {
        let (started, mut has_changed) = (Instant::now(), false);
        for (path, known) in &mut self.stamps {
            let now = stamp(path);
            has_changed |= std::mem::replace(known, now) != now;
        }
        self.last_poll_took = started.elapsed();
        has_changed
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
