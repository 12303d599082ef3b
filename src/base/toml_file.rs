//! Manifests and configs, with errors that have a position.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::source::{Failure, Pos, read_text};
use super::spelling::nearest;

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, Failure> {
    parse_toml(path, &read_text(path)?)
}

pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Failure> {
    toml::from_str(text).map_err(|error| Failure {
        pos: error
            .span()
            .and_then(|span| text.get(..span.start))
            .map(|before| Pos::START.after(before.trim_start_matches('\u{feff}'))),
        ..Failure::new(path, with_nearest_word(error.message()))
    })
}

/// serde names a wrong word and then all the valid ones, each in backquotes.
fn with_nearest_word(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(' ').take(2).collect::<Vec<_>>().as_slice(), quoted.next()) {
        (["unknown", "field"], Some(word)) => format!("unknown key `{word}`; {}", nearest(word, quoted)),
        (["unknown", "variant"], Some(word)) => format!("unknown value `{word}`; {}", nearest(word, quoted)),
        _ => message.to_owned(),
    }
}
