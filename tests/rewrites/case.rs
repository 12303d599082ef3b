//! One fixture, as a package or a workspace of its own.

use std::collections::BTreeMap;
use std::path::Path;

use crate::common::{fixtures, lookalikes};
use crate::source::Source;

pub const ROOT: &str = "src/lib.rs";

#[derive(Clone, PartialEq)]
pub struct Case {
    /// The fixture's folder and its own name, as in `stale-waiter/timed_block`.
    pub name: String,
    pub files: BTreeMap<String, String>,
}

pub fn manifest(package: &str) -> String {
    format!("[package]\nname = \"{package}\"\nversion = \"0.0.0\"\nedition = \"2021\"\n")
}

/// The fixtures and the lookalikes. The first are without their `//~` marks, which would read as comments.
pub fn all() -> Vec<Case> {
    let mut cases: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    for (path, text) in fixtures() {
        let parts: Vec<_> = path.splitn(3, '/').collect();
        let name = format!("{}/{}", parts[0], parts[1].trim_end_matches(".rs"));
        let unmarked = text.lines().map(|line| line.split("//~").next().unwrap().trim_end().to_owned() + "\n");
        cases.entry(name).or_default().insert(parts.get(2).unwrap_or(&"lib.rs").to_string(), unmarked.collect());
    }
    cases.extend(lookalikes().into_iter().map(|it| (it.name, BTreeMap::from([("lib.rs".to_owned(), it.code)]))));
    let packaged = cases.into_iter().map(|(name, mut files)| {
        if !files.contains_key("Cargo.toml") {
            files = files.into_iter().map(|(path, text)| (format!("src/{path}"), text)).collect();
            files.insert("Cargo.toml".to_owned(), manifest("fixture") + "\n[workspace]\n");
        }
        Case { name, files }
    });
    packaged.collect()
}

impl Case {
    pub fn rule(&self) -> &str {
        self.name.split('/').next().unwrap()
    }

    pub fn write_under(&self, folder: &Path) {
        for (path, text) in &self.files {
            let path = folder.join(&self.name).join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
    }

    pub fn sources(&self) -> Vec<Source> {
        let rust = self.files.iter().filter(|(path, _)| path.ends_with(".rs"));
        rust.map(|(path, text)| Source::parse(&self.name, path, text)).collect()
    }

    /// Calls `edit` on each file, with the text of the case's other files.
    pub fn edit(&mut self, mut edit: impl FnMut(&Source, &str)) {
        for source in self.sources() {
            let others = self.files.iter().filter(|(path, _)| path.ends_with(".rs") && **path != source.path);
            edit(&source, &others.map(|(_, text)| text.as_str()).collect::<String>());
            self.files.insert(source.path.clone(), source.edited());
        }
    }

    /// The root file, if the case has no other.
    pub fn only_source(&self) -> Option<Source> {
        self.files.get(ROOT).filter(|_| self.files.len() == 2).map(|text| Source::parse(&self.name, ROOT, text))
    }
}
