//! What attributes say about tests, module paths and macros.

use super::cursor::{Cursor, Parsed};
use super::items::Clock;
use crate::base::{Name, Range, Role};

/// Those that the compiler and its tools read. Any other is a macro, which may take an item that is not Rust.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "allow", "cfg", "cfg_attr", "cold", "deny", "deprecated", "derive", "doc", "expect", "forbid", "inline",
    "macro_export", "macro_use", "must_use", "no_mangle", "non_exhaustive", "path", "repr", "test", "track_caller", "warn",
];

#[derive(Default)]
pub struct Attributes {
    pub role: Role,
    pub test_clock: Option<Clock>,
    /// Each `path`, with the builds that it is for.
    pub paths: Vec<(String, Role)>,
    /// One of the paths is under no condition.
    pub has_fixed_path: bool,
    pub derives: Vec<Name>,
    pub default: Option<Range>,
    pub has_macro: bool,
}

impl Cursor<'_> {
    pub fn attributes(&mut self) -> Parsed<Attributes> {
        self.attributes_after("#")
    }

    pub(super) fn inner_attributes(&mut self) -> Parsed<Attributes> {
        self.attributes_after("#!")
    }

    #[inline]
    fn attributes_after(&mut self, marks: &str) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        while self.eat(marks) {
            attributes.add(&mut self.group(b'[')?, None)?;
        }
        Ok(attributes)
    }

    /// Takes a `cfg` predicate, and tells in which builds it can hold.
    pub(super) fn cfg(&mut self) -> Parsed<Role> {
        Ok(match (self.clone().predicate(false)?, self.predicate(true)?) {
            (Some(false), Some(false)) => Role::Disabled,
            (Some(false), _) => Role::Test,
            _ => Role::Production,
        })
    }

    /// `None` if it depends on more than whether tests are built.
    fn predicate(&mut self, is_test_build: bool) -> Parsed<Option<bool>> {
        let word = self.word(0);
        self.skip();
        let parts = match self.is_group(b'(') && matches!(word, "not" | "all" | "any") {
            true => self.any_group()?.list(|part| part.predicate(is_test_build))?,
            false => Vec::new(),
        };
        self.skip_until(|it| it.is_mark(0, b',') || (it.is_mark(0, b'=') && it.is_mark(1, b'>')));
        let decided_by = |value| match parts.contains(&Some(value)) {
            true => Some(value),
            false => (!parts.contains(&None)).then_some(!value),
        };
        Ok(match word {
            "test" => Some(is_test_build),
            "true" | "false" => Some(word == "true"),
            "not" => parts.first().and_then(|part| part.map(|holds| !holds)),
            "all" => decided_by(false),
            "any" => decided_by(true),
            _ => None,
        })
    }
}

impl Attributes {
    /// `condition` is that of the `cfg_attr` around it.
    fn add(&mut self, meta: &mut Cursor, condition: Option<Role>) -> Parsed<()> {
        let mut name = meta.word(0);
        meta.skip();
        while meta.eat("::") {
            name = meta.word(0);
            meta.skip();
        }
        self.has_macro |= !BUILT_IN.contains(&name);
        let mut inside = meta.any_group().unwrap_or(meta.up_to(meta));
        match name {
            "cfg" if condition.is_none() => self.role = self.role.max(inside.cfg()?),
            "cfg_attr" => {
                let condition = condition.max(Some(inside.cfg()?));
                while inside.eat(",") && !inside.is_done() {
                    self.add(&mut inside, condition)?;
                }
            }
            "path" if meta.eat("=") => {
                self.paths.extend(meta.string().map(|path| (path, condition.unwrap_or_default())));
                self.has_fixed_path |= condition.is_none();
            }
            "derive" => self.derives.extend(words(inside).map(|it| Name::new(it.word(0)))),
            "builder" | "serde" => {
                let setting = words(inside).find(|it| it.word(0) == "default" && it.is_mark(1, b'='));
                let lone = setting.filter(|it| it.peek(3).is_none() || it.is_mark(3, b','));
                self.default = self.default.or(lone.and_then(|it| it.peek(2)).map(|value| value.range));
            }
            _ if is_test(name) => {
                let is_paused = words(inside).any(|it| it.word(0) == "start_paused" && it.word(2) != "false");
                self.test_clock = Some(if is_paused { Clock::Paused } else { self.test_clock.unwrap_or(Clock::Wall) });
                self.role = self.role.max(Role::Test);
            }
            _ => {}
        }
        meta.skip_until(|it| it.is_mark(0, b','));
        Ok(())
    }
}

fn is_test(name: &str) -> bool {
    matches!(name, "test" | "bench" | "rstest" | "test_case" | "quickcheck" | "proptest") || name.ends_with("_test")
}

fn words(mut inside: Cursor) -> impl Iterator<Item = Cursor> {
    std::iter::from_fn(move || {
        inside.skip_until(|it| !it.word(0).is_empty());
        let found = (!inside.is_done()).then_some(inside);
        inside.skip();
        found
    })
}
