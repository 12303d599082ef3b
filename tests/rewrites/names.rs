//! Names that say nothing, and the names that must stay because a rule is defined by what they say.

use fastrand::Rng;

/// A name stays if one of its words starts with one of these. A stem that ends in `_` must be the whole word.
const MEANINGFUL: [&str; 8] = [
    // `unexplained-serial-limit`: what a 1 limits, or that it is a floor or limits something else.
    "limit concurren parallel flight inflight worker pool_ size_ min_ max_ default_ initial_ retr page depth cost",
    // The rules on budgets and timers: that a number is a time limit, and what for.
    "timeout deadline idle stall quiet attempt per_ connect poll_ interval backoff debounce heartbeat keepalive secs_ ms_",
    // Signals, which are not replies, and exits on purpose.
    "shutdown stop cancel close quit abort",
    // A flag that takes a connection out of use.
    "poison broken",
    // Waits that are not for a peer's reply.
    "subscri watch permit_ user_ approv",
    // What a reply carries back, as against its kind.
    "id_ xid_ seq_ kind_",
    // `mismatched-pop`: an error variant.
    "err_ error fail",
    // Stand-ins for a peer.
    "mock fake stub",
];

pub fn is_meaningful(name: &str) -> bool {
    let mut snake = String::from("_");
    for (letter, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
        if letter.is_uppercase() && previous.is_lowercase() {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake.push('_');
    MEANINGFUL.iter().flat_map(|stems| stems.split(' ')).any(|stem| snake.contains(&format!("_{stem}")))
}

pub fn fresh(random: &mut Rng) -> String {
    format!("qz{}", random.u32(..100_000_000))
}

pub fn fresh_type(random: &mut Rng) -> String {
    fresh(random).replace('q', "Q")
}

/// In the case of `old`, and with its leading underscore.
pub fn fresh_like(old: &str, random: &mut Rng) -> String {
    match () {
        () if old.starts_with('_') => format!("_{}", fresh(random)),
        () if !old.starts_with(char::is_uppercase) => fresh(random),
        () if old.len() == 1 || old.contains(char::is_lowercase) => fresh_type(random),
        () => fresh(random).to_uppercase(),
    }
}
