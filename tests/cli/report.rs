use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn saved(id: &str, lost: u64) -> String {
    let check = json!({"id": id, "verdict": "pass", "counts": {"lost": lost}});
    json!({"schema": 1, "verdict": "pass", "checks": [check]}).to_string()
}

/// Runs the shards of a suite that counts the same every time, into the folders `1`, `2` and `3`.
fn three_shards() -> Sandbox {
    let sandbox = Sandbox::new();
    for index in ["1", "2", "3"] {
        let shard = format!("{index}/3");
        let run = sandbox.run(&["run", "task-model/deadline", "--shard", &shard, "--out", index]);
        assert_eq!(run.status, 0, "{run:?}");
    }
    sandbox
}

#[test]
fn merged_shards_give_the_counts_of_one_run() {
    let sandbox = three_shards();
    let whole = sandbox.run(&["run", "task-model/deadline", "--format", "csv"]);
    let files = ["3/report.json", "1/report.json", "2/report.json"];
    let merged = sandbox.run(&[&["report", "--format", "csv"], &files[..]].concat());
    assert!(whole.stdout.lines().count() > 3, "{whole:?}");
    assert_eq!((merged.status, merged.stdout), (0, whole.stdout));
}

#[test]
fn a_missing_or_repeated_shard_is_named() {
    let sandbox = three_shards();
    let short = sandbox.run(&["report", "1/report.json", "3/report.json"]);
    assert_eq!(short.status, 3);
    assert!(short.stdout.contains("shard 2/3 is missing"), "{short:?}");
    assert_eq!(short.stderr, "warning: shard 2/3 is missing\n");
    let twice = sandbox.run(&["report", "1/report.json", "2/report.json", "2/report.json"]);
    assert_eq!(twice.status, 2);
    assert!(twice.stderr.contains("shard 2/3 came twice"), "{twice:?}");
}

#[test]
fn each_format_on_standard_output_is_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("saved.json", format!("\u{feff}{}\r\n", saved("큐\u{9b}", 1)));
    for (format, extension) in [
        ("json", "json"),
        ("html", "html"),
        ("junit", "junit.xml"),
        ("markdown", "md"),
        ("csv", "csv"),
        ("trace", "trace.json"),
    ] {
        let run = sandbox.run(&["report", "saved.json", "--format", format]);
        assert_eq!(run.stdout, sandbox.read(&format!("qverify-out/report.{extension}")));
        assert!(run.status == 0 && !run.stdout.contains('\u{9b}'), "{run:?}");
    }
}

#[test]
fn a_cut_off_or_foreign_file_is_named_with_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.json", &saved("a", 0)[..40]).write("other.json", r#"{"name": "x"}"#);
    for (file, cause) in [("cut.json", "the file is cut off"), ("other.json", "not a qverify")] {
        let run = sandbox.run(&["report", file]);
        assert!(run.status == 2 && run.stderr.contains(&format!("{file}: {cause}")), "{run:?}");
    }
}

#[test]
fn a_baseline_shows_the_rise_and_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("report.json", saved("a", 1)).write("new.json", saved("a", 4));
    let run = sandbox.run(&["report", "new.json", "--baseline", "report.json", "--out", "."]);
    assert!(run.stdout.contains("1 count rose since report.json"), "{run:?}");
    assert!(run.stdout.lines().any(|line| line.split_whitespace().eq("a lost 1 4 +3".split(' '))));
    assert_eq!(sandbox.read("report.json"), saved("a", 1));
    assert!(run.stderr.contains("was not replaced"), "{run:?}");
}

#[test]
fn results_are_printed_even_if_they_cannot_be_saved() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("a.json", saved("a", 1)).run(&["report", "a.json", "--out", "a.json"]);
    assert!(run.status == 2 && run.stdout.contains("never seen again (lost)"), "{run:?}");
}

#[test]
fn the_schema_requires_what_scripts_rely_on() {
    let schema: Value = Sandbox::new().run(&["schema"]).json();
    assert_eq!(schema["required"], json!(["schema", "verdict", "checks"]));
    assert_eq!(schema["$defs"]["Check"]["required"], json!(["id", "verdict", "counts"]));
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Sandbox::new().run(&["completions", shell]).stdout;
        assert!(script.contains("compare") && script.contains("baseline"), "{shell}");
    }
}
