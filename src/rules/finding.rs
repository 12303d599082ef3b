//! What a rule has to say about a place in the code.

use serde::Deserialize;

use super::Rule;
use crate::base::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Warning => "warning",
            Level::Error => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub location: Location,
    pub message: String,
}

impl Label {
    pub fn new(location: Location, message: impl Into<String>) -> Label {
        Label { location, message: message.into() }
    }
}

/// A rule's report before directives are applied. The first site that they leave becomes the finding's own.
#[derive(Default)]
pub struct Draft {
    /// The one that owns the subject, by its place in the program.
    pub package: usize,
    /// The store or item that it is about, which identifies it in a baseline.
    pub subject: String,
    pub message: String,
    pub sites: Vec<Label>,
    /// A directive here covers all the sites.
    pub declaration: Option<Label>,
    pub related: Vec<Label>,
    /// The path along which the fault lies, in order.
    pub steps: Vec<Label>,
    /// What breaks, and when.
    pub note: String,
    pub help: Vec<String>,
    /// The constant or field NAME for which `assume(NAME == 1)` would silence it.
    pub assumable: Option<String>,
}

pub struct Finding {
    pub rule: &'static Rule,
    pub level: Level,
    pub package: String,
    pub subject: String,
    pub message: String,
    pub site: Label,
    /// It is among the related places too.
    pub declaration: Option<Location>,
    pub related: Vec<Label>,
    pub steps: Vec<Label>,
    pub note: String,
    pub help: Vec<String>,
    pub assumable: Option<String>,
    pub fingerprint: Fingerprint,
}

/// A rule, a package and a subject.
pub type Identity<'a> = (&'a str, &'a str, &'a str);

impl Finding {
    /// The site and the related places, but not the steps.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        std::iter::once(&self.site).chain(&self.related)
    }

    /// The order of every report.
    pub fn sort_key(&self) -> (&Location, &str, &str) {
        (&self.site.location, self.rule.name, &self.message)
    }

    /// Findings that share this are told apart only by their order.
    pub fn identity(&self) -> Identity<'_> {
        (self.rule.name, &self.package, &self.subject)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// 64-bit FNV-1a. Baselines store the result, so neither the function nor its input may change.
    pub fn of(identity: Identity, occurrence: usize) -> Fingerprint {
        Fingerprint::begun(identity).with(&occurrence.to_string())
    }

    /// Those of the first finding with this identity, of the second, and so on.
    pub fn series(identity: Identity) -> impl Iterator<Item = Fingerprint> + use<> {
        let begun = Fingerprint::begun(identity);
        (0usize..).map(move |occurrence| begun.with(&occurrence.to_string()))
    }

    fn begun((rule, package, subject): Identity) -> Fingerprint {
        [rule, package, subject]
            .iter()
            .fold(Fingerprint(0xcbf2_9ce4_8422_2325), |hash, part| hash.with(part).with("\0"))
    }

    fn with(self, text: &str) -> Fingerprint {
        Fingerprint(text.bytes().fold(self.0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
