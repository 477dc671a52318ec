use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use relay::{Config, Notice, Policy, Publisher, Reason};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Runs the checks that `filter` selects, all of which must pass.
fn passing(filter: &str) -> Vec<Value> {
    let run = Sandbox::new().run(&["run", filter, "--profile", "quick", "--format", "json"]);
    assert_eq!(run.status, 0, "{run:?}");
    run.json()["checks"].as_array().unwrap().clone()
}

fn find<'a>(checks: &'a [Value], id: &str) -> &'a Value {
    checks.iter().find(|check| check["id"] == id).unwrap_or_else(|| panic!("no check {id}"))
}

#[test]
fn the_relay_suite_gives_the_worked_examples_and_catches_its_faults() {
    let checks = passing("relay/");
    assert_eq!(
        find(&checks, "relay/fast-and-slow/disconnect")["counts"],
        json!({
            "fast_received": 9, "slow_acked": 0, "in_doubt": 1, "cancel": 2, "drop_new": 1,
            "drop_old": 0, "never_offered": 5, "disconnects": 1,
        })
    );
    let cuts = &find(&checks, "relay/cut-everywhere")["counts"];
    assert!(cuts["cuts"].as_u64() > Some(300) && cuts["duplicated"].as_u64() > Some(0), "{cuts}");
    let kills = &find(&checks, "relay/once/kills")["counts"];
    assert_eq!([&kills["kills"], &kills["lost"], &kills["doubled"]], [10, 0, 0]);
    assert_eq!(kills["effects"], kills["events"]);
    for (fault, caught_by) in [
        ("who-and-when-digest", json!(["distinct-digests", "store-replays"])),
        ("separator-digest", json!(["distinct-digests", "golden-digests"])),
        ("response-only-replay", json!(["store-replays"])),
        ("ack-before-effect", json!(["simulation"])),
        ("no-store", json!(["simulation"])),
        ("split-commit", json!(["kills"])),
    ] {
        assert_eq!(find(&checks, &format!("planted/relay/{fault}"))["caught_by"], caught_by);
    }
}

#[test]
fn the_consumer_exits_when_its_standard_input_closes() {
    let patience = Duration::from_secs(30);
    let publisher = Publisher::bind(0, Config::new(Policy::Wait)).unwrap();
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command(&["relay-consumer", &publisher.address().port().to_string(), "c.db"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(matches!(publisher.next_notice(patience), Some(Notice::Subscribed { .. })));

    drop(child.stdin.take());
    let notice = publisher.next_notice(patience);
    assert!(matches!(notice, Some(Notice::Cut { reason: Reason::RemoteEof, .. })), "{notice:?}");
    let mut said = String::new();
    child.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert_eq!((child.wait().unwrap().code(), said.as_str()), (Some(0), ""));
}

#[test]
fn fan_out_passes_on_every_engine_and_each_engine_catches_its_faults() {
    let checks = passing("fan-out/");
    for policy in Policy::ALL {
        let churn = find(&checks, &format!("fan-out/churn/{policy}/loom"));
        assert!(churn["counts"]["schedules"].as_u64() > Some(1), "{churn}");
    }
    for fault in ["latest-drops-newest", "stops-at-first-failure", "join-waits-for-evicted"] {
        assert_eq!(
            find(&checks, &format!("planted/fan-out/{fault}"))["caught_by"],
            json!(["threads", "explorer", "shuttle-random", "shuttle-pct", "loom"])
        );
    }
}
