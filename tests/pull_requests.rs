//! Replays pull requests on a workspace with accepted findings, against both the baseline and `--since`.

mod common;

use common::{Project, QUEUE, manifest};

const CLIENT: &str = "crates/bus/src/client.rs";
const LIB: &str = "crates/bus/src/lib.rs";
const APP: &str = "crates/app/src/lib.rs";
const FIELD: &str = "VecDeque<oneshot::Sender<String>>";

/// `Client.waiters`, as it should be.
const MENDED: &str = "\
pub struct Client {
    waiters: HashMap<u64, oneshot::Sender<String>>,
}

impl Client {
    pub fn on_reply(&mut self, id: u64, reply: String) {
        if let Some(waiter) = self.waiters.remove(&id) {
            let _ = waiter.send(reply);
        }
    }
}
";

type Change = fn(&Project);

fn another_queue() -> String {
    QUEUE.replace("Client", "Modem").replace("waiters", "callers")
}

fn append(project: &Project, path: &str, code: &str) {
    project.write(path, project.read(path) + code);
}

fn rename_package(project: &Project) {
    project.edit("crates/bus/Cargo.toml", "\"bus\"", "\"relay\"");
    project.edit("crates/app/Cargo.toml", "bus = ", "relay = ");
}

fn wrap_in_newtype(project: &Project) {
    project.edit(CLIENT, FIELD, "Waiters");
    project.edit(CLIENT, "self.waiters.pop_front", "self.waiters.0.pop_front");
    append(project, CLIENT, &format!("struct Waiters({FIELD});\n"));
}

const HARMLESS: [(&str, Change); 19] = [
    ("add comments above", |it| it.edit(CLIENT, "pub struct", "//! The client.\n\n\npub struct")),
    ("reformat", |it| it.edit(CLIENT, "\n", " ")),
    ("rename the field", |it| it.edit(CLIENT, "waiters", "in_flight")),
    ("rename the struct", |it| it.edit(CLIENT, "Client", "Connection")),
    ("rename the struct and the field", |it| it.write(CLIENT, another_queue())),
    ("rename the handler", |it| it.edit(CLIENT, "on_reply", "dispatch")),
    ("rename the package", rename_package),
    ("rename the package and the field", |it| {
        rename_package(it);
        it.edit(CLIENT, "waiters", "in_flight");
    }),
    ("rename the package and its folder", |it| {
        rename_package(it);
        it.rename("crates/bus", "crates/relay");
        it.edit("crates/app/Cargo.toml", "../bus", "../relay");
    }),
    ("rename the module", |it| {
        it.rename(CLIENT, "crates/bus/src/link/mod.rs");
        it.edit(LIB, "client", "link");
    }),
    ("inline the module", |it| {
        it.write(LIB, format!("pub mod client {{\n{QUEUE}}}\n"));
        it.remove(CLIENT);
    }),
    ("move the module to a sibling crate", |it| {
        it.rename(CLIENT, "crates/app/src/client.rs");
        it.write(LIB, "");
        append(it, APP, "mod client;\n");
    }),
    ("move the module to a new crate", |it| {
        it.rename(CLIENT, "crates/wire/src/lib.rs");
        it.write("crates/wire/Cargo.toml", manifest("wire", ""));
        it.write(LIB, "");
    }),
    ("wrap the store in a newtype", wrap_in_newtype),
    ("move the store into a shared struct", |it| {
        it.edit(CLIENT, &format!("waiters: {FIELD}"), "state: Box<State>");
        it.edit(CLIENT, "self.waiters", "self.state.waiters");
        append(it, CLIENT, &format!("struct State {{ waiters: {FIELD} }}\n"));
    }),
    ("put the store behind a lock", |it| {
        it.edit(CLIENT, FIELD, &format!("Arc<Mutex<{FIELD}>>"));
        it.edit(CLIENT, ".pop_front", ".lock().unwrap().pop_front");
    }),
    ("move the handler to another file", |it| {
        let (declaration, handler) = QUEUE.split_once("\n\n").unwrap();
        it.write(CLIENT, format!("mod replies;\n{declaration}\n"));
        it.write("crates/bus/src/client/replies.rs", format!("use super::Client;\n{handler}"));
    }),
    ("add a sound store of the same name elsewhere", |it| append(it, APP, MENDED)),
    ("mend the store", |it| it.write(CLIENT, MENDED)),
];

const FAULTY: [(&str, Change); 10] = [
    ("add a store in the same file", |it| append(it, CLIENT, &another_queue())),
    ("add a store of the same name in a sibling crate", |it| append(it, APP, QUEUE)),
    ("add a store of the same name in another module", |it| append(it, LIB, QUEUE)),
    ("mend the store and add one in the same file", |it| it.write(CLIENT, another_queue() + MENDED)),
    ("mend the store and add one of the same name in a sibling crate", |it| {
        it.write(CLIENT, MENDED);
        append(it, APP, QUEUE);
    }),
    ("rename the package, mend the store and add one in the same file", |it| {
        rename_package(it);
        it.write(CLIENT, another_queue() + MENDED);
    }),
    ("rename the field and add a store", |it| {
        it.edit(CLIENT, "waiters", "in_flight");
        append(it, CLIENT, &another_queue());
    }),
    ("wrap the store and add one", |it| {
        wrap_in_newtype(it);
        append(it, CLIENT, &another_queue());
    }),
    ("delete the store and add one in another file", |it| {
        it.write(CLIENT, "");
        append(it, LIB, &another_queue());
    }),
    ("remove a directive", |it| it.edit(APP, "serialcheck: allow(positional-reply)", "")),
];

/// On `main`, with a baseline.
fn workspace() -> Project {
    let allowed = QUEUE.replace("Client", "Pipeline").replacen("    waiters", ALLOWED_FIELD, 1);
    let project = Project::with(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\n"),
        ("crates/bus/Cargo.toml", &manifest("bus", "")),
        (LIB, "pub mod client;\n"),
        (CLIENT, QUEUE),
        ("crates/app/Cargo.toml", &manifest("app", "[dependencies]\nbus = { path = \"../bus\" }\n")),
        (APP, &allowed),
    ]);
    assert_contains!(project.run(&["--write-baseline", "accepted"]).stderr, "with 1 finding");
    project.commit();
    project
}

const ALLOWED_FIELD: &str = "    // serialcheck: allow(positional-reply) answers come in order\n    waiters";

/// The exit status and the number of findings, by each gate.
fn gates(project: &Project, base: &str) -> [(i32, usize); 2] {
    [["--baseline", "accepted"], ["--since", base]].map(|gate| {
        let run = project.run(&[&gate[..], &["--format", "short"]].concat());
        (run.status, run.stdout.lines().count())
    })
}

#[test]
fn harmless_ones_pass() {
    for (title, change) in HARMLESS {
        let project = workspace();
        change(&project);
        assert_eq!(gates(&project, "main"), [(0, 0); 2], "{title}");
        // The gate let it through, and not a blind spot.
        assert_eq!(project.sites(&[]).len(), usize::from(title != "mend the store"), "{title}");
    }
}

#[test]
fn every_one_that_adds_a_fault_fails() {
    for (title, change) in FAULTY {
        let project = workspace();
        change(&project);
        assert_eq!(gates(&project, "main"), [(1, 1); 2], "{title}");
    }
}

#[test]
fn a_series_passes_without_a_new_baseline_until_one_adds_a_fault() {
    let project = workspace();
    let find = |wanted: &str| HARMLESS.iter().chain(&FAULTY).find(|(title, _)| *title == wanted).unwrap().1;
    for title in ["add comments above", "wrap the store in a newtype", "rename the struct", "rename the package"] {
        find(title)(&project);
        project.commit();
        assert_eq!(gates(&project, "HEAD~"), [(0, 0); 2], "{title}");
    }
    find("add a store in the same file")(&project);
    project.commit();
    assert_eq!(gates(&project, "HEAD~"), [(1, 1); 2]);
}
