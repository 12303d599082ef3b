//! The rules, each a query on the model, and the one table that lists them.

mod budget_overrun;
mod cancelled_exchange;
mod connect_inside_timeout;
mod deadline_not_propagated;
mod dispatcher_deadlock;
mod finding;
mod ignored_correlation_id;
mod inventory;
mod late_reply;
mod leaked_waiter;
mod mismatched_pop;
mod overwritten_waiter;
mod panic_on_gone_waiter;
mod panic_on_stray_reply;
mod per_read_timeout;
mod phrases;
mod positional_reply;
mod resolver_without_timeout;
mod restarted_timer;
mod reused_id;
mod selection;
mod send_before_register;
mod shared_timeout_constant;
mod sleep_then_assert;
mod stale_waiter;
mod stranded_waiters;
mod thin_timeout_margin;
mod unenforced_assumption;
mod unexplained_serial_limit;
mod unexplained_timeout;
mod untimed_wait;
mod verdict;

pub use self::finding::*;
pub use self::inventory::{OtherEntry, Site, StoreEntry, census, dump, inventory};
pub use self::selection::Selector;
use self::verdict::{Verdict, judge};
use crate::base::spelling::nearest;
use crate::protocol::{Model, Store};

pub struct Rule {
    pub name: &'static str,
    pub group: &'static str,
    pub level: Level,
    pub runs: Runs,
    pub check: Check,
    /// Markdown. Its first line is the summary.
    pub explanation: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runs {
    /// No selection, directive, exclude or baseline hides it.
    Always,
    ByDefault,
    /// In the set `recommended`, which may grow.
    Recommended,
    WhenSelected,
}

type StoreCheck = for<'p> fn(&'p Model<'p>, &'p Store<'p>) -> Verdict;
type CodeCheck = for<'p> fn(&'p Model<'p>) -> Vec<Draft>;

#[derive(Clone, Copy)]
pub enum Check {
    /// A fault of a store that cannot happen while one request is in flight, so `assume` silences it.
    Serial(StoreCheck),
    Store(StoreCheck),
    Code(CodeCheck),
    /// A fault that has one form with a store and one without.
    SerialOrCode(StoreCheck, CodeCheck),
    StoreOrCode(StoreCheck, CodeCheck),
    Tests(CodeCheck),
    /// Raised while directives are applied.
    Directives,
}

macro_rules! rule {
    ($name:literal, $group:literal, $level:ident, $runs:ident, $check:ident $(($($function:path),+))?) => {
        Rule {
            name: $name,
            group: $group,
            level: Level::$level,
            runs: Runs::$runs,
            check: Check::$check$(($($function),+))?,
            explanation: include_str!(concat!("explain/", $name, ".md")),
        }
    };
}

pub static BROKEN_ASSUMPTION: Rule = rule!("broken-assumption", "directives", Error, Always, Directives);
pub static INVALID_DIRECTIVE: Rule = rule!("invalid-directive", "directives", Error, Always, Directives);
pub static UNUSED_DIRECTIVE: Rule = rule!("unused-directive", "directives", Warning, ByDefault, Directives);

pub static RULES: [&Rule; 30] = [
    &rule!("positional-reply", "pairing", Warning, ByDefault, Serial(positional_reply::check)),
    &rule!("mismatched-pop", "pairing", Error, ByDefault, Serial(mismatched_pop::check)),
    &rule!(
        "ignored-correlation-id",
        "pairing",
        Warning,
        ByDefault,
        SerialOrCode(ignored_correlation_id::check, ignored_correlation_id::check_code)
    ),
    &rule!("overwritten-waiter", "pairing", Warning, ByDefault, Serial(overwritten_waiter::check)),
    &rule!("late-reply", "pairing", Warning, ByDefault, StoreOrCode(late_reply::check, late_reply::check_code)),
    &rule!("panic-on-stray-reply", "pairing", Warning, ByDefault, Store(panic_on_stray_reply::check)),
    &rule!("unexplained-serial-limit", "limits", Warning, ByDefault, Code(unexplained_serial_limit::check)),
    &rule!("resolver-without-timeout", "completion", Warning, ByDefault, Store(resolver_without_timeout::check)),
    &rule!("stale-waiter", "completion", Warning, ByDefault, Store(stale_waiter::check)),
    &rule!("stranded-waiters", "lifecycle", Warning, WhenSelected, Store(stranded_waiters::check)),
    &rule!("send-before-register", "lifecycle", Warning, WhenSelected, Store(send_before_register::check)),
    &rule!("leaked-waiter", "lifecycle", Warning, WhenSelected, Store(leaked_waiter::check)),
    &rule!("panic-on-gone-waiter", "lifecycle", Warning, Recommended, Store(panic_on_gone_waiter::check)),
    &rule!("cancelled-exchange", "lifecycle", Warning, WhenSelected, Code(cancelled_exchange::check)),
    &rule!("restarted-timer", "lifecycle", Warning, Recommended, Code(restarted_timer::check)),
    &rule!("reused-id", "lifecycle", Warning, Recommended, Serial(reused_id::check)),
    &rule!("dispatcher-deadlock", "lifecycle", Warning, WhenSelected, Store(dispatcher_deadlock::check)),
    &rule!("untimed-wait", "lifecycle", Warning, WhenSelected, Store(untimed_wait::check)),
    &rule!("unenforced-assumption", "lifecycle", Warning, Recommended, Code(unenforced_assumption::check)),
    &rule!("per-read-timeout", "budgets", Warning, ByDefault, Code(per_read_timeout::check)),
    &rule!("deadline-not-propagated", "budgets", Warning, ByDefault, Code(deadline_not_propagated::check)),
    &rule!("budget-overrun", "budgets", Warning, ByDefault, Code(budget_overrun::check)),
    &rule!("sleep-then-assert", "hygiene", Warning, WhenSelected, Tests(sleep_then_assert::check)),
    &rule!("thin-timeout-margin", "hygiene", Warning, WhenSelected, Tests(thin_timeout_margin::check)),
    &rule!("shared-timeout-constant", "hygiene", Warning, WhenSelected, Tests(shared_timeout_constant::check)),
    &rule!("unexplained-timeout", "hygiene", Warning, WhenSelected, Code(unexplained_timeout::check)),
    &rule!("connect-inside-timeout", "hygiene", Warning, WhenSelected, Code(connect_inside_timeout::check)),
    &BROKEN_ASSUMPTION,
    &INVALID_DIRECTIVE,
    &UNUSED_DIRECTIVE,
];

impl Rule {
    /// Fails with a message that offers the nearest name.
    pub fn named(name: &str) -> Result<&'static Rule, String> {
        let found = RULES.into_iter().find(|rule| rule.name == name);
        found.ok_or_else(|| match RULES.iter().any(|rule| rule.group == name) {
            true => format!("`{name}` is a group; name the rule itself"),
            false => format!("unknown rule `{name}`; {}", nearest(name, RULES.map(|rule| rule.name))),
        })
    }

    pub fn summary(&self) -> &'static str {
        self.explanation.lines().next().unwrap_or_default()
    }

    pub fn is_serial(&self) -> bool {
        matches!(self.check, Check::Serial(_) | Check::SerialOrCode(..))
    }

    pub fn reads_tests(&self) -> bool {
        matches!(self.check, Check::Tests(_))
    }

    pub fn is_about_directives(&self) -> bool {
        matches!(self.check, Check::Directives)
    }

    fn parts(&self) -> (Option<StoreCheck>, Option<CodeCheck>) {
        match self.check {
            Check::Serial(store) | Check::Store(store) => (Some(store), None),
            Check::SerialOrCode(store, code) | Check::StoreOrCode(store, code) => (Some(store), Some(code)),
            Check::Code(code) | Check::Tests(code) => (None, Some(code)),
            Check::Directives => (None, None),
        }
    }

    pub fn run<'p>(&self, model: &'p Model<'p>) -> Vec<Draft> {
        let (of_store, of_code) = self.parts();
        let stores =
            of_store.into_iter().flat_map(|check| model.stores().iter().flat_map(move |it| judge(check, model, it)));
        stores.chain(of_code.map(|check| check(model))).flatten().collect()
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
