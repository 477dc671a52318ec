//! `qverify check` on a crate that knows nothing of qverify. Building it twice takes minutes, so
//! these run only when asked: `cargo test --release --test unmodified -- --ignored`.

#![cfg(all(feature = "cli", target_arch = "x86_64", target_os = "linux"))]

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
fn the_explorer_finds_each_kind_of_fault_and_says_what_it_cannot_control() {
    let out = TempDir::new().unwrap();
    let checks =
        checks(&mut qverify(out.path(), &["check", "tests/unmodified", "model-check/"]), 1);
    assert_eq!(named(&checks, "model-check/canary")["verdict"], "pass");
    for check in checks.iter().filter(|check| check["id"].as_str().unwrap().contains("/sound/")) {
        assert_eq!(check["verdict"], "pass", "{check}");
    }
    let faults: [(&str, &[&str]); 8] = [
        ("relaxed-publish/transfer", &["data-race"]),
        // The late read races with the free in the schedules in which it does not follow it.
        ("use-after-free/hang-up", &["use-after-free", "data-race"]),
        ("double-free/transfer", &["double-free"]),
        ("leak/hang-up", &["heap-leak", "leaked"]),
        ("lost-wake-up/waiting", &["deadlock"]),
        ("bare-park/waiting", &["false-empty"]),
        ("livelock/waiting", &["livelock"]),
        ("null-pointer/transfer", &["null-pointer"]),
    ];
    for (family, kinds) in faults {
        let check = named(&checks, &format!("model-check/{family}/explorer"));
        assert!(kinds.iter().any(|kind| check["findings"][0]["kind"] == *kind), "{check}");
    }
    let stuck = &named(&checks, "model-check/lost-wake-up/waiting/explorer")["findings"][0];
    assert!(stuck["message"].as_str().unwrap().contains(" in c0.pop()"), "{stuck}");
    let parked = &named(&checks, "model-check/bare-park/waiting/explorer")["findings"][0];
    assert!(parked["timeline"].to_string().contains("wakes spuriously"), "{parked}");
    for subject in ["sound", "raw-futex"] {
        assert_eq!(
            named(&checks, &format!("model-check/{subject}/transfer/explorer"))["complete"],
            true
        );
    }
    let check = named(&checks, "model-check/unknown-assembly/transfer/explorer");
    let reason = "the assembly `rdtsc` at src/lib.rs:";
    assert!(
        check["verdict"] == "inconclusive" && check["notes"].to_string().contains(reason),
        "{check}"
    );
}

#[test]
#[ignore = "builds a package twice"]
fn a_race_names_the_weak_line_and_replays_step_for_step() {
    let out = TempDir::new().unwrap();
    let id = "model-check/relaxed-publish/transfer/explorer";
    let found = checks(&mut qverify(out.path(), &["check", "tests/unmodified", id]), 1).remove(0)["findings"][0].take();
    let line = 1 + include_str!("unmodified/src/lib.rs")
        .lines()
        .position(|line| line.contains("store(true, Relaxed)"))
        .unwrap();
    let message = found["message"].as_str().unwrap();
    assert!(message.contains(&format!("the Relaxed store at src/lib.rs:{line} ")), "{message}");

    let saved = out.path().join("failures").join(id.replace('/', "-") + ".json");
    let replayed = checks(&mut qverify(out.path(), &["replay", saved.to_str().unwrap()]), 1);
    assert_eq!(replayed[0]["findings"][0]["timeline"], found["timeline"]);
}

#[test]
#[ignore = "builds a package twice"]
fn mutation_tells_needed_orderings_from_unnecessary_ones() {
    let out = TempDir::new().unwrap();
    let checks = checks(
        &mut qverify(out.path(), &["check", "tests/unmodified", "mutate/sound", "--mutate"]),
        0,
    );
    let rows = checks[0]["exhibits"][0]["rows"].as_array().unwrap();
    for row in rows {
        let is_idle = row[0].as_str().unwrap().starts_with("SeqCst fence");
        assert_eq!(
            row[2],
            if is_idle { "unnecessary for these scripts" } else { "needed" },
            "{row}"
        );
    }
    // Two Acquire loads, two Release stores, and two ways each for the AcqRel update and the fence.
    assert_eq!(rows.len(), 8);
}

#[test]
#[ignore = "builds a package twice"]
fn cargos_options_choose_the_package_and_its_features_in_a_firmware_workspace() {
    let out = TempDir::new().unwrap();
    let check = |options: &[&str]| {
        qverify(out.path(), &[&["check", "tests/firmware", "mine/transfer"], options].concat())
    };
    let unchosen = check(&[]).output().unwrap();
    let advice = "choose one with -p: firmware-mailbox, firmware-other";
    assert!(String::from_utf8_lossy(&unchosen.stderr).contains(advice), "{unchosen:?}");

    let sound = checks(&mut check(&["-p", "firmware-mailbox"]), 0);
    assert_eq!(named(&sound, "model-check/mine/transfer/explorer")["complete"], true);

    let hasty = checks(&mut check(&["-p", "firmware-mailbox", "--features", "hasty"]), 1);
    for engine in ["explorer", "shuttle-pct", "loom"] {
        let id = format!("model-check/mine/transfer/{engine}");
        assert_eq!(named(&hasty, &id)["findings"][0]["kind"], "data-race");
    }
    let saved = out.path().join("failures/model-check-mine-transfer-explorer.json");
    let replayed = checks(&mut qverify(out.path(), &["replay", saved.to_str().unwrap()]), 1);
    assert_eq!(replayed[0]["findings"][0]["kind"], "data-race");
}
