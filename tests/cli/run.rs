use serde_json::Value;

use crate::sandbox::Sandbox;

const PLANTED: &str = "planted/ring/no-release/slot-in-push";
const SAVED: &str = "qverify-out/failures/planted-ring-no-release-slot-in-push.json";

fn checks(report: &Value) -> &[Value] {
    report["checks"].as_array().unwrap()
}

#[test]
fn the_whole_run_passes_and_ends_with_a_line_for_each_suite() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&["--profile", "quick", "--deliveries", "500"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{}", run.stdout);
    let fits = run.stdout.lines().all(|line| line.chars().count() <= 120);
    assert!(fits && run.stdout.lines().count() <= 60, "{}", run.stdout);
    let verbose =
        sandbox.run(&["report", "qverify-out/report.json", "--verbose", "--out", "again"]);
    assert!(verbose.stdout.contains("PASS  pipeline/acceptance"), "{verbose:?}");
    let report: Value = serde_json::from_str(&sandbox.read("qverify-out/report.json")).unwrap();
    let count =
        |suite: &str| checks(&report).iter().filter(|check| check["suite"] == suite).count();
    for (suite, figures) in
        [("queue", "delivered=500"), ("task-model", "missed=1 unprotected=1 protected=2")]
    {
        let line = format!("{suite}: {} checks, 0 failures; {figures}", count(suite));
        assert!(
            run.stdout.lines().rev().take(5).any(|printed| printed == line),
            "{line}\n{}",
            run.stdout
        );
    }
    for check in checks(&report) {
        let id = check["id"].as_str().unwrap();
        if id.starts_with("model-check/") && id.ends_with("/explorer") {
            assert!(check["counts"]["executions"].as_u64() > Some(0), "{check}");
            assert!(!id.contains("/transfer/") || check["complete"] == true, "{check}");
        } else if id.starts_with("model-check/") {
            assert_eq!(check["complete"], false, "{check}");
            assert!(check["counts"]["schedules"].as_u64() > Some(0), "{check}");
        } else if id.starts_with("planted/") {
            assert_ne!(check["caught_by"], serde_json::json!([]), "{check}");
        }
    }
}

#[test]
fn a_seed_decides_the_model_check_counts_whatever_the_engines_variables_say() {
    let sandbox = Sandbox::new();
    let counts = |seed, variables: &[(&str, &str)]| {
        let mut command = sandbox.command(&[
            "run",
            "model-check/ring/hang-up",
            "--seed",
            seed,
            "--format",
            "json",
        ]);
        let report: Value =
            serde_json::from_slice(&command.envs(variables.to_vec()).output().unwrap().stdout)
                .unwrap();
        checks(&report).iter().map(|check| check["counts"].clone()).collect::<Vec<_>>()
    };
    let plain = counts("7", &[]);
    assert_eq!(
        plain,
        counts("7", &[("SHUTTLE_RANDOM_SEED", "1"), ("LOOM_MAX_PREEMPTIONS", "nonsense")])
    );
    assert_ne!(plain, counts("8", &[]));
}

#[test]
fn a_failure_is_shrunk_saved_and_replayed_step_for_step() {
    let sandbox = Sandbox::new();
    let report = sandbox.run(&["run", PLANTED, "--format", "json"]).json();
    let found = &checks(&report)[0]["findings"][0];
    assert_eq!(found["replay"], format!("qverify replay {SAVED}"));
    let threads = found["recipe"]["task"]["script"]["script"]["threads"].as_array().unwrap();
    assert_eq!(
        threads.iter().map(|calls| calls.as_array().unwrap().len()).collect::<Vec<_>>(),
        [1, 1]
    );

    for _ in 0..2 {
        let replay = sandbox.run(&["replay", SAVED, "--format", "json"]);
        assert_eq!(replay.status, 1);
        assert_eq!(replay.json()["checks"][0]["findings"][0]["timeline"], found["timeline"]);
    }
    let text = sandbox.run(&["replay", SAVED]).stdout;
    assert!(
        text.contains("data-race") && text.contains("slot.rs:") && text.contains(">>"),
        "{text}"
    );
}

#[test]
fn a_failure_saved_in_format_1_replays_and_passes_once_its_fault_is_gone() {
    let saved = include_str!("fixtures/saved-failure-1.json");
    let sandbox = Sandbox::new();
    sandbox.write("faulty.json", saved).write("mended.json", saved.replace(PLANTED, "ring"));
    assert_eq!(sandbox.run(&["replay", "faulty.json"]).status, 1);
    assert_eq!(sandbox.run(&["replay", "mended.json"]).status, 0);
}

#[test]
fn a_file_that_is_no_saved_failure_is_refused_with_its_cause() {
    let saved = include_str!("fixtures/saved-failure-1.json");
    let cases = [
        (saved[..200].to_owned(), "cut off"),
        (r#"{"schema": 1}"#.to_owned(), "no saved failure"),
        (saved.replace(r#""saved_failure": 1"#, r#""saved_failure": 2"#), "newer qverify"),
        (saved.replace(PLANTED, "other"), "'other'"),
        (saved.replace(r#""capacity": 1"#, r#""capacity": 99999999999"#), "does not offer"),
    ];
    for (text, cause) in cases {
        let run = Sandbox::new().write("saved.json", text).run(&["replay", "saved.json"]);
        assert!(run.status == 2 && run.stderr.contains(cause), "{cause}: {run:?}");
    }
}

#[test]
fn a_filter_that_selects_nothing_is_bad_usage() {
    for command in ["run", "list"] {
        let run = Sandbox::new().run(&[command, "task-model", "no-such-check"]);
        assert!(run.status == 2 && run.stderr.contains("no-such-check"), "{run:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_worker_outlives_a_run_that_is_killed() {
    use std::io::Read;
    use std::process::Stdio;

    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command(&["run", "stress/ring/deliver/cap-1/", "--deliveries", "100000000"]);
    let mut run = command.stdout(Stdio::null()).spawn().unwrap();
    let children = format!("/proc/{0}/task/{0}/children", run.id());
    let worker = loop {
        match std::fs::read_to_string(&children).unwrap().split_whitespace().next() {
            Some(worker) => break worker.to_owned(),
            None => std::thread::yield_now(),
        }
    };
    // The worker is the only writer of its standard output, which ends when the worker does.
    let is_pipe = |link: std::path::PathBuf| link.to_string_lossy().starts_with("pipe:");
    let output = format!("/proc/{worker}/fd/1");
    while !std::fs::read_link(&output).is_ok_and(is_pipe) {
        std::thread::yield_now();
    }
    let mut output = std::fs::File::open(output).unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    let mut answers = String::new();
    output.read_to_string(&mut answers).unwrap();
    assert_eq!(answers, "", "the worker finished its task");
}
