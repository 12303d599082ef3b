//! Names as evidence, for what structure leaves open. Each word also stands for its plural.

/// The words of an identifier or a sentence, in their own case.
pub fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
        let mut follows_lowercase = false;
        let end = rest.find(|letter: char| {
            let is_hump = std::mem::replace(&mut follows_lowercase, letter.is_lowercase()) && letter.is_uppercase();
            is_hump || !letter.is_alphanumeric()
        });
        let word;
        (word, text) = rest.split_at(end.unwrap_or(rest.len()));
        Some(word).filter(|word| !word.is_empty())
    })
}

#[derive(Clone, Copy)]
pub struct Concept(pub &'static str);

impl Concept {
    pub fn has(self, word: &str) -> bool {
        let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
        let mut own = self.0.as_bytes().split(|&byte| byte == b' ');
        own.any(|own| own.eq_ignore_ascii_case(word.as_bytes()) || own.eq_ignore_ascii_case(singular.as_bytes()))
    }

    pub fn is_in(self, name: &str) -> bool {
        split(name).any(|word| self.has(word))
    }

    pub fn ends(self, name: &str) -> bool {
        split(name).last().is_some_and(|word| self.has(word))
    }
}

/// What tells one request from another.
pub const IDENTITY: Concept = Concept("id seq sequence serial tag token nonce xid ticket");
/// What tells one sort of message from another.
pub const KIND: Concept = Concept("kind type opcode command method");
/// A type out of sight that completes a wait.
pub const RESOLVER: Concept = Concept("waiter resolver responder promise completer");
pub const FAILURE: Concept = Concept("error err fail failed failure reject rejected");
pub const SHUTDOWN: Concept =
    Concept("shutdown stop cancel cancelled cancellation abort kill exit quit terminate close closed disconnect");
pub const SUBSCRIPTION: Concept = Concept("watcher listener subscriber");
/// A wait that a person ends.
pub const PERSON: Concept = Concept("approval permission confirmation user");
pub const TIME_LIMIT: Concept = Concept("timeout deadline");
pub const BUDGET: Concept = Concept("budget limit");
pub const DELAY: Concept = Concept("delay latency sleep");
/// A limit that is meant to start again.
pub const REPEATED: Concept = Concept("per attempt poll interval retry");
/// A limit on silence.
pub const IDLE: Concept = Concept("idle stall inactivity quiet debounce");
pub const HEARTBEAT: Concept = Concept("ping heartbeat keepalive");
pub const EXCLUSION: Concept = Concept("mutex lock once cell");
pub const TEST_SUPPORT: Concept = Concept("testing mock fake");
pub const FLOOR: Concept = Concept("min minimum");
pub const KEY_DERIVATION: Concept = Concept("argon argon2 kdf cost");
pub const RUNNING: Concept = Concept("flight inflight running active");
/// Around something called `limit`, it shows a count of results.
pub const QUERY: Concept = Concept("list get query search find fetch page offset cursor");

/// Whether a number of this name bounds work that runs at once.
pub fn speaks_of_concurrency(name: &str) -> bool {
    const BOUND: Concept = Concept("max limit num n count size default");
    const OTHER: Concept =
        Concept("min thread retry id index timeout initial current active queue buffer argon2 scrypt");
    // Nearly every name is ruled out here, at little cost.
    let is_start = |letters: &[u8]| {
        let lower = [letters[0], letters[1], letters[2]].map(|it| it.to_ascii_lowercase());
        matches!(&lower, b"con" | b"par" | b"fli" | b"sim" | b"wor" | b"poo" | b"job" | b"out")
    };
    if !name.as_bytes().windows(3).any(is_start) {
        return false;
    }
    let has = |words| Concept(words).is_in(name);
    let is_quantity = || BOUND.is_in(name) || name.ends_with(['s', 'S']);
    let speaks = has("concurrency parallelism inflight flight")
        || (has("concurrent parallel simultaneous") && (is_quantity() || split(name).count() == 1))
        || (has("worker") && is_quantity())
        || (has("pool") && has("size"))
        || (has("max") && Concept("connection job outstanding").ends(name));
    speaks && !OTHER.is_in(name)
}

/// The seconds in one unit of a number that is named like `timeout_ms`.
pub fn unit_of(name: &str) -> Option<f64> {
    let units = [(Concept("ms milli"), 1e-3), (Concept("sec second"), 1.0)];
    units.into_iter().find(|(unit, _)| unit.ends(name)).map(|(_, seconds)| seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_every_naming_style() {
        let words = |text| split(text).collect::<Vec<_>>();
        assert_eq!(words("MAX_IN_FLIGHT"), ["MAX", "IN", "FLIGHT"]);
        assert_eq!(words("PendingReply"), ["Pending", "Reply"]);
        assert_eq!(words("één_größeÜber"), ["één", "größe", "Über"]);
    }
}
