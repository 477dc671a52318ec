//! Properties of the device under random faults, read from its trace, and of the sweep.

use device::{Loss, Policy};
use device_sim::{
    Advice, Defect, Obstacle, Scenario, Totals, checks, simulate, sweep, write_trace,
};
use evidence::{Exhibit, Settings, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn totals(text: &str) -> Totals {
    let scenario = Scenario::parse(text).unwrap();
    let outcome = simulate(&scenario);
    assert_eq!(outcome.violation, None, "{text}");
    outcome.totals
}

fn advice(text: &str) -> [Advice; 2] {
    sweep(&Scenario::parse(text).unwrap()).unwrap().0
}

fn verdict(text: &str) -> Verdict {
    simulate(&Scenario::parse(text).unwrap()).into_check().verdict
}

fn smallest(text: &str) -> [Result<usize, Obstacle>; 2] {
    advice(text).map(|advice| advice.smallest.map(|(capacity, _)| capacity))
}

/// Time, event, seq, age, count, depth and detail.
type Row = (u64, String, Option<u32>, Option<u64>, u64, usize, String);

fn trace(text: &str) -> Vec<Row> {
    let mut bytes = Vec::new();
    write_trace(&Scenario::parse(text).unwrap(), &mut bytes).unwrap();
    csv::Reader::from_reader(&bytes[..]).deserialize().map(Result::unwrap).collect()
}

fn scenarios() -> impl Strategy<Value = String> {
    any::<u64>().prop_map(|seed| checks::random_scenario(&mut fastrand::Rng::with_seed(seed)))
}

/// A scenario with a different value, or the first, for a top-level key.
fn with(text: &str, key: &str, value: impl std::fmt::Display) -> String {
    let others = text.lines().filter(|line| !line.starts_with(&format!("{key} = ")));
    others.fold(format!("{key} = {value}\n"), |text, line| text + line + "\n")
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// `totals` also holds the audit's rules: chip select, and a stop within one pass.
    #[test]
    fn the_counters_add_up_and_agree_with_the_trace(text in scenarios()) {
        let (Totals { counters, queued, .. }, rows) = (totals(&text), trace(&text));
        prop_assert_eq!(counters.settled() + queued as u64, counters.offered);
        let total = |name: &str| rows.iter().filter(|row| row.1 == name).map(|row| row.4).sum::<u64>();
        for cause in Loss::ALL {
            prop_assert_eq!(total(cause.name()), counters.lost(cause));
        }
        prop_assert_eq!([total("sent"), total("missed")], [counters.sent, counters.missed()]);
    }

    #[test]
    fn what_is_sent_is_in_order_fresh_and_from_after_the_last_command(text in scenarios()) {
        let (mut oldest_allowed, mut offered) = (0, 0);
        for (_, event, seq, age_ms, ..) in trace(&with(&text, "freshness", "'120ms'")) {
            match event.as_str() {
                "offered" => offered += 1,
                "command" | "error" => oldest_allowed = offered,
                "taken" => prop_assert!(age_ms.unwrap() < 120),
                "sent" => {
                    prop_assert!(seq.unwrap() >= oldest_allowed);
                    oldest_allowed = seq.unwrap() + 1;
                }
                _ => {}
            }
        }
    }

    #[test]
    fn the_wrap_of_the_clock_changes_nothing(text in scenarios(), wrap_ms in 1..5000) {
        let wrapping = with(&text, "clock_wraps_at", format!("'{wrap_ms}ms'"));
        prop_assert_eq!(trace(&wrapping), trace(&with(&text, "clock_wraps_at", "'1day'")));
    }

    #[test]
    fn the_sweep_agrees_with_trying_every_capacity(text in scenarios(), limit in 0..4u64) {
        let text = with(&with(&text, "policy", "'drop-new'"), "duration", "'5s'");
        let meets = |policy, capacity| {
            let text = with(&with(&text, "policy", policy), "capacity", capacity);
            verdict(&format!("{text}[limits]\ndrop_new = {limit}\nstale = 0\n")) == Verdict::Pass
        };
        let answers = smallest(&format!("{text}[limits]\ndrop_new = {limit}\n"));
        for (policy, answer) in ["'drop-new'", "'latest'"].into_iter().zip(answers) {
            match answer {
                Ok(capacity) => {
                    prop_assert!(meets(policy, capacity));
                    prop_assert!(!(1..capacity.min(40)).any(|less| meets(policy, less)));
                }
                // A slow consumer may get through a short run on a long queue.
                Err(Obstacle::SlowConsumer { readings, carried }) => prop_assert!(readings - carried > limit),
                Err(_) => prop_assert!(![1, 2, 3, 4, 6, 9, 20, 600].iter().any(|&n| meets(policy, n))),
            }
        }
    }
}

#[test]
fn the_scripts_and_the_random_faults_each_catch_every_planted_fault() {
    for (defect, name, summary) in Defect::ALL {
        let check = checks::planted(defect, summary, Settings::default());
        assert_eq!(check.caught_by.unwrap(), ["scripts", "random-faults"], "{name}");
        assert_eq!(check.verdict, Verdict::Pass);
    }
}

#[test]
fn a_reading_that_waits_a_whole_turn_of_the_clock_is_stale() {
    let text = r#"duration = "50days"
        period = "1day"
        fault = [{ kind = "bus-stall", for = "4294967296ms" }]"#;
    let counters = totals(text).counters;
    assert_eq!((counters.sent, counters.lost(Loss::Stale)), (0, 1));
}

#[test]
fn a_loop_that_never_runs_again_misses_every_later_tick() {
    for (duration, ticks) in [("1s", 10), ("100days", 86_400_000)] {
        let text =
            format!("duration = '{duration}'\nfault = [{{ kind = 'late-poll', at = '150ms' }}]");
        let counters = totals(&text).counters;
        assert_eq!((counters.offered, counters.missed()), (2, ticks - 2));
    }
}

#[test]
fn a_frame_on_its_way_at_the_end_is_queued_in_either_mode() {
    for mode in ["background", "blocking"] {
        for duration_ms in [101, 110, 120] {
            let run = totals(&format!("duration = '{duration_ms}ms'\ntransmit_mode = '{mode}'"));
            assert_eq!((run.counters.offered, run.counters.sent, run.queued), (2, 1, 1));
        }
    }
    let run = totals("duration = '1s'\ntransmit_mode = 'blocking'\ntransmit_time = '125ms'");
    assert_eq!((run.counters.offered, run.counters.missed(), run.queued), (8, 2, 1));
}

#[test]
fn a_transmit_time_may_be_part_of_a_millisecond() {
    let run = totals("duration = '1s'\nperiod = '1ms'\ntransmit_time = '1.25ms'");
    assert_eq!((run.counters.offered, run.counters.sent), (1000, 799));
}

#[test]
fn a_blocking_write_makes_a_reading_late_only_past_its_deadline() {
    let missed = |transmit_ms: u32| {
        let text = format!(
            "duration = '250ms'\ndeadline = '20ms'\ntransmit_mode = 'blocking'
            transmit_time = '{transmit_ms}ms'\nfault = [{{ kind = 'bus-stall', for = '90ms' }}]"
        );
        totals(&text).counters.missed()
    };
    assert_eq!([missed(30), missed(31)], [0, 1]);
}

#[test]
fn random_faults_come_at_their_stated_rates() {
    let errors = |fault: &str| {
        let text = format!("duration = '1h'\nreconnect_after = '1ms'\nfault = [{{ {fault} }}]");
        totals(&text).counters.errors
    };
    // Each expects 3600, with a standard deviation of about 57.
    assert!(errors("kind = 'adc-range', probability = 0.1").abs_diff(3600) < 230);
    assert!(
        errors("kind = 'adc-range', for = '100ms', about_every = '949ms'").abs_diff(3600) < 230
    );
}

#[test]
fn the_chart_of_a_long_run_is_small_and_keeps_every_loss() {
    let text = r#"duration = "1h"
        reconnect_after = "7ms"
        fault = [{ kind = "bus-stall", for = "500ms", about_every = "2s" }]"#;
    let check = simulate(&Scenario::parse(text).unwrap()).into_check();
    let Some(Exhibit::TimeChart(chart)) = check.exhibits.last() else { panic!("no chart") };
    assert!(chart.series[0].points.len() <= 500 && chart.states.len() <= 2 * 500);
    let ends = chart.states.iter().skip(1).map(|(at_ms, _)| *at_ms).chain([chart.end]);
    let in_error = chart.states.iter().zip(ends).filter(|((_, state), _)| state == "ERROR");
    let error_ms: u64 = in_error.map(|((at_ms, _), end_ms)| end_ms - at_ms).sum();
    assert_eq!(error_ms, 7 * check.counts["errors"]);
    let peak = chart.series[0].points.iter().map(|&(_, depth)| depth).max();
    assert_eq!(peak, Some(check.counts["peak_depth"]));
    for name in ["stale", "cancel"] {
        let events: Vec<_> = chart.events.iter().filter(|event| event.name == name).collect();
        assert!((1..=500).contains(&events.len()));
        assert_eq!(events.iter().map(|event| event.count).sum::<u64>(), check.counts[name]);
    }
}

#[test]
fn a_slow_consumer_is_not_cured_by_a_queue_that_outlasts_the_run() {
    let text = "duration = '100s'\ncapacity = 1000\nfreshness = '1h'\ntransmit_time = '150ms'
        limits = { drop_new = 0 }";
    assert_eq!(totals(text).counters.lost(Loss::DropNew), 0);
    let slow = Err(Obstacle::SlowConsumer { readings: 1000, carried: 666 });
    assert_eq!(smallest(text), [slow.clone(), slow]);
    assert_eq!(smallest(&with(text, "transmit_time", "'100ms'")), [Ok(1), Ok(1)]);
}

#[test]
fn stalls_make_a_consumer_slow_only_if_they_recur() {
    let with_stall = |more: &str| {
        let [own, _] = smallest(&format!(
            "duration = '10s'\nfreshness = '1h'\ntransmit_time = '60ms'\nlimits = {{ drop_new = 0 }}
            fault = [{{ kind = 'bus-stall', {more} }}]"
        ));
        own
    };
    assert_eq!(with_stall("for = '4950ms'"), Ok(50));
    let recurring = with_stall("for = '500ms', every = '1s'");
    assert_eq!(recurring, Err(Obstacle::SlowConsumer { readings: 100, carried: 89 }));
}

#[test]
fn an_error_is_no_cure_for_overflow() {
    let text =
        "duration = '10s'\nfault = [{ kind = 'bus-stall', at = '1s', for = '2s' }]\n[limits]\n";
    let stale = Err(Obstacle::StaleAnyway);
    assert_eq!(smallest(&format!("{text}drop_new = 0")), [stale.clone(), stale.clone()]);
    assert_eq!(smallest(&format!("{text}stale = 0")), [stale, Ok(1)]);
}

#[test]
fn the_scenarios_own_policy_comes_first() {
    let advice = advice("duration = '1s'\npolicy = 'latest'\nlimits = { missed = 0 }");
    assert_eq!(advice.map(|advice| advice.policy), [Policy::Latest, Policy::DropNew]);
}

#[test]
fn a_search_too_long_to_try_in_order_bisects_and_says_so() {
    // Early, so that the runs which overflow end early.
    let text =
        "duration = '3h'\nfreshness = '1h'\nfault = [{ kind = 'bus-stall', for = '59950ms' }]
        [limits]\ndrop_new = 10\n";
    // Allowing an ERROR takes away the lower bound that the search would otherwise start from.
    for (more, exhaustive) in [("", true), ("stale = 1", false)] {
        for advice in advice(&format!("{text}{more}")) {
            assert_eq!(advice.smallest.unwrap().0, 590);
            assert_eq!(advice.exhaustive_to.is_none(), exhaustive);
        }
    }
}

#[test]
fn a_limit_is_not_met_by_hiding_the_loss() {
    let dies = "fault = [{ kind = 'adc-range', at = '50s', for = '100ms' }]";
    let dies_often = "reconnect_after = '20s'\nfault = [{ kind = 'adc-range', probability = 0.1 }]";
    let stuck = "fault = [{ kind = 'bus-stall', at = '30s' }]";
    let stuck_then_cancelled =
        "fault = [{ kind = 'bus-stall', for = '50s' }, { kind = 'reconnect', at = '49950ms' }]";
    // Each passes once a limit owns up to the loss.
    for (scenario, limits, allowance) in [
        (dies.to_owned(), "drop_new = 0", "missed = 100"),
        (dies.to_owned(), "errors = 1", "missed = 100"),
        (dies_often.to_owned(), "stale = 0", "missed = 600"),
        ("fault = [{ kind = 'late-poll', at = '1s' }]".to_owned(), "stale = 0", "missed = 600"),
        (format!("capacity = 1000\n{stuck}"), "drop_new = 0", "stale = 300"),
        (format!("capacity = 1\npolicy = 'latest'\n{stuck}"), "stale = 0", "drop_old = 300"),
        (stuck_then_cancelled.to_owned(), "latency = '1s'", "drop_new = 600"),
        (
            "policy = 'latest'\ntransmit_time = '110ms'\ncapacity = 1".to_owned(),
            "drop_new = 0",
            "drop_old = 60",
        ),
    ] {
        let text = format!("duration = '1min'\n{scenario}\n[limits]\n{limits}\n");
        assert_eq!(verdict(&text), Verdict::Fail, "{text}");
        assert_eq!(verdict(&format!("{text}{allowance}")), Verdict::Pass, "{text}");
    }
}

#[test]
fn what_is_still_queued_at_the_end_counts_with_the_age_that_it_has_reached() {
    let text = "duration = '1min'\nfault = [{ kind = 'bus-stall', at = '59s' }]\n[limits]\n";
    for (key, met, passed) in
        [("stale", "8", "7"), ("age", "'1s'", "'999ms'"), ("latency", "'1s'", "'999ms'")]
    {
        let verdicts = [met, passed].map(|limit| verdict(&format!("{text}{key} = {limit}")));
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Fail], "{key}");
    }
}
