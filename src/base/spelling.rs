//! Plurals, and suggestions for a mistyped word.

/// A question that offers the valid word that is most like `word`.
pub fn nearest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let start: String = word.chars().take(64).collect();
    let likeness = |known: &&str| strsim::jaro_winkler(&start, known);
    let best = valid.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    format!("did you mean `{}`?", best.unwrap_or_default())
}

pub fn is_typo_of(word: &str, known: &str) -> bool {
    word != known && word.len().abs_diff(known.len()) <= 2 && strsim::osa_distance(word, known) <= 2
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
