//! The words that choose rules.

use std::str::FromStr;

use serde::Deserialize;

use super::{RULES, Rule, Runs};
use crate::base::spelling::nearest;

/// A rule, a group, `default`, `recommended` or `all`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Selector(String);

impl Selector {
    pub fn words() -> impl Iterator<Item = &'static str> {
        RULES.into_iter().flat_map(|rule| [rule.name, rule.group]).chain(["default", "recommended", "all"])
    }

    /// The rules that run, in the table's order. Nothing selected means `default`.
    pub fn choose(select: Option<&[Selector]>, ignore: &[Selector]) -> Vec<&'static Rule> {
        let is_in = |list: &[Selector], rule: &Rule| list.iter().any(|selector| selector.takes(rule));
        let is_selected = |rule: &Rule| select.map_or(rule.runs == Runs::ByDefault, |list| is_in(list, rule));
        RULES
            .into_iter()
            .filter(|rule| rule.runs == Runs::Always || (is_selected(rule) && !is_in(ignore, rule)))
            .collect()
    }

    pub fn takes(&self, rule: &Rule) -> bool {
        match self.0.as_str() {
            "all" => true,
            "default" => matches!(rule.runs, Runs::Always | Runs::ByDefault),
            "recommended" => rule.runs != Runs::WhenSelected,
            word => word == rule.name || word == rule.group,
        }
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let word = word.trim();
        match Selector::words().any(|known| known == word) {
            true => Ok(Selector(word.to_owned())),
            false => Err(format!("unknown rule or group `{word}`; {}", nearest(word, Selector::words()))),
        }
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        word.parse()
    }
}
