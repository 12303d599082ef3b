//! What is known about every store, limit and timer, with or without findings.

use super::phrases::time;
use super::verdict::{Silence, judge};
use super::{Label, RULES, Rule};
use crate::base::{Answer, Location, Reason};
use crate::protocol::{Model, Point, Searched, Shape, Store, StoreRole};

pub struct Inventory {
    pub stores: Vec<StoreEntry>,
    pub others: Vec<OtherEntry>,
}

pub struct StoreEntry {
    /// The subject of its findings.
    pub name: String,
    pub package: usize,
    pub location: Location,
    pub kind: &'static str,
    pub role: &'static str,
    pub role_reason: Reason,
    pub puts: Vec<Site>,
    pub takes: Vec<Site>,
    /// Each with its timer.
    pub waits: Vec<(Site, Answer<Location>)>,
    pub limit: Option<Label>,
    /// Whether each rule reports it, and why.
    pub verdicts: Vec<(&'static Rule, Answer<()>, Reason)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub location: Location,
    pub function: String,
}

pub struct OtherEntry {
    pub location: Location,
    pub kind: &'static str,
    pub facts: Vec<String>,
}

fn listed<'p>(model: &'p Model<'p>) -> impl Iterator<Item = &'p Store<'p>> {
    model.stores().iter().filter(|it| it.is_worth_listing())
}

/// Each store, and whether it is fully understood.
pub fn census<'p>(model: &'p Model<'p>) -> Vec<(Location, bool)> {
    let is_understood = |it: &'p Store<'p>| {
        it.role().0 != StoreRole::Unknown
            && it.unseen.is_none()
            && (it.role().0 != StoreRole::Replies || !matches!(it.time_limit(), Answer::Unknown(_)))
    };
    listed(model).map(|it| (it.place.location(), Searched::by(|| is_understood(it)).complete() == Some(true))).collect()
}

pub fn inventory<'p>(model: &'p Model<'p>) -> Inventory {
    let limits = model.limits().iter().map(|limit| {
        let reason = match limit.comment() {
            Some(comment) => format!("unexplained-serial-limit is silent: a comment says \"{comment}\""),
            None if model.is_explained(limit) => {
                "unexplained-serial-limit is silent: an `assume` or an assertion pins it".to_owned()
            }
            None => "nothing says why".to_owned(),
        };
        let leaning = listed(model)
            .filter(|it| model.leans_on(it, limit))
            .map(|it| format!("`{}` leans on it", it.place.full_name()));
        let facts =
            [format!("`{}` limits concurrency to 1", limit.name()), reason].into_iter().chain(leaning).collect();
        OtherEntry { location: limit.location.clone(), kind: "limit", facts }
    });
    let timers = model.timers().iter().map(|timer| {
        let limit = timer
            .limit()
            .constant()
            .map_or("its limit is not constant".to_owned(), |it| format!("it allows {}", time(it)));
        let ended = listed(model).filter(|it| it.waits().timers().any(|it| it.at.site() == timer.at.site()));
        let facts =
            [limit].into_iter().chain(ended.map(|it| format!("it ends waits on `{}`", it.place.full_name()))).collect();
        OtherEntry { location: timer.site().location(), kind: "timer", facts }
    });
    Inventory { stores: listed(model).map(|it| entry(model, it)).collect(), others: limits.chain(timers).collect() }
}

fn entry<'p>(model: &'p Model<'p>, store: &'p Store<'p>) -> StoreEntry {
    let site = |it: Point| Site { location: it.location(), function: it.function().full_name() };
    let sites = |all: &mut dyn Iterator<Item = Point<'p>>| {
        all.map(site).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    };
    let verdict = |rule: &'static Rule| match judge(rule.parts().0?, model, store) {
        Ok(_) => Some((rule, Answer::Yes(()), rule.summary())),
        Err(Silence::Safe(reason)) => Some((rule, Answer::No, reason)),
        Err(Silence::Unknown(reason)) => Some((rule, Answer::Unknown(reason), reason)),
    };
    let hops = store.puts().iter().flat_map(|it| store.waits_on(it));
    let timer = |cover: Option<Point<'p>>| {
        Answer::from(cover.or_else(|| store.entry_time_limit()).map(Point::location))
            .or_else(|| store.doubt_about_timers().map_or(Answer::No, Answer::Unknown))
    };
    let mut waits: Vec<_> =
        hops.map(|it| (site(it.timer.map_or(it.at, |it| it.site())), timer(it.cover.map(|it| it.site())))).collect();
    waits.sort_by(|a, b| a.0.cmp(&b.0));
    waits.dedup_by(|a, b| a.0 == b.0);
    StoreEntry {
        name: store.place.full_name(),
        package: store.place.package(),
        location: store.place.location(),
        kind: match store.shape {
            Shape::Queue | Shape::Channel => "queue",
            Shape::Map => "map",
            Shape::Slot => "slot",
        },
        role: store.role().0.word(),
        role_reason: store.role().1,
        puts: sites(&mut store.puts().iter().map(|it| it.site)),
        takes: sites(&mut store.takes().iter().filter(|it| it.removes() || it.answers()).map(|it| it.at)),
        waits,
        limit: model.limit_under(store).map(|it| Label::new(it.location.clone(), it.name())),
        verdicts: RULES.into_iter().filter_map(verdict).collect(),
    }
}

/// The graphs of the functions of this name, or the takes of the stores.
pub fn dump<'p>(model: &'p Model<'p>, name: &str) -> String {
    model.dump(name)
}
