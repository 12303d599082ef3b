//! What `--explain`, the docs and the README say is true.

mod common;

use common::{Project, each, in_repository, text};

fn rules() -> Vec<(String, String)> {
    let project = Project::with(&[]);
    let explained = |name: &str| (name.to_owned(), project.run(&["--explain", name]).stdout);
    each(&project.json(&["--list-rules"])["rules"]).map(|rule| explained(text(&rule["name"]))).collect()
}

fn blocks<'a>(markdown: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    markdown.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Hunks are separated by `@@`, and each must match one place.
fn apply(diff: &str, code: &str) -> String {
    diff.split("@@\n").fold(code.to_owned(), |code, hunk| {
        let side = |other| {
            hunk.lines()
                .filter(|line| !line.starts_with(other))
                .map(|line| line[1..].to_owned() + "\n")
                .collect::<String>()
        };
        assert_eq!(code.matches(&side('+')).count(), 1, "{hunk}");
        code.replace(&side('+'), &side('-'))
    })
}

#[test]
fn each_example_is_reported_and_each_remedy_silences_it() {
    for (rule, explanation) in rules() {
        let reports = |code: &str| {
            let report = Project::with(&[("example.rs", code)]).json(&["--select", "all"]);
            assert_eq!(each(&report["errors"]).count(), 0, "{code}");
            each(&report["findings"]).map(|it| text(&it["rule"]).to_owned()).collect::<Vec<_>>()
        };
        let example = blocks(&explanation, "rust").next().unwrap();
        assert!(reports(example).contains(&rule), "{rule} misses its example");
        assert!(blocks(&explanation, "diff").count() > 0, "{rule} has no remedy");
        for remedy in blocks(&explanation, "diff") {
            let left = reports(&apply(remedy, example));
            assert!(
                !left.contains(&rule) && !left.contains(&"invalid-directive".to_owned()),
                "{left:?} after:\n{remedy}"
            );
        }
    }
}

#[test]
fn each_directive_that_a_help_offers_can_be_pasted() {
    let project = common::unmarked_fixtures(|text| text);
    let mut pasted = 0;
    for finding in each(&project.json(&[])["findings"]) {
        let help =
            text(&finding["help"]).lines().find(|it| it.contains(": // serialcheck:") && !it.contains("name the 1"));
        let store = each(&finding["related"]).find(|it| it["message"] == "the waiters are kept here");
        let (Some(help), Some(store)) = (help, store) else { continue };
        let (path, original) = (text(&store["path"]), project.read(text(&store["path"])));
        let directive = help[help.find("//").unwrap()..].replace("<why>", "it is safe");
        let mut lines: Vec<_> = original.lines().collect();
        lines.insert(store["line"].as_u64().unwrap() as usize - 1, &directive);
        let folder = path.split('/').next().unwrap();
        let count = || project.sites(&[folder, "--select", text(&finding["rule"])]).len();
        let before = count();
        project.write(path, lines.join("\n"));
        assert_eq!(count(), before - 1, "{directive} in {path}");
        project.write(path, &original);
        pasted += 1;
    }
    assert!(pasted > 10);
}

#[test]
fn the_rules_page_is_what_explain_prints() {
    let path = in_repository("docs/rules.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let introduction = page.split("| rule |").next().unwrap();
    let row = |rule: &serde_json::Value| {
        let [name, level, default, summary] = ["name", "level", "default", "summary"].map(|key| text(&rule[key]));
        format!("| [{name}](#{name}) | {level} | {default} | {summary} |\n")
    };
    let table: String = each(&Project::with(&[]).json(&["--list-rules"])["rules"]).map(row).collect();
    let sections: String = rules().into_iter().map(|(_, explanation)| format!("\n{explanation}")).collect();
    let expected = format!("{introduction}| rule | level | default | reports |\n|---|---|---|---|\n{table}{sections}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        assert!(page == expected, "run `UPDATE_DOCS=1 cargo test --test manual`");
    }
}

#[test]
fn the_readme_shows_a_real_finding() {
    let readme = std::fs::read_to_string(in_repository("README.md")).unwrap();
    let fixture = in_repository("").to_string_lossy().into_owned();
    let printed = Project::with(&[]).run_in(&fixture, &["--select", "recommended", "docs/example.rs"]).stdout;
    assert_contains!(printed, blocks(&readme, "text").next().unwrap());
}
