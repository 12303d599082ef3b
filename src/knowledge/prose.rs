//! Whether a comment gives a reason, or only says again what the code says.

use super::names::{self, Concept};
use crate::syntax::DIRECTIVE_MARK;
use crate::syntax::comments::Comment;

const FILLER: Concept = Concept(
    "a an the this that these it its is are be was to of for in on at by with and or as we our here now can may will \
     should which how many long from per each all any up than more most only just when while before after until if not no \
     todo fixme xxx hack note later make configurable change increase tune \
     create new set use used using initialize init build keep allow allowed run running ensure control default value constant \
     limit limited limiting max maximum number count amount size single one two once time same \
     concurrent concurrently concurrency parallel parallelism simultaneous simultaneously serial serially sequential \
     sequentially flight inflight semaphore permit worker pool task job request message item operation process processed \
     timeout deadline duration wait waiting second sec ms millisecond minute hour give giving out",
);
const REASON: Concept = Concept(
    "because since otherwise so avoid prevent due must cannot require required need needed order ordering ordered deadlock \
     race racy corrupt unsafe oom memory exclusive support supported rate workaround bug \
     percentile p50 p90 p95 p99 p999 rfc spec measured observed matches enough",
);
const DEFINITION: Concept = Concept("max maximum number how default timeout the");

/// The words of the comments, if they say something beyond the names in the code.
pub fn reason_in<'a>(comments: impl Iterator<Item = &'a Comment>, in_code: &[&str]) -> Option<String> {
    let prose = comments.take_while(|comment| !comment.text.starts_with(DIRECTIVE_MARK));
    let lines: Vec<_> = prose.flat_map(|comment| comment.text.lines()).filter(|line| !is_code(line)).collect();
    let text = lines.join(" ").trim().to_owned();
    explains(&text, in_code).then_some(text)
}

fn explains(text: &str, in_code: &[&str]) -> bool {
    let has_link =
        text.contains("://") || text.split('#').skip(1).any(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    // We cannot judge a language that we have no words for.
    let is_other_script = text.chars().filter(|letter| letter.is_alphabetic() && !letter.is_ascii()).count() >= 4;
    let stem = |word: &str| word.to_lowercase().chars().take(5).collect::<String>().trim_end_matches('s').to_owned();
    let in_code: Vec<_> = in_code.iter().flat_map(|name| names::split(name)).map(stem).collect();
    let is_news = |word: &&str| {
        !FILLER.has(word)
            && word.chars().any(char::is_alphabetic)
            && !word.starts_with(|it: char| it.is_ascii_digit())
            && !in_code.contains(&stem(word))
    };
    let news: Vec<_> = names::split(text).filter(is_news).collect();
    // "The maximum number of uploads for each user" takes more words to say nothing.
    let is_definition = names::split(text).take(2).all(|word| DEFINITION.has(word) || FILLER.has(word))
        && names::split(text).take(3).any(|word| word != "the" && word != "The" && DEFINITION.has(word));
    let is_one_clause = !text.trim_end_matches('.').contains([';', ':', '.', '(']);
    let needed = if is_definition && is_one_clause { 4 } else { 2 };
    has_link || is_other_script || news.iter().any(|word| REASON.has(word)) || news.len() >= needed
}

fn is_code(line: &str) -> bool {
    let has_call = line.contains('(') && line.trim_end_matches([',', ';', '?']).ends_with(')') && !line.contains(" (");
    let starts_as_code = line
        .split(['(', ' '])
        .next()
        .is_some_and(|first| first.contains("::") || first.starts_with('.') || first == "let" || first == "const");
    line.ends_with(['{', '}'])
        || ((line.ends_with(';') || has_call) && (starts_as_code || line.contains(" = ") || !line.contains(' ')))
        || (line.ends_with(',') && line.split(' ').count() == 2 && line.contains(": "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_says_something_beyond_the_code() {
        for text in [
            "the modem is half duplex",
            "order matters",
            "see #412",
            "SQLite has a single writer",
            "der Drucker verträgt nur einen Auftrag",
            "서버가 하나만 받습니다",
        ] {
            assert!(explains(text, &["MAX_DOWNLOADS"]), "{text}");
        }
    }

    #[test]
    fn a_restatement_is_no_reason() {
        for text in [
            "",
            "TODO",
            "TODO: make this configurable",
            "limit to 1",
            "one at a time",
            "max concurrent downloads, default 1",
            "Maximum number of file uploads for each user.",
        ] {
            assert!(!explains(text, &["MAX_DOWNLOADS"]), "{text}");
        }
    }
}
