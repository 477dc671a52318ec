//! No command destroys a file of the user's, or leaves a verdict that is not its own.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::sandbox::Sandbox;

const PASSES: &str = "name,period,cost\na,10ms,1ms\n";
const FAILS: &str = "name,period,cost\na,10ms,11ms\n";
const JOBS: &str = "1,1,0,0,1,1,9,1\n";
const NAMES: [&str; 6] = [
    "report.csv",
    "report.html",
    "report.json",
    "report.junit.xml",
    "report.md",
    "report.trace.json",
];

fn listing(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A sandbox whose report folder holds a pass.
fn after_a_pass() -> Sandbox {
    let sandbox = Sandbox::new();
    let run =
        sandbox.write("pass.csv", PASSES).write("fail.csv", FAILS).run(&["tasks", "pass.csv"]);
    assert_eq!((run.status, listing(&sandbox, "qverify-out")), (0, NAMES.map(String::from).into()));
    sandbox
}

#[test]
fn a_file_that_has_a_report_s_name_is_kept() {
    for name in NAMES {
        let sandbox = Sandbox::new();
        let run = sandbox.write(name, PASSES).run(&["tasks", name, "--out", "."]);
        assert_eq!((run.status, sandbox.read(name).as_str()), (2, PASSES));
        assert!(run.stderr.contains(name) && run.stderr.contains("--out"), "{run:?}");
    }
}

#[test]
fn an_input_is_kept_under_any_name() {
    let sandbox = after_a_pass();
    let saved = sandbox.read("qverify-out/report.json");
    sandbox.run(&["tasks", "fail.csv", "--out", "other"]);
    fs::hard_link(sandbox.path("qverify-out/report.json"), sandbox.path("link.json")).unwrap();
    assert_eq!(sandbox.run(&["report", "link.json", "other/report.json"]).status, 1);
    let mut redirected = sandbox.command(&["report", "-", "other/report.json"]);
    redirected.stdin(File::open(sandbox.path("link.json")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(1));
    assert_eq!(
        [sandbox.read("link.json"), sandbox.read("qverify-out/report.json")],
        [saved.as_str(); 2]
    );

    // A copy that is only linked outlives the next run.
    sandbox.run(&["tasks", "fail.csv"]);
    assert_eq!(sandbox.read("link.json"), saved);
}

#[test]
fn response_times_replace_only_response_times() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", JOBS).write("b.csv", JOBS);
    assert_eq!(sandbox.run(&["tasks", "--response-times", "a.csv", "b.csv"]).status, 2);
    assert_eq!(sandbox.read("a.csv"), JOBS);
    for _ in 0..2 {
        assert_eq!(sandbox.run(&["tasks", "--response-times", "times.csv", "b.csv"]).status, 0);
    }
}

#[test]
fn bad_input_leaves_no_earlier_pass() {
    for command in ["tasks", "history", "simulate", "report"] {
        let sandbox = after_a_pass();
        sandbox.write("qverify-out/notes.txt", "mine");
        assert_eq!(sandbox.write("bad", "?").run(&[command, "bad"]).status, 2);
        assert_eq!(listing(&sandbox, "qverify-out"), ["notes.txt"], "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_report_that_cannot_be_written_whole_leaves_nothing() {
    let sandbox = after_a_pass();
    // With files held to 4 KiB, the JSON can be written and the page cannot.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" tasks pass.csv";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_qverify")]).current_dir(sandbox.path(""));
    let output = shell.output().unwrap();
    assert_eq!((output.status.code(), listing(&sandbox, "qverify-out")), (Some(2), Vec::new()));
    assert!(String::from_utf8_lossy(&output.stderr).contains("report.html"));
}

#[test]
fn runs_into_one_folder_leave_one_whole_report() {
    let sandbox = after_a_pass();
    for _ in 0..5 {
        let start = |file| sandbox.command(&["tasks", file]).stdout(Stdio::null()).spawn().unwrap();
        let runs = ["pass.csv", "fail.csv", "pass.csv", "fail.csv"].map(start);
        assert_eq!(runs.map(|mut run| run.wait().unwrap().code().unwrap()), [0, 1, 0, 1]);
        assert_eq!(listing(&sandbox, "qverify-out"), NAMES);
        let report: Value = serde_json::from_str(&sandbox.read("qverify-out/report.json")).unwrap();
        let id = report["checks"][0]["id"].as_str().unwrap();
        for name in &NAMES[..5] {
            assert!(sandbox.read(&format!("qverify-out/{name}")).contains(id), "{name}");
        }
    }
}

#[test]
fn a_replay_leaves_the_run_s_report() {
    let sandbox = after_a_pass();
    let report = sandbox.read("qverify-out/report.json");
    sandbox.write("saved.json", include_str!("fixtures/saved-failure-1.json"));
    assert_eq!(sandbox.run(&["replay", "saved.json"]).status, 1);
    assert_eq!(sandbox.read("qverify-out/report.json"), report);
    assert_eq!(listing(&sandbox, "qverify-out/replay"), NAMES);
}

#[test]
fn a_saved_failure_cannot_have_a_package_elsewhere_built() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    elsewhere.write("Cargo.toml", "[package]\nname = \"elsewhere\"\n");
    let mut saved: Value =
        serde_json::from_str(include_str!("fixtures/saved-failure-1.json")).unwrap();
    saved["package"] = elsewhere.path("").to_str().unwrap().into();
    let run = sandbox.write("saved.json", saved.to_string()).run(&["replay", "saved.json"]);
    assert_eq!(run.status, 2);
    assert!(
        run.stderr.contains("outside the current workspace") && run.stderr.contains("--package")
    );
}

/// Runs `tasks` with 300 MB of address space, and returns what it says on standard error.
#[cfg(target_os = "linux")]
fn refusal_in_little_memory(sandbox: &Sandbox, file: &str) -> String {
    let mut shell = Command::new("sh");
    let script = "ulimit -v 300000; exec \"$0\" tasks \"$1\"";
    shell.args(["-c", script, env!("CARGO_BIN_EXE_qverify"), file]).current_dir(sandbox.path(""));
    let output = shell.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    said
}

#[cfg(target_os = "linux")]
#[test]
fn a_refusal_takes_little_memory_however_long_the_file() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("huge.csv")).unwrap().set_len(513 << 20).unwrap();
    assert!(refusal_in_little_memory(&sandbox, "huge.csv").contains("larger than the limit"));
    sandbox.write("long.csv", format!("{PASSES}{}b,soon,1ms\n", "\n".repeat(5_000_000)));
    assert!(refusal_in_little_memory(&sandbox, "long.csv").contains("long.csv:5000003:3"));
}

#[test]
fn a_table_saved_in_windows_1252_is_read() {
    let lone = b"name,period (ms),cost (\xb5s)\r\na,4,1000\r\n";
    assert_eq!(Sandbox::new().write("t.csv", lone).run(&["tasks", "t.csv"]).status, 0);
    let text = b"Aufgabe;Period (ms);WCET (\xb5s)\nL\xfcfter pr\xfcfen;4;1000\n";
    let run = Sandbox::new().write("t.csv", text).run(&["tasks", "t.csv", "--format", "json"]);
    let task = &run.json()["checks"][0]["tasks"][0];
    assert_eq!(
        (task["name"].as_str(), task["cost_ns"].as_u64()),
        (Some("Lüfter prüfen"), Some(1_000_000))
    );
}

#[test]
fn lines_may_end_in_a_carriage_return_alone() {
    let table = "|name|period|cost|\r|-|-|-|\r|a|4ms|1ms|\r";
    assert_eq!(Sandbox::new().write("t.md", table).run(&["tasks", "t.md"]).status, 0);
}
