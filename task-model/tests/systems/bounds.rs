use evidence::{Check, Verdict};
use fastrand::Rng;
use serde_json::{Value, json};
use task_model::Limits;

use crate::sketch::Sketch;
use crate::{UART, analysed, entry, seeds, system, ticks};

const MOST_STATES: usize = 10_000;

pub(crate) fn analyse_briefly(text: &str) -> Check {
    system(text).check(&Limits { states: 10_000_000, ..Limits::default() }).unwrap()
}

/// The share of the figures with a bound that are exact, in percent, once all agree with brute force.
fn percent_exact(draw: impl Fn(&mut Rng) -> Sketch) -> usize {
    let (mut bounded, mut exact) = (0, 0);
    for mut rng in seeds(120) {
        let sketch = draw(&mut rng);
        let text = sketch.toml();
        let (check, truth) = (analyse_briefly(&text), ticks::explore(&sketch, MOST_STATES));
        let mut compare =
            |name: &str, key: &str, exact_key: &str, truth_is: u32, is_whole: bool| {
                let own = entry(&check, name);
                let Some(bound) = own[key].as_u64() else { return };
                let is_exact = own[exact_key] == true;
                let must_equal = is_exact && is_whole && truth.is_complete;
                let agrees = if must_equal {
                    bound == u64::from(truth_is)
                } else {
                    bound >= u64::from(truth_is)
                };
                assert!(agrees, "{name} has {key} {bound}, but truly {truth_is}:\n{text}");
                (bounded, exact) = (bounded + 1, exact + usize::from(is_exact));
            };
        for row in 0..sketch.rows.len() {
            let name = &format!("r{row}");
            compare(name, "worst_response_ns", "exact", truth.responses[row], true);
            compare(name, "most_in_a_row", "most_in_a_row_exact", truth.streaks[row], true);
            compare(name, "worst_age_ns", "worst_age_exact", truth.ages[row], true);
        }
        for (at, (queue, &depth)) in sketch.queues.iter().zip(&truth.depths).enumerate() {
            // The depth of a queue that fills is what it would reach with room.
            compare(
                &format!("q{at}"),
                "peak_depth",
                "exact",
                depth,
                depth as usize <= queue.capacity,
            );
        }
        let wrong = if truth.fails { Verdict::Pass } else { Verdict::Fail };
        assert!(check.verdict != wrong || !(truth.fails || truth.is_complete), "{truth:?}\n{text}");
        for fix in check.details.get("fixes").and_then(Value::as_array).into_iter().flatten() {
            assert!(!ticks::explore(&cured(&sketch, fix), MOST_STATES).fails, "{fix}\n{text}");
        }
    }
    100 * exact / bounded
}

fn cured(sketch: &Sketch, fix: &Value) -> Sketch {
    let mut sketch = sketch.clone();
    let items = |key: &str| fix[key].as_array().into_iter().flatten();
    let place = |name: &Value| name.as_str().unwrap()[1..].parse::<usize>().unwrap();
    let number = |value: &Value| value.as_u64().unwrap() as usize;
    items("capacities").for_each(|c| sketch.queues[place(&c["queue"])].capacity = number(&c["to"]));
    items("batches").for_each(|b| sketch.rows[place(&b["task"])].batch = number(&b["to"]));
    items("priority_order")
        .enumerate()
        .for_each(|(at, name)| sketch.rows[place(name)].priority = at);
    for cut in items("cuts") {
        let row = &mut sketch.rows[place(&cut["task"])];
        row.cost = number(&cut["to_ns"]) as u32;
        row.min_cost = row.min_cost.min(row.cost);
    }
    sketch
}

#[test]
fn bounds_verdicts_and_cures_for_every_phasing_agree_with_brute_force() {
    let percent = percent_exact(|rng| Sketch::random(rng, 2, false));
    assert!(percent >= 60, "{percent}% are exact");
}

#[test]
fn bounds_verdicts_and_cures_at_given_offsets_agree_with_brute_force() {
    let percent = percent_exact(|rng| Sketch::random(rng, 2, true));
    assert!(percent >= 75, "{percent}% are exact");
}

#[test]
fn close_calls_within_an_instant_agree_with_brute_force() {
    let percent = percent_exact(|rng| {
        let has_offsets = rng.bool();
        Sketch::random(rng, 2, has_offsets).with_close_calls(rng)
    });
    assert!(percent >= 60, "{percent}% are exact");
}

#[test]
fn no_simulated_run_passes_a_bound() {
    for mut rng in seeds(200) {
        let (size, has_offsets) = (rng.usize(2..=5), rng.bool());
        let mut sketch = Sketch::random(&mut rng, size, has_offsets).enriched(&mut rng);
        let text = sketch.toml();
        let bounds = analyse_briefly(&text);
        for _ in 0..4 {
            for row in sketch.rows.iter_mut().filter(|_| !has_offsets) {
                row.offset = row.period.map(|period| rng.u32(..period));
            }
            let mut run = system(&sketch.toml());
            run.seed = rng.u64(..);
            let seen = run.simulate(3_000, 1).unwrap().check;
            assert!(bounds.verdict != Verdict::Pass || seen.verdict == Verdict::Pass, "{text}");
            let rows =
                ["tasks", "queues"].into_iter().flat_map(|part| seen.details[part].as_array());
            for row in rows.flatten() {
                let bound = entry(&bounds, row["name"].as_str().unwrap());
                for key in ["worst_response_ns", "most_in_a_row", "worst_age_ns", "peak_depth"] {
                    let holds = bound[key].is_null() || row[key].as_u64() <= bound[key].as_u64();
                    assert!(holds, "{key}: {row} passes {bound}\n{}", sketch.toml());
                }
            }
        }
    }
}

#[test]
fn the_uart_logger_needs_41_slots() {
    let check = analysed(UART);
    assert_eq!(check.verdict, Verdict::Fail);
    assert_eq!(
        (&entry(&check, "rx")["peak_depth"], &entry(&check, "rx")["exact"]),
        (&json!(41), &json!(true))
    );
    assert_eq!(check.details["fixes"][0]["capacities"][0]["to"], 41);
    for (capacity, verdict) in [("40", Verdict::Fail), ("41", Verdict::Pass)] {
        assert_eq!(analysed(&UART.replace("16", capacity)).verdict, verdict);
    }
}

#[test]
fn a_job_that_may_mask_throughout_need_not() {
    for offset in ["", ", offset = 0"] {
        let text = format!(
            "unit = 'us'\ninterrupt = [{{ name = 'i', period = 1000, cost = 80, core = 0{} }}]\n\
             task = [{{ name = 't', period = 1000, cost = 100, critical = 100, deadline = 150{offset} }}]",
            offset.replace('0', "50")
        );
        assert_eq!(entry(&analysed(&text), "t")["worst_response_ns"], 180_000);
    }
}

#[test]
fn a_row_s_blocking_delays_it_alone() {
    let check =
        analysed("# preemptive = true\nname,period_ms,cost_ms,blocking_ms\na,4,1,0.5\nb,10,2,0");
    let worst = ["a", "b"].map(|name| &entry(&check, name)["worst_response_ns"]);
    assert_eq!(worst, [1_500_000, 3_000_000]);
}

#[test]
fn misses_in_a_row_are_bounded_and_can_be_allowed() {
    // Behind an erase, job k ends at 5 + 0.2k ms and is due at k + 1 ms, so at most five are late.
    let text = |most| {
        format!(
            "task = [{{ name = 'fast', period = '1ms', cost = '200us' }},\n\
             {{ name = 'erase', period = '1s', cost = '4.8ms' }}]\nlimits.most_in_a_row = {most}"
        )
    };
    let check = analysed(&text(5));
    assert_eq!(
        (check.verdict, &entry(&check, "fast")["most_in_a_row"]),
        (Verdict::Pass, &json!(5))
    );
    assert_eq!(analysed(&text(4)).verdict, Verdict::Fail);
}

#[test]
fn a_taker_that_falls_behind_is_cured_by_a_batch() {
    let check = analysed(
        "queue.q.capacity = 8\ninterrupt.i = { period = '1ms', cost = '5us', sends = 'q' }\n\
         task.t = { period = '3ms', cost = '100us', takes = 'q' }",
    );
    assert_eq!((check.verdict, &entry(&check, "q")["peak_depth"]), (Verdict::Fail, &Value::Null));
    assert_eq!(check.details["fixes"][0]["batches"][0]["to"], 3);
}

#[test]
fn a_backlog_that_grows_by_one_batch_in_each_burst_has_no_bound() {
    let check = analysed(
        "queue.q.capacity = 26\n\
         interrupt.i = { period = '8us', burst = 2, burst_gap = '2us', cost = '1us', sends = 'q' }\n\
         task.t = { period = '24us', burst = 2, burst_gap = 0, cost = '2us', batch = 2, takes = 'q' }",
    );
    assert_eq!((check.verdict, &entry(&check, "q")["peak_depth"]), (Verdict::Fail, &Value::Null));
}

#[test]
fn a_task_that_polls_too_seldom_is_cured_by_a_batch_and_room() {
    let check = analysed(
        "queue.q.capacity = 4\ninterrupt.i = { period = '1ms', cost = '5us', sends = 'q' }\n\
         task.t = { period = '10ms', cost = '100us', takes = 'q' }",
    );
    let fix = &check.details["fixes"][0];
    // The bound allows for the handler's delay of the task, and so for one more than a period's 10.
    assert_eq!((&fix["batches"][0]["to"], &fix["capacities"][0]["to"]), (&json!(10), &json!(11)));
}

#[test]
fn a_push_from_another_core_can_come_just_after_a_decision() {
    let check = analysed(
        "unit = 'ns'\nqueue.q.capacity = 4\n\
         task.send = { core = 1, period = 100, cost = 1, sends = 'q' }\n\
         task.take = { takes = 'q', cost = 2, deadline = 6 }\ntask.long = { period = 100, cost = 5 }",
    );
    assert_eq!(entry(&check, "take")["worst_response_ns"], 7);
    assert_ne!(check.verdict, Verdict::Pass);
}

#[test]
fn a_depth_that_only_other_capacities_allow_is_not_exact() {
    let check = analysed(
        "unit = 'ns'\npreemptive = true\nmost_urgent = 'lowest'\n\
         queue = { a = { capacity = 1, policy = 'wait' }, b = { capacity = 1 } }\n\
         task.source = { priority = 1, period = 12, burst = 2, cost = 1, sends = 'a' }\n\
         task.relay = { priority = 2, takes = 'a', batch = 2, cost = 2, sends = 'b' }\n\
         task.sink = { priority = 0, takes = 'b', cost = 2 }",
    );
    assert_eq!(entry(&check, "b")["reached"], 1);
}
