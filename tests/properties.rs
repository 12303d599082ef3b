//! Seeded changes to the fixtures, or to how they are checked, that must not change the result.
//! Larger changes to the code are in `rewrites`.

mod common;

use common::{Project, each, fixtures, text, unmarked_fixtures};
use fastrand::Rng;
use proc_macro2::{TokenStream, TokenTree};

/// The rule and file of each finding, and how many places it shows.
fn outline(project: &Project, rules: &str) -> Vec<String> {
    let report = project.json(&["--select", rules]);
    assert_eq!(report["errors"], serde_json::json!([]));
    let row = |it: &serde_json::Value| {
        format!("{} {} {}", text(&it["path"]), text(&it["rule"]), each(&it["related"]).count())
    };
    let mut rows: Vec<_> = each(&report["findings"]).map(row).collect();
    rows.sort();
    assert!(rows.len() > 20);
    rows
}

/// Passes on manifests, and on the files with comments that a rule reads, which a token stream would lose.
fn retokenised(mut rewrite: impl FnMut(TokenStream) -> String) -> Project {
    let is_kept = |code: &str| code.starts_with('[') || code.contains("//") || code.contains("/*");
    unmarked_fixtures(|code| if is_kept(&code) { code } else { rewrite(code.parse().unwrap()) })
}

#[test]
fn threads_and_argument_order_change_no_byte() {
    let project = unmarked_fixtures(|code| code);
    let expected = project.run(&["--select", "all"]).stdout;
    let files = fixtures();
    let mut paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
    let mut random = Rng::with_seed(1);
    for jobs in ["1", "2", "7"] {
        random.shuffle(&mut paths);
        assert!(project.run(&[&["--select", "all", "--jobs", jobs], &paths[..]].concat()).stdout == expected);
    }
}

#[test]
fn reformatting_changes_no_finding() {
    let expected = outline(&unmarked_fixtures(|code| code), "all");
    for seed in 0..2 {
        let mut random = Rng::with_seed(seed);
        let reflowed = retokenised(|tokens| reflow(tokens, &mut random));
        assert_eq!(outline(&reflowed, "all"), expected);
    }
}

#[test]
fn renaming_locals_changes_no_finding_that_rests_on_types() {
    const RULES: &str =
        "positional-reply,mismatched-pop,overwritten-waiter,panic-on-stray-reply,resolver-without-timeout,stale-waiter";
    let expected = outline(&unmarked_fixtures(|code| code), RULES);
    let mut random = Rng::with_seed(2);
    let renamed = retokenised(|tokens| {
        let words = flatten(tokens.clone());
        let is_only_a_local = |name: &str| {
            let uses = || words.windows(3).filter(|it| it[1] == name);
            uses().any(|it| matches!(it[0].as_str(), "let" | "mut" | "(") && matches!(it[2].as_str(), "=" | "," | ")"))
                && !uses()
                    .any(|it| matches!(it[0].as_str(), "." | ":" | "fn") || matches!(it[2].as_str(), ":" | "(" | "!"))
                && !words.iter().any(|it| it.contains(&format!("{{{name}")))
                && name.starts_with(char::is_lowercase)
                && syn::parse_str::<syn::Ident>(name).is_ok()
                && !matches!(name, "drop" | "test" | "bool" | "usize" | "str")
                && !name.contains(|letter: char| letter.is_ascii_digit())
        };
        let suffix = random.u16(..);
        let names: Vec<_> = words.iter().filter(|name| is_only_a_local(name)).collect();
        rename(tokens, &|name| Some(format!("v{}x{suffix}", names.iter().position(|it| *it == name)?))).to_string()
    });
    assert_eq!(outline(&renamed, RULES), expected);
}

#[test]
fn skipping_test_bodies_changes_no_finding() {
    let project = unmarked_fixtures(|code| code);
    let production = project.run(&["--select", "all", "--ignore", "hygiene"]).stdout;
    assert!(project.run(&["--select", "default,lifecycle"]).stdout == production);
    let with_tests_read = project.sites(&["--select", "default,sleep-then-assert"]);
    let others: Vec<_> = with_tests_read.into_iter().filter(|site| !site.ends_with("sleep-then-assert")).collect();
    assert_eq!(project.sites(&[]), others);
}

fn reflow(tokens: TokenStream, random: &mut Rng) -> String {
    let printed = tokens.into_iter().map(|token| {
        let gap = [" ", "\n", "\r\n\t"][random.usize(..3)];
        match token {
            TokenTree::Group(group) => {
                let brackets = proc_macro2::Group::new(group.delimiter(), TokenStream::new()).to_string();
                let (open, close) = brackets.split_at(1);
                format!("{open}{}{close}{gap}", reflow(group.stream(), random))
            }
            TokenTree::Punct(mark) if mark.spacing() == proc_macro2::Spacing::Joint => mark.to_string(),
            other => format!("{other}{gap}"),
        }
    });
    printed.collect()
}

fn flatten(tokens: TokenStream) -> Vec<String> {
    let words = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => {
            let open = if group.delimiter() == proc_macro2::Delimiter::Parenthesis { "(" } else { "{" };
            [vec![open.to_owned()], flatten(group.stream()), vec![")".to_owned()]].concat()
        }
        other => vec![other.to_string()],
    });
    words.collect()
}

fn rename(tokens: TokenStream, new_name: &dyn Fn(&str) -> Option<String>) -> TokenStream {
    let renamed = tokens.into_iter().map(|token| match token {
        TokenTree::Group(group) => proc_macro2::Group::new(group.delimiter(), rename(group.stream(), new_name)).into(),
        TokenTree::Ident(word) => {
            new_name(&word.to_string()).map_or(word.clone(), |it| proc_macro2::Ident::new(&it, word.span())).into()
        }
        other => other,
    });
    renamed.collect()
}
