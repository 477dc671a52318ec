use evidence::Verdict;
use serde_json::{Value, json};

use crate::sketch::Sketch;
use crate::{UART, entry, seeds, simulated, system};

#[test]
fn the_uart_logger_loses_25_during_each_flash_write() {
    let check = simulated(UART, 100_000);
    let rx = entry(&check, "rx");
    assert_eq!([&rx["offered"], &rx["drop_new"], &rx["peak_depth"]], [1000, 25, 16]);
    assert_eq!(rx["held_by"], json!([{"cause": "drop_new", "name": "flash", "count": 25}]));
    assert_eq!(rx["lost_per_hour"], 900_000.0);
    assert_eq!(entry(&check, "parse")["worst_age_ns"], 4_042_000);
}

#[test]
fn a_loss_fails_the_run_unless_a_limit_allows_it() {
    for (limits, verdict) in [
        ("drop_new = 24", Verdict::Fail),
        ("drop_new = 25", Verdict::Pass),
        ("drop_old = 25", Verdict::Fail),
        ("drop_new = 'any'\nage = '4042us'", Verdict::Pass),
        ("drop_new = 'any'\nage = '4041us'", Verdict::Fail),
        ("drop_new = 'any'\npeak_depth = 15", Verdict::Fail),
    ] {
        let check = simulated(&format!("{UART}\n[limits]\n{limits}"), 100_000);
        assert_eq!(check.verdict, verdict, "{limits}");
    }
}

#[test]
fn every_message_is_accounted_for() {
    for mut rng in seeds(200) {
        let text = Sketch::random(&mut rng, 4, true).enriched(&mut rng).toml();
        for queue in simulated(&text, 1).details["queues"].as_array().unwrap() {
            let fates = ["taken", "drop_new", "drop_old", "stale", "queued"];
            let sum: u64 = fates.iter().map(|fate| queue[fate].as_u64().unwrap()).sum();
            assert_eq!(queue["offered"], sum, "{text}");
        }
    }
}

#[test]
fn a_sender_that_waits_for_room_is_late_and_loses_nothing() {
    let check = simulated(
        "unit = 'us'\nqueue.q = { capacity = 1, policy = 'wait' }\n\
         task.send = { period = 100, cost = 1, sends = 'q' }\n\
         task.take = { period = 1000, offset = 250, cost = 1, takes = 'q' }",
        290,
    );
    // The second job waits from 101 until the pop at 250, and the third is waiting at the end.
    assert_eq!([&entry(&check, "q")["offered"], &entry(&check, "q")["drop_new"]], [2, 0]);
    assert_eq!(
        [&entry(&check, "send")["missed"], &entry(&check, "send")["worst_response_ns"]],
        [1, 150_000]
    );
}

#[test]
fn overheads_are_charged_for_each_job() {
    let rows = "unit = 'us'\nswitch_time = 3\ninterrupt_entry = 1\n\
                interrupt.i = { period = 100, cost = 10 }\ntask.t = { period = 100, cost = 20 }";
    for (preemptive, worst) in [(false, 34_000), (true, 37_000)] {
        let check = simulated(&format!("preemptive = {preemptive}\n{rows}"), 100);
        assert_eq!(
            ["i", "t"].map(|name| &entry(&check, name)["worst_response_ns"]),
            [11_000, worst]
        );
    }
}

#[test]
fn the_interval_holds_the_rate_that_queueing_theory_gives() {
    // With no room to wait, Erlang's formula loses a share of load / (1 + load): a fifth here.
    let check = simulated(
        "task.t = { period = '1ms', arrivals = 'poisson', cost = '500us', costs = 'uniform', \
         overrun = 'skip' }",
        2_000_000,
    );
    let [low, high] = ["low", "high"].map(|end| check.details["rates"][0][end].as_f64().unwrap());
    assert!(low < 720_000.0 && 720_000.0 < high && high < 1.15 * low, "{low} to {high}");
}

#[test]
fn none_seen_comes_with_an_upper_bound() {
    let check =
        simulated("task.t = { period = '1s', cost = '1ms', costs = 'uniform' }", 450_000_000);
    let rate = &check.details["rates"][0];
    assert_eq!(
        (rate["per_hour"].as_f64(), rate["high"].as_f64().map(f64::round)),
        (Some(0.0), Some(3.0))
    );
}

#[test]
fn measured_costs_and_gaps_are_drawn_from_their_files() {
    let text = "task.t = { arrivals = '1ms/3ms.csv', costs = 'cost (us)/10/10/10/70.csv' }";
    let check = simulated(text, 2_000_000);
    let row = entry(&check, "t");
    assert!((900..1100).contains(&row["jobs"].as_u64().unwrap()), "{row}");
    assert!((10_000..10_100).contains(&row["median_response_ns"].as_u64().unwrap()), "{row}");
    assert_eq!(row["worst_response_ns"], 70_000);
}

#[test]
fn the_trace_holds_every_turn_and_every_loss() {
    let mut bytes = Vec::new();
    assert_eq!(system(UART).write_trace(100_000_000, 0, &mut bytes).unwrap(), None);
    let trace: Value = serde_json::from_slice(&bytes).unwrap();
    let named = |name: &'static str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["name"] == name)
    };
    assert_eq!((named("uart").count(), named("drop_new in rx").count()), (1000, 25));
    assert_eq!(named("flash").map(|turn| turn["dur"].as_f64().unwrap()).sum::<f64>(), 4000.0);
}
