//! The findings that a project has accepted for now. docs/baseline.md describes the format, which is a promise.

mod lock;
mod matching;
mod succession;

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

pub use self::lock::Lock;
pub use self::matching::Pair;
use crate::base::{Failure, Pos, paths, read_text};
use crate::rules::{Finding, Fingerprint};

const HEADING: &str = "serialcheck baseline, version ";
const VERSION: u32 = 1;
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'#');

pub struct Baseline {
    /// Absolute.
    folder: PathBuf,
    entries: Vec<Entry>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// Relative to the baseline's folder.
    pub file: String,
    pub rule: String,
    pub subject: String,
    fingerprint: Fingerprint,
}

impl Baseline {
    /// One that is never written.
    pub fn of(findings: &[Finding], folder: &Path) -> Baseline {
        Baseline { folder: folder.to_owned(), entries: findings.iter().map(|it| Entry::of(it, folder)).collect() }
    }

    /// For another copy of the same files.
    pub fn moved_to(self, folder: &Path) -> Baseline {
        Baseline { folder: folder.to_owned(), ..self }
    }

    pub fn read(path: &Path) -> Result<Baseline, Failure> {
        let text = read_text(path)?;
        let at = |index: usize, cause: &str| Failure {
            pos: Some(Pos { line: index as u32 + 1, column: 1 }),
            ..Failure::new(path, cause)
        };
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate();
        let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (index, heading) = lines.next().unwrap_or_default();
        match heading.strip_prefix(HEADING).and_then(|version| version.parse::<u32>().ok()) {
            Some(VERSION) => {}
            Some(version) if version > VERSION => {
                return Err(at(
                    index,
                    &format!(
                        "is a version {version} baseline, and this serialcheck reads version {VERSION}: upgrade it"
                    ),
                ));
            }
            _ => return Err(at(index, &format!("is not a baseline: it must start with `{HEADING}{VERSION}`"))),
        }
        let corrupt = "is a corrupt baseline: expected a path, a rule, a subject and a fingerprint";
        let entries = lines.map(|(index, line)| Entry::parse(line).ok_or_else(|| at(index, corrupt)));
        Ok(Baseline { entries: entries.collect::<Result<_, _>>()?, folder: absolute(path)?.with_file_name("") })
    }

    /// For a baseline that is about to be written, and need not exist yet.
    pub fn read_or_empty(path: &Path) -> Result<Baseline, Failure> {
        match path.metadata() {
            Ok(existing) if existing.len() > 0 || !existing.is_file() => Baseline::read(path),
            _ => Ok(Baseline { folder: absolute(path)?.with_file_name(""), entries: Vec::new() }),
        }
    }

    /// All at once or not at all.
    pub fn write(&self, path: &Path) -> Result<(), Failure> {
        let path = absolute(path)?;
        let mut text = format!("{HEADING}{VERSION}\n# Findings accepted for now: path, rule, subject, fingerprint.\n");
        for Entry { file, rule, subject, fingerprint } in &self.entries {
            text += &format!("{} {rule} {} {fingerprint}\n", escape(file), escape(subject));
        }
        let replace = || {
            let mut draft = tempfile::Builder::new().make_in(&self.folder, |path| std::fs::File::create_new(path))?;
            draft.write_all(text.as_bytes())?;
            if let Ok(old) = path.metadata() {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_all()?;
            draft.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        replace().map_err(|error| Failure::new(&path, format!("cannot be written: {error}")))
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The absolute path of an entry's file.
    pub fn locate(&self, entry: &Entry) -> PathBuf {
        Path::new(&entry.file).components().fold(self.folder.clone(), |path, part| match part {
            Component::ParentDir => path.parent().map_or(path.clone(), Path::to_owned),
            other => path.join(other),
        })
    }

    fn file_of(&self, finding: &Finding) -> String {
        paths::relative(finding.site.location.path(), &self.folder)
    }
}

impl Entry {
    fn of(finding: &Finding, folder: &Path) -> Entry {
        let (file, rule) = (paths::relative(finding.site.location.path(), folder), finding.rule.name.to_owned());
        Entry { file, rule, subject: finding.subject.clone(), fingerprint: finding.fingerprint }
    }

    fn parse(line: &str) -> Option<Entry> {
        let [file, rule, subject, fingerprint] = line.split_ascii_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let fingerprint = Fingerprint(u64::from_str_radix(fingerprint, 16).ok().filter(|_| fingerprint.len() == 16)?);
        let unescape = |text| percent_decode_str(text).decode_utf8().ok().map(String::from);
        Some(Entry { file: unescape(file)?, rule: rule.to_owned(), subject: unescape(subject)?, fingerprint })
    }
}

/// Letters of every script stay readable.
fn escape(text: &str) -> String {
    let piece = |letter: char| match letter.to_string() {
        plain if letter.is_alphanumeric() => plain,
        other => utf8_percent_encode(&other, ESCAPED).to_string(),
    };
    text.chars().map(piece).collect()
}

fn absolute(path: &Path) -> Result<PathBuf, Failure> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let in_folder = |_| dunce::canonicalize(folder).map(|folder| folder.join(path.file_name().unwrap_or_default()));
    dunce::canonicalize(path)
        .or_else(in_folder)
        .map_err(|error| Failure::new(path, format!("cannot be written: {error}")))
}
