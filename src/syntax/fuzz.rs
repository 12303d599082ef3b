//! Seeded random input for our own scanners, with syn and proc-macro2 as oracles.
//! `FUZZ_CASES=1000000 cargo test --release --lib fuzz` runs for minutes.

mod oracle;

use std::path::{Path, PathBuf};

use fastrand::Rng;
use proc_macro2::{TokenStream, TokenTree};

use super::comments::Comments;
use super::lexer::{Lexer, TokenKind};
use super::{ParsedFile, Reading, STACK_BYTES};
use crate::base::{Role, SourceFile};

const LEXICAL: &str = "/ * // /* */ \" ' \\ # ! r b c br r# \"# 'a 'a' '\\'' 1 1.5 x 한 é 🦀 ( ) [ ] { } ; , < > | = \n \r\n \t \u{a0} \u{2028} \u{200e}";
const DIRECTIVE: &str = "\n//\u{a0}serialcheck: /*serialcheck: */ allow( allow-file( assume( ) , == 1 A :: late-reply why 한 \n \n// fn\tf(){ } ; let\tx=1;";

/// What each `@` and letter in a piece of code can become. The first two choices of each lead to no more items.
const GRAMMAR: [(char, &[&str]); 10] = [
    ('S', &["", "", "@I@S", "@I@S", "@I@I@S"]),
    (
        'I',
        &[
            "@A use a::{self, b as _, c::*};",
            "@A struct Unit;",
            "@A fn f@G(a: @T, (b, _): @T) -> @T @W { @_ @S @E }",
            "@A async unsafe extern \"C\" fn r#fn@_(){@E;@S}",
            "@A const fn 한() -> impl Fn(@T) -> @T { @E }",
            "@A const C: @T = @E@_;",
            "@A static mut D: @T = @E;",
            "@A struct S@G @W { @A a: @T, @_ b: @T }",
            "@A struct P@G(@A @T, @T) @W;",
            "@A enum E@G { A = @E, B(@T), C { c: @T } }",
            "@A union U { a: @T }",
            "@A type Y@G = @T;",
            "@A mod m { @S }",
            "@A mod file;",
            "@A trait T@G: A<{ 1 }> + 'static @W { type X: B; const K: @T; fn g(&'a mut self) -> @T; @M }",
            "impl@G S<@T> @W { @M @M }",
            "unsafe impl@G T<{ @E }> for @T @W { type X = @T; @M }",
            "extern \"C\" { fn e(a: @T); }",
            "macro_rules! m { ($a:expr) => { fn $a() { @E } }; }",
        ],
    ),
    (
        'M',
        &[
            "",
            "const K: @T = @E;",
            "fn m@G(self: ::Pin<&mut Self>, a: @T) @W { @S @E }",
            "#[inline] async fn n(&self) -> @T {@E}",
        ],
    ),
    (
        'A',
        &[
            "@_",
            "@_ pub",
            "pub(crate)@_",
            "#[a(b = \"]\")]@_",
            "/// }\n",
            "/** { */ #[cfg(test)] pub(in a::b)",
            "#[doc = r#\"\"]\"#]",
        ],
    ),
    (
        'G',
        &[
            "",
            "<'a, 'r#fn>",
            "<'a: 'b, T: A<B = @T> + ?Sized>",
            "<const N: usize = { @E }>",
            "<F: for<'a> Fn(&'a u8) -> @T>",
        ],
    ),
    ('W', &["", "@_", "where T: ::A<{ @E }>", "where [u8; { 1 }]: Sized, 'a: 'b,", "where for<'a> &'a T: Fn() -> @T"]),
    (
        'T',
        &[
            "u8",
            "&'a str",
            "A<{ @E }>",
            "A<@T, 'a, -1, '>'>",
            "A<B<@T>>",
            "[@T; @E]",
            "(@T, @T)",
            "fn(@T) -> @T",
            "*const @T",
            "Box<dyn Fn(@T) -> u8 + 'a>",
            "<@T as A<{ 1 > 2 }>>::B",
            "t!{ @L }",
            "::a::B",
            "&'static mut@_[u8]",
        ],
    ),
    (
        'E',
        &[
            "@L",
            "@L@_",
            "@L",
            "(@E) < (@E)",
            "f::<{ 1 }, @T>(@E)",
            "{ @S @E }",
            "(S { a: @E })",
            "(|a: @T| @E)",
            "m!(@L, @L)",
            "if a { @E } else { @E }",
            "match a { 'a'..='}' | b'{' => @E, _ => @E }",
            "'a: loop { break 'a @L }",
            "[@E; 1 >> 2]",
        ],
    ),
    (
        'L',
        &[
            "1",
            "'a'",
            "'}'",
            "'\"'",
            "'\\''",
            "'\\\\'",
            "'\\u{7d}'",
            "b'{'",
            "'한'",
            "\"}\\\"{\"",
            "\"\\\\\"",
            "\"/*\"",
            "\"// '\n\"",
            "r\"\\\"",
            "r#\"\"}\"#",
            "r##\"\"# }\"##",
            "br#\"{\"\"#",
            "c\"}\"",
            "cr\"\\\"",
            "r#type",
            "1.5e-3",
            "r",
            "br",
        ],
    ),
    ('_', &[" ", "\n", "\r\n", "/* } /* \" */ ' */", "// { \"\n", "/**/", "/***/", "/*/ } */", "//// }\n"]),
];

fn cases() -> impl ExactSizeIterator<Item = Rng> {
    let count: u32 = std::env::var("FUZZ_CASES").map_or(2000, |count| count.parse().unwrap());
    (0..count)
        .map(|seed| Rng::with_seed(seed.into()))
        .inspect(|_| proc_macro2::extra::invalidate_current_thread_spans())
}

fn soup(random: &mut Rng, alphabet: &str) -> String {
    let pieces: Vec<_> = alphabet.split(' ').chain([" "]).collect();
    (0..random.usize(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn generate(code: &str, depth: usize, random: &mut Rng) -> String {
    let mut pieces = code.split('@');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (letter, choices) = GRAMMAR.iter().find(|(letter, _)| piece.starts_with(*letter)).unwrap();
        let count = if depth == 0 && !"L_".contains(*letter) { 2 } else { choices.len() };
        text += &generate(choices[random.usize(..count)], depth.saturating_sub(1), random);
        text += &piece[1..];
    }
    text
}

fn parse(text: &str) -> ParsedFile {
    let reading = Reading { indexed: Role::Test, keeps_trees: false };
    ParsedFile::parse(SourceFile::new("a.rs".into(), text.to_owned()), Role::Production, reading)
}

fn on_a_big_stack(work: impl FnOnce() + Send + 'static) {
    let done = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join();
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

#[test]
fn the_outline_agrees_with_syn() {
    on_a_big_stack(|| {
        let texts = cases().map(|mut random| generate("@I@S", 4, &mut random));
        let compared: Vec<_> = texts.filter_map(|text| Some((oracle::differences(&text)?, text))).collect();
        assert!(compared.len() > cases().len() * 3 / 4, "syn takes only {} of the programs", compared.len());
        let differing = compared.iter().filter(|(differences, _)| !differences.is_empty());
        if let Some((differences, text)) = differing.min_by_key(|(_, text)| text.len()) {
            panic!("{differences:#?} in the shortest program that differs:\n{text}");
        }
    });
}

/// syn is no oracle here, since it takes some of what rustc refuses.
#[test]
fn damaged_code_is_read_or_refused_at_a_place_in_the_file() {
    on_a_big_stack(|| {
        let mut refused = 0;
        for mut random in cases() {
            let mut text = generate("@I", 3, &mut random);
            let (at, _) = random.choice(text.char_indices().collect::<Vec<_>>()).unwrap();
            match random.u8(..3) {
                0 => drop(text.remove(at)),
                1 => text.truncate(at),
                _ => text.insert_str(at, random.choice(LEXICAL.split(' ').collect::<Vec<_>>()).unwrap()),
            }
            let file = parse(&text);
            let in_bodies = (0..file.outline.functions.len()).filter_map(|it| file.body(it, &|_| None).err());
            for problem in in_bodies.chain(file.outline.problems.iter().cloned()) {
                assert!(file.text().is_char_boundary(problem.at as usize), "{problem:?} in {text:?}");
                refused += 1;
            }
        }
        assert!(refused > cases().len() / 4, "only {refused} problems were found");
    });
}

/// `OUTLINE_CORPUS=folder cargo test --release --lib corpus -- --ignored --nocapture`
#[test]
#[ignore = "needs a folder of Rust code"]
fn the_outline_agrees_with_syn_on_a_corpus() {
    let folder = PathBuf::from(std::env::var_os("OUTLINE_CORPUS").expect("OUTLINE_CORPUS names no folder"));
    on_a_big_stack(|| {
        let is_rust = |path: &Path| path.extension().is_some_and(|it| it == "rs") && path.is_file();
        let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
        let (mut agreed, mut differed, mut refused) = (0, 0, 0);
        for path in paths.filter(|path| is_rust(path)) {
            match std::fs::read_to_string(&path).ok().and_then(|text| oracle::differences(&text)) {
                None => refused += 1,
                Some(differences) if differences.is_empty() => agreed += 1,
                Some(differences) => {
                    differences.iter().for_each(|it| println!("{}:{it}", path.display()));
                    differed += 1;
                }
            }
            proc_macro2::extra::invalidate_current_thread_spans();
        }
        println!("{agreed} files agree, {differed} differ, and syn refuses {refused}");
        assert!(agreed > 0 && differed == 0);
    });
}

/// The offset of each bracket.
fn brackets(tokens: TokenStream) -> Vec<usize> {
    let each = tokens.into_iter().flat_map(|token| {
        let TokenTree::Group(group) = token else { return Vec::new() };
        let [open, close] = [group.span_open(), group.span_close()].map(|it| vec![it.byte_range().start]);
        [open, brackets(group.stream()), close].concat()
    });
    each.collect()
}

#[test]
fn the_lexer_finds_the_brackets_that_proc_macro2_does() {
    let mut compared = 0;
    for mut random in cases() {
        let text = format!("({} {{}}\n)", soup(&mut random, LEXICAL));
        // To proc-macro2 a doc comment is an attribute, in brackets.
        let has_docs = Comments::scan(&text).all().iter().any(|it| it.is_doc) || text.contains("/**");
        if let (Ok(tokens), false) = (text.parse(), has_docs) {
            let ours = Lexer::new(&text).filter(|it| matches!(it.kind, TokenKind::Open(_) | TokenKind::Close(_)));
            assert_eq!(ours.map(|it| it.range.start as usize).collect::<Vec<_>>(), brackets(tokens), "{text:?}");
            compared += 1;
        }
    }
    assert!(compared > cases().len() / 10, "proc-macro2 takes only {compared} of the texts");
}

#[test]
fn a_directive_is_either_refused_or_has_a_reason() {
    let mut directives = 0;
    for mut random in cases() {
        let text = soup(&mut random, DIRECTIVE);
        let file = parse(&text);
        for directive in file.directives() {
            assert!(directive.claim.is_err() || !directive.reason.is_empty(), "{text:?}");
            assert!(file.text()[file.source.byte_offset(directive.span.start)..].starts_with('/'), "{text:?}");
            directives += 1;
        }
    }
    assert!(directives > 0);
}
