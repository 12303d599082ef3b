//! Source text stays text: nothing from a file or a path may steer a terminal or a CI runner.

use crate::base::Pos;

const MAX_MESSAGE_CHARS: usize = 600;

/// Escape sequences, bidirectional overrides, and whatever some tool takes for the end of a line.
pub fn is_steering(letter: char) -> bool {
    (letter.is_control() && letter != '\t')
        || matches!(letter, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Keeps the number of characters, so that columns stay right.
pub fn defused(text: &str) -> String {
    let text: String = text.chars().map(|letter| if is_steering(letter) { '\u{fffd}' } else { letter }).collect();
    // CI runners obey this mark anywhere in a line.
    text.replace("##[", "#\u{fffd}[").replace("##vso[", "#\u{fffd}vso[")
}

/// One line of bounded length.
pub fn printable(text: &str) -> String {
    match text.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => defused(&text[..end]) + "…",
        None => defused(text),
    }
}

/// `path:line:column`, safe at the start of a line.
pub fn place(path: &str, pos: Option<Pos>) -> String {
    let guard = if path.trim_start().starts_with("::") { "./" } else { "" };
    format!("{guard}{}{}", defused(path), pos.map(|pos| format!(":{pos}")).unwrap_or_default())
}

/// JSON escapes ASCII controls only. The others can occur only in strings, where an escape means the same.
pub fn json_line(json: String) -> String {
    let mut safe = String::with_capacity(json.len() + 1);
    for letter in json.replace("##[", "#\\u0023[").chars() {
        match is_steering(letter) && !letter.is_ascii_whitespace() {
            true => safe += &format!("\\u{:04x}", letter as u32),
            false => safe.push(letter),
        }
    }
    safe + "\n"
}
