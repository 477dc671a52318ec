use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// The JSON of a comparison that is too short to mean anything but what it counts. The
/// other tests keep the machine busy, so it may be inconclusive.
fn compare(options: &str) -> Value {
    let command = format!("compare --repeats 1 --repeat-ms 1 --format json {options}");
    let run = Sandbox::new().run(&command.split(' ').collect::<Vec<_>>());
    assert!(run.status == 0 || run.status == 3 && run.stdout.contains("idle machine"), "{run:?}");
    run.json()
}

#[cfg(feature = "peers")]
#[test]
fn each_queue_runs_the_workloads_that_it_has_the_calls_for() {
    let report = compare("--measure throughput --capacity 1024 --item-bytes 64");
    let rows = report["rows"].as_array().unwrap();
    assert!(
        rows.iter()
            .all(|row| row["lost"] == 0 && row["repeats_items_per_s"][0].as_f64() > Some(0.0))
    );
    let queues = |mode: &str, threads: u64| {
        let rows = rows.iter().filter(|row| row["mode"] == mode && row["consumers"] == threads);
        rows.map(|row| row["queue"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        queues("try", 1),
        "ring bulk mutex mutex-std channel crossbeam-queue crossbeam-channel std rtrb ringbuf \
         flume crossfire crossfire-mpsc crossfire-spsc kanal thingbuf tokio"
    );
    assert_eq!(
        queues("blocking", 1),
        "mutex mutex-std channel crossbeam-channel std flume crossfire crossfire-mpsc crossfire-spsc \
         kanal tokio"
    );
    assert_eq!(
        queues("blocking", 4),
        "mutex mutex-std channel crossbeam-channel flume crossfire kanal"
    );
    assert_eq!(
        queues("async", 1),
        "channel flume crossfire crossfire-mpsc crossfire-spsc kanal tokio"
    );
    assert_eq!(queues("batch", 1), "ring bulk rtrb ringbuf");
    assert!(report["machine"]["cores"].as_u64() >= Some(1));
}

#[test]
fn under_overload_each_policy_accounts_for_all_that_was_offered() {
    let report = compare("--measure overload --capacity 16");
    for policy in report["checks"][0]["policies"].as_array().unwrap() {
        let count = |name: &str| policy[name].as_u64().unwrap();
        assert_eq!(count("delivered") + count("drop_new") + count("drop_old"), 1000);
        let drops = json!([policy["policy"], count("drop_new") > 0, count("drop_old") > 0]);
        let expected =
            json!([["wait", false, false], ["drop-new", true, false], ["latest", false, true]]);
        assert!(expected.as_array().unwrap().contains(&drops), "{policy}");
    }
}

#[test]
fn a_slot_of_the_ring_costs_a_word_more_than_its_item() {
    let report = compare("--measure cost --queue Ring,MUTEX --capacity 4096 --item-bytes 8");
    let bytes = |queue: usize| {
        let heap = &report["checks"][0]["queues"][queue]["heap"][0];
        heap["bytes_per_slot"].as_f64().unwrap().round()
    };
    assert_eq!((bytes(0), bytes(1)), (8.0 + align_of::<u64>() as f64, 8.0));
}

#[test]
fn latency_has_three_percentiles_in_order() {
    let report = compare("--measure latency,round-trip --queue mutex");
    let checks = report["checks"].as_array().unwrap();
    let [.., polled, blocking, round_trip] = &checks[..] else { panic!("{report}") };
    let has_figures = |check: &Value| {
        assert_eq!(check["verdict"] == "pass", check["queues"][0].is_object(), "{check}");
        check["verdict"] == "pass"
    };
    for check in [polled, blocking].into_iter().filter(|check| has_figures(check)) {
        let figures = ["p50_ns", "p99_ns", "p99_9_ns"].map(|p| check["queues"][0][p].as_u64());
        assert!(figures[0] > Some(0) && figures.is_sorted(), "{check}");
    }
    assert!(
        !has_figures(round_trip) || round_trip["queues"][0]["round_trip_ns"].as_f64() > Some(0.0)
    );
}

#[test]
fn a_choice_that_cannot_be_measured_is_refused_with_the_ones_that_can() {
    for (options, cause) in [
        ("--queue rung", "ring, bulk, mutex"),
        ("--item-bytes 9", "[8, 16, 64, 256]"),
        ("--capacity 0", "1..=1048576"),
        ("--workload 4x4", "blocking-P-to-C"),
        ("--queue ring --workload try-2-to-1", "none of the chosen queues can run try-2-to-1"),
    ] {
        let args: Vec<&str> = ["compare"].into_iter().chain(options.split(' ')).collect();
        let run = Sandbox::new().run(&args);
        assert!(run.status == 2 && run.stderr.contains(cause), "{run:?}");
    }
}
