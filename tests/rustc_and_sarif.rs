//! What rust-analyzer and code scanning need in order to show a failure, and the steps of a fault.

mod common;

use common::{Project, each, text};
use serde_json::{Value, json};

const LIB: &str = "src/lib.rs";

#[test]
fn each_failure_in_rustcs_format_has_a_span_in_a_file() {
    let project = Project::package(&[(LIB, "// 한\nfn ("), ("bad.toml", "\nselct = []\n"), ("empty/.keep", "")]);
    let cases: [(&[&str], _, _); 4] = [
        (&[], LIB, 2),
        (&["--config=bad.toml"], "bad.toml", 2),
        (&["empty"], "Cargo.toml", 1),
        (&["gone"], "Cargo.toml", 1),
    ];
    for (arguments, file, line) in cases {
        let run = project.run(&[&["--format=rustc"], arguments].concat());
        let span = &run.json()["spans"][0];
        assert_eq!((run.status, text(&span["file_name"]), &span["line_start"]), (2, file, &json!(line)));
        assert_eq!(span["is_primary"], true);
        assert_eq!(project.read(file)[..span["byte_start"].as_u64().unwrap() as usize].matches('\n').count(), line - 1);
    }
}

#[test]
fn a_findings_steps_are_its_code_flow() {
    let project = common::unmarked_fixtures(|text| text);
    let report = project.json(&["--select", "all"]);
    let log = project.run(&["--select", "all", "--format", "sarif"]).json();
    let mut flows = 0;
    for (finding, result) in each(&report["findings"]).zip(each(&log["runs"][0]["results"])) {
        let steps = finding["steps"].as_array().map(Vec::as_slice).unwrap_or_default();
        assert_eq!(result["codeFlows"].is_null(), steps.is_empty());
        if !steps.is_empty() {
            let place = |step: &Value| {
                let at = &step["location"]["physicalLocation"];
                json!([at["artifactLocation"]["uri"], at["region"]["startLine"], at["region"]["startColumn"]])
            };
            let flow: Vec<_> = each(&result["codeFlows"][0]["threadFlows"][0]["locations"]).map(place).collect();
            assert_eq!(flow, steps.iter().map(|it| json!([it["path"], it["line"], it["column"]])).collect::<Vec<_>>());
            flows += 1;
        }
    }
    assert!(flows > 0);
}
