//! `--explain` and `--list-rules`.

use serde_json::{Value, json};

use super::Format;
use crate::rules::{RULES, Rule, Runs};

pub fn explain(rule: &Rule) -> String {
    let runs = match rule.runs {
        Runs::Always => "always on",
        Runs::ByDefault => "on by default",
        Runs::Recommended => "in the set `recommended`",
        Runs::WhenSelected => "off unless selected",
    };
    format!("## {}\n\nGroup `{}`, level {}, {runs}.\n\n{}", rule.name, rule.group, rule.level.name(), rule.explanation)
}

pub fn list_rules(format: Format) -> String {
    let state = |rule: &Rule| match rule.runs {
        Runs::Always => "always",
        Runs::ByDefault => "on",
        Runs::Recommended | Runs::WhenSelected => "off",
    };
    if format == Format::Json {
        let entry = |it: &Rule| {
            json!({
                "name": it.name,
                "group": it.group,
                "level": it.level.name(),
                "default": state(it),
                "recommended": it.runs != Runs::WhenSelected,
                "summary": it.summary(),
            })
        };
        return format!(
            "{:#}\n",
            json!({"version": super::json::VERSION, "rules": RULES.into_iter().map(entry).collect::<Value>()})
        );
    }
    let row = |it: &Rule| {
        let state = if it.runs == Runs::Recommended { "recommended" } else { state(it) };
        format!("{:<26}{:<12}{:<9}{state:<13}{}\n", it.name, it.group, it.level.name(), it.summary())
    };
    RULES.into_iter().map(row).collect()
}
