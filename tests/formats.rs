//! What each consumer of a report requires.

mod common;

use common::{LIMIT, Project, QUEUE, each, text};
use serde_json::json;

const AWKWARD: &str = "my crate/한글, 100%.rs";

/// The run is from a folder below the repository's root.
fn from_subfolder(format: &str) -> common::Run {
    Project::with(&[(".git/HEAD", ""), (AWKWARD, QUEUE)]).run_in("my crate", &["--format", format])
}

#[test]
fn json_has_tight_spans_and_paths_from_the_working_folder() {
    let report = from_subfolder("json").json();
    let finding = &report["findings"][0];
    let place =
        |it: &serde_json::Value| json!([it["path"], it["line"], it["column"], it["end_line"], it["end_column"]]);
    assert_eq!(place(finding), json!(["한글, 100%.rs", 7, 44, 7, 53]));
    assert_eq!(place(&finding["related"][0]), json!(["한글, 100%.rs", 2, 5, 2, 12]));
    assert_eq!(
        json!([report["version"], finding["rule"], finding["level"]]),
        json!([1, "positional-reply", "warning"])
    );
    let counts = ["files", "findings", "suppressed", "baselined", "stale", "stores", "items_not_understood"];
    assert_eq!(json!(counts.map(|key| &report["summary"][key])), json!([1, 1, 0, 0, 0, 1, 0]));
}

#[test]
fn sarif_meets_githubs_requirements() {
    let log = from_subfolder("sarif").json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!(json!([log["version"], run["columnKind"]]), json!(["2.1.0", "unicodeCodePoints"]));
    for rule in each(&run["tool"]["driver"]["rules"]) {
        for key in ["shortDescription", "fullDescription"] {
            assert!((1..=1024).contains(&text(&rule[key]["text"]).len()), "{}", rule["id"]);
        }
        assert!(!text(&rule["help"]["text"]).is_empty());
    }
    assert_eq!(run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], result["ruleId"]);
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "my%20crate/%ED%95%9C%EA%B8%80%2C%20100%25.rs");
    assert_eq!(location["region"], json!({"startLine": 7, "startColumn": 44, "endLine": 7, "endColumn": 53}));
    assert_contains!(text(&result["message"]["text"]), "[the waiters are kept here](1)");
    assert_eq!(
        result["partialFingerprints"],
        json!({"serialcheck/v1": from_subfolder("json").json()["findings"][0]["fingerprint"]})
    );
}

#[test]
fn github_commands_are_one_escaped_line() {
    let stdout = from_subfolder("github").stdout;
    let heading = "::warning file=my crate/한글%2C 100%25.rs,line=7,endLine=7,col=44,endColumn=53,title=serialcheck (positional-reply)::";
    assert!(stdout.starts_with(&format!("{heading}my crate/한글, 100%25.rs:7:44: ")), "{stdout}");
    assert_eq!(stdout.lines().count(), 2);
}

#[test]
fn gitlab_entries_have_distinct_fingerprints() {
    let entry = &from_subfolder("gitlab").json()[0];
    assert_eq!(
        json!([entry["check_name"], entry["severity"], entry["location"]["path"], entry["location"]["lines"]["begin"]]),
        json!(["positional-reply", "major", AWKWARD, 7])
    );
    let twins = Project::with(&[("a/lib.rs", LIMIT), ("b/lib.rs", LIMIT)]).run(&["--format", "gitlab"]).json();
    assert_ne!(twins[0]["fingerprint"], twins[1]["fingerprint"]);
}

#[test]
fn rustc_spans_give_bytes_and_characters() {
    let code = "\u{feff}fn 문() { Semaphore::new(1); }";
    let diagnostic = Project::with(&[("a.rs", code)]).run(&["--format", "rustc"]).json();
    let span = &diagnostic["spans"][0];
    assert_eq!(
        json!([span["byte_start"], span["column_start"], span["is_primary"]]),
        json!([code.find('1'), 25, true])
    );
    assert_eq!(span["text"][0]["highlight_start"], 25);
    assert_contains!(text(&diagnostic["rendered"]), "warning[unexplained-serial-limit]");
}

#[test]
fn the_steps_of_a_fault_are_numbered_in_their_order() {
    let explanation = Project::with(&[]).run(&["--explain", "send-before-register"]).stdout;
    let project = Project::with(&[("a.rs", explanation.split("```").nth(1).unwrap().trim_start_matches("rust"))]);
    let select = ["--select", "send-before-register"];
    let report = project.json(&select);
    let steps: Vec<_> = each(&report["findings"][0]["steps"]).collect();
    assert!(steps.len() >= 2 && steps.iter().all(|step| step["path"] == "a.rs"), "{report}");
    for format in ["human", "github"] {
        let stdout = project.run(&[&select[..], &["--format", format]].concat()).stdout;
        for (step, number) in steps.iter().zip(1..) {
            assert_contains!(stdout, &format!("({number}) {}", text(&step["message"])));
        }
    }
}

#[test]
fn output_goes_to_the_file_and_people_still_get_text() {
    let project = Project::with(&[("a.rs", LIMIT)]);
    let run = project.run(&["--format", "json", "--output", "report.json"]);
    assert_eq!((run.status, run.stdout), (1, project.run(&[]).stdout));
    assert_eq!(project.read("report.json"), project.run(&["--format", "json"]).stdout);
    assert_eq!(project.run(&["--output", "missing/report.txt"]).status, 2);
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let project = Project::with(&[("a.rs", LIMIT)]);
    let is_coloured = |arguments: &[&str]| project.run(arguments).stdout.contains('\x1b');
    assert!(
        !is_coloured(&[])
            && is_coloured(&["--color", "always"])
            && !is_coloured(&["--color", "always", "--format", "github"])
    );
}

#[cfg(unix)]
#[test]
fn source_text_and_paths_never_steer_a_terminal_or_a_runner() {
    let hostile = "\x1b[2J\u{202e}\u{85}\r::error::x ##[error]y";
    let code =
        format!("// serialcheck: assume(N == 1) {hostile}\nconst N: u8 = 2; /* {hostile} */\nfn f() -> u8 {{ N }}\n");
    let project = Project::with(&[("::error::\x1b\n::warning::a.rs", &code)]);
    let formats = ["human", "short", "json", "sarif", "github", "gitlab", "rustc"].map(|it| vec!["--format", it]);
    for arguments in formats.into_iter().chain([vec!["--list-assumptions"]]) {
        let run = project.run(&arguments);
        let output = run.stdout + &run.stderr;
        assert_contains!(output, "a.rs");
        assert!(!output.contains(['\x1b', '\u{202e}', '\u{85}', '\r']) && !output.contains("##["), "{output}");
        let commands = output.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, usize::from(arguments.contains(&"github")), "{output}");
    }
}

#[test]
fn long_lines_are_clipped_and_keep_their_column() {
    let code = format!("fn f() {{ let text = \"{}\"; Semaphore::new(1); }}", "한".repeat(100_000));
    let stdout = Project::with(&[("a.rs", &code)]).run(&[]).stdout;
    assert!(stdout.len() < 2000);
    assert_contains!(stdout, "a.rs:1:100040 ", "…한", "Semaphore::new(1)");
}
