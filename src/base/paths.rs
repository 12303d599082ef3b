//! Paths as reports and baselines write them.

use std::path::{Path, PathBuf};

/// With `/`, and relative to `base` where that is possible.
pub fn relative(path: &Path, base: &Path) -> String {
    let relative = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    let text = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if text.is_empty() { ".".to_owned() } else { text }
}

/// The deepest folder that holds all of these absolute paths.
pub fn common_folder(paths: &[PathBuf]) -> PathBuf {
    let above_first = paths.first().into_iter().flat_map(|first| first.ancestors());
    let mut common = above_first.filter(|folder| paths.iter().all(|path| path.starts_with(folder)));
    common.find(|folder| folder.is_dir()).map(Path::to_owned).unwrap_or_default()
}

pub fn repository_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
