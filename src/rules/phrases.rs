//! Labels and advice that several rules share.

use super::{Draft, Label};
use crate::protocol::{Limit, Model, Point, Store};

impl Point<'_> {
    pub(super) fn label(self, message: impl Into<String>) -> Label {
        Label::new(self.location(), message)
    }

    pub(super) fn wait_label(self) -> Label {
        self.label(if self == self.exit() {
            "returns the wait to callers that are out of sight"
        } else {
            "no timeout around this wait"
        })
    }
}

impl Draft {
    /// A finding with one site, in the function or constant that holds it.
    pub(super) fn at(site: Point, label: impl Into<String>) -> Draft {
        let (package, subject) = (site.function().package(), site.function().full_name());
        Draft { package, subject, sites: vec![site.label(label)], ..Draft::default() }
    }

    pub(super) fn about(store: &Store) -> Draft {
        let declaration = Some(Label::new(store.place.location(), "the waiters are kept here"));
        Draft { package: store.place.package(), subject: store.place.full_name(), declaration, ..Draft::default() }
    }

    /// Adds the limit of 1 that hides the fault, and the directive that writes the assumption down.
    pub(super) fn hidden_by_limit<'p>(mut self, model: &'p Model<'p>, store: &'p Store<'p>, rule: &str) -> Draft {
        match model.limit_under(store) {
            Some(limit) => {
                self.related.push(Label::new(limit.location.clone(), "harmless only while this is 1"));
                self.assumable = limit.constant().map(|constant| constant.full_name());
                self.help.insert(0, assume(limit, store.name()));
            }
            None => self.help.push(allow(rule, store.name())),
        }
        self
    }
}

pub fn pushes<'p>(store: &'p Store<'p>) -> impl Iterator<Item = Label> {
    store.puts().iter().map(|put| put.site.label("waiters go in here"))
}

pub fn assume(limit: &Limit, store: &str) -> String {
    let (first, name) = match limit.constant() {
        Some(constant) => ("", constant.full_name()),
        None => ("name the 1 as a constant and ", "MAX_IN_FLIGHT".to_owned()),
    };
    format!("to have it checked, {first}write above `{store}`: // serialcheck: assume({name} == 1) <why>")
}

pub fn allow(rule: &str, store: &str) -> String {
    format!("if it cannot happen, write above `{store}`: // serialcheck: allow({rule}) <why>")
}

/// In the largest unit that needs no fraction.
pub fn time(seconds: f64) -> String {
    let time = std::time::Duration::from_micros((seconds * 1e6).round() as u64);
    match time.subsec_nanos() {
        0 => format!("{}s", time.as_secs()),
        nanos if nanos % 1_000_000 == 0 => format!("{}ms", time.as_millis()),
        _ => format!("{}µs", time.as_micros()),
    }
}
