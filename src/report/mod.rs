//! Findings, in each format. Nothing here writes but [`Console`].

mod assumptions;
mod console;
mod excerpt;
mod github;
mod gitlab;
mod human;
mod json;
mod manual;
mod mermaid;
mod rustc;
mod sarif;
mod stores;
mod text;
mod why;

use std::path::Path;

pub use self::console::{Colour, Console};
pub use self::manual::{explain, list_rules};
pub use self::rustc::render_failure as rustc_failure;
pub use self::why::Line;
use crate::base::{Location, paths};
use crate::driver::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    Short,
    Json,
    Sarif,
    Github,
    Gitlab,
    Rustc,
    Mermaid,
}

/// What to show of an outcome.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Findings,
    Assumptions,
    Stores,
    Why(&'a Line),
    Dump,
}

pub struct Report<'a> {
    pub outcome: &'a Outcome,
    pub working_folder: &'a Path,
}

impl View<'_> {
    pub fn has(self, format: Format) -> bool {
        let is_common = matches!(format, Format::Human | Format::Short | Format::Json);
        match self {
            View::Findings => format != Format::Mermaid,
            View::Assumptions | View::Why(_) => is_common,
            View::Stores => is_common || format == Format::Mermaid,
            View::Dump => format == Format::Human,
        }
    }
}

impl Report<'_> {
    /// In place of a format that the view does not have, it gives the human one.
    pub fn render(&self, view: View, format: Format, colour: Colour) -> String {
        match (view, format) {
            (View::Findings, Format::Short) => human::render_short(self),
            (View::Findings, Format::Json) => json::render(self),
            (View::Findings, Format::Sarif) => sarif::render(self),
            (View::Findings, Format::Github) => github::render(self),
            (View::Findings, Format::Gitlab) => gitlab::render(self),
            (View::Findings, Format::Rustc) => rustc::render(self),
            (View::Findings, _) => human::render(self, colour),
            (View::Assumptions, Format::Json) => assumptions::as_json(self),
            (View::Assumptions, _) => assumptions::for_people(self),
            (View::Stores, Format::Short) => stores::one_line_each(self),
            (View::Stores, Format::Json) => stores::as_json(self),
            (View::Stores, Format::Mermaid) => mermaid::render(self),
            (View::Stores, _) => stores::for_people(self),
            (View::Why(line), Format::Json) => why::as_json(self, line),
            (View::Why(line), _) => why::for_people(self, line),
            (View::Dump, _) => self.outcome.dump.lines().map(|line| text::defused(line) + "\n").collect(),
        }
    }

    /// `path:line:column`.
    fn place(&self, location: &Location) -> String {
        text::place(&self.local_path(location.path()), Some(location.span.start))
    }

    fn local_path(&self, path: &Path) -> String {
        paths::relative(path, self.working_folder)
    }

    fn repository_path(&self, path: &Path) -> String {
        paths::relative(&self.working_folder.join(path), &self.outcome.repository_root)
    }
}
