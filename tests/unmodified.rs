//! `qverify check` on a crate that knows nothing of qverify. Building it twice takes minutes, so
//! these run only when asked: `cargo test --release --test unmodified -- --ignored`.

#![cfg(all(feature = "cli", target_arch = "x86_64", target_os = "linux"))]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn qverify(out: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qverify"));
    command.args(arguments).args(["--format", "json", "--out"]).arg(out).current_dir(ROOT);
    // The corpus has compiled qverify there already.
    command.env("CARGO_TARGET_DIR", Path::new(ROOT).join("corpus/target"));
    command
}

fn checks(command: &mut Command, status: i32) -> Vec<Value> {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["checks"].as_array().unwrap().clone()
}

fn named<'a>(checks: &'a [Value], id: &str) -> &'a Value {
    checks.iter().find(|check| check["id"] == id).unwrap_or_else(|| panic!("no check {id}"))
}

#[test]
#[ignore = "builds a package twice"]
fn each_engine_finds_each_kind_of_fault_and_says_what_it_cannot_control() {
    let out = TempDir::new().unwrap();
    let checks =
        checks(&mut qverify(out.path(), &["check", "tests/unmodified", "model-check/"]), 1);
    assert_eq!(named(&checks, "model-check/canary")["verdict"], "pass");
    for check in checks.iter().filter(|check| check["id"].as_str().unwrap().contains("/sound/")) {
        assert_eq!(check["verdict"], "pass", "{check}");
    }
    let faults: [(&str, &[&str]); 7] = [
        ("relaxed-publish/transfer", &["data-race"]),
        // The late read races with the free in the schedules in which it does not follow it.
        ("use-after-free/hang-up", &["use-after-free", "data-race"]),
        ("double-free/transfer", &["double-free"]),
        ("leak/hang-up", &["heap-leak", "leaked"]),
        ("lost-wake-up/waiting", &["deadlock"]),
        ("livelock/waiting", &["livelock"]),
        ("null-pointer/transfer", &["null-pointer"]),
    ];
    for engine in ["shuttle-random", "shuttle-pct", "loom"] {
        for (family, kinds) in faults {
            let check = named(&checks, &format!("model-check/{family}/{engine}"));
            assert!(kinds.iter().any(|kind| check["findings"][0]["kind"] == *kind), "{check}");
        }
        let freed =
            &named(&checks, &format!("model-check/double-free/transfer/{engine}"))["findings"];
        assert!(freed[0]["message"].to_string().contains("memory at src/lib.rs:"), "{freed}");
        for (subject, reason) in
            [("unknown-assembly", "inline assembly at src/lib.rs:"), ("raw-futex", "raw futex")]
        {
            let check = named(&checks, &format!("model-check/{subject}/transfer/{engine}"));
            assert!(
                check["verdict"] == "inconclusive" && check["notes"].to_string().contains(reason),
                "{check}"
            );
        }
    }
}

#[test]
#[ignore = "builds a package twice"]
fn a_race_names_the_weak_line_and_replays_step_for_step() {
    let out = TempDir::new().unwrap();
    let id = "model-check/relaxed-publish/transfer/loom";
    let found = checks(&mut qverify(out.path(), &["check", "tests/unmodified", id]), 1).remove(0)["findings"][0].take();
    let line = 1 + include_str!("unmodified/src/lib.rs")
        .lines()
        .position(|line| line.contains("store(true, Relaxed)"))
        .unwrap();
    let message = found["message"].as_str().unwrap();
    assert!(
        message.contains("the Relaxed write at ")
            && message.contains(&format!("src/lib.rs:{line} ")),
        "{message}"
    );

    let saved = out.path().join("failures").join(id.replace('/', "-") + ".json");
    let replayed = checks(&mut qverify(out.path(), &["replay", saved.to_str().unwrap()]), 1);
    assert_eq!(replayed[0]["findings"][0]["timeline"], found["timeline"]);
}

#[test]
#[ignore = "builds a package twice"]
fn mutation_tells_needed_orderings_from_others_and_the_users_wrapper_still_runs() {
    let out = TempDir::new().unwrap();
    let (wrapper, log) = (out.path().join("wrapper"), out.path().join("calls"));
    std::fs::write(&wrapper, "#!/bin/sh\necho \"$QVERIFY_WRAPPING\" >> \"$CALLS\"\nexec \"$@\"\n")
        .unwrap();
    std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command =
        qverify(out.path(), &["check", "tests/unmodified", "mutate/sound", "--mutate"]);
    // With no cache of the compiler's answers, cargo calls it even if nothing is to be built.
    command.env("RUSTC_WRAPPER", &wrapper).env("CALLS", &log).env("CARGO_CACHE_RUSTC_INFO", "0");
    let checks = checks(&mut command, 0);
    assert!(std::fs::read_to_string(log).unwrap().contains("facade"));

    let rows = checks[0]["exhibits"][0]["rows"].as_array().unwrap();
    for row in rows {
        let is_idle = row[0].as_str().unwrap().starts_with("SeqCst fence");
        assert_eq!(row[2], if is_idle { "not shown to be needed" } else { "needed" }, "{row}");
    }
    // Two Acquire loads, two Release stores, and two ways each for the AcqRel update and the fence.
    assert_eq!(rows.len(), 8);
}
