//! Jobs that end at the very instant at which their row's next job arrives.

use evidence::Verdict;

use crate::{analysed, entry, simulated};

/// A task that skips its overruns, and whose jobs come in pairs, `gap_us` apart.
fn pairs(steps: &str, gap_us: u32) -> String {
    format!(
        "unit = 'us'\n[task.t]\nperiod = 10\nburst = 2\nburst_gap = {gap_us}\n\
         overrun = 'skip'\ncost = 1\nsteps = '{steps}'"
    )
}

#[test]
fn a_job_that_ends_with_a_yield_is_unfinished_when_the_next_arrives() {
    let text = pairs("work 1; yield; work 0", 1);
    assert_eq!(entry(&simulated(&text, 10), "t")["skipped"], 1);
    let check = analysed(&text);
    assert_eq!(check.verdict, Verdict::Fail);
    assert_eq!(entry(&check, "t")["most_in_a_row_reached"], 1);
    assert_eq!(entry(&check, "t")["most_in_a_row"], 1);
}

#[test]
fn a_job_that_works_to_the_instant_or_ends_before_it_skips_nothing() {
    for text in [pairs("work 1", 1), pairs("work 1; yield; work 0", 2)] {
        let check = analysed(&text);
        assert_eq!(check.verdict, Verdict::Pass, "{text}");
        assert_eq!(entry(&check, "t")["most_in_a_row"], 0, "{text}");
    }
}

#[test]
fn a_job_that_gets_room_as_the_next_arrives_is_unfinished() {
    // The job of 10 finds the queue full, and the pop at 20 comes after the arrival at 20.
    let text = "unit = 'us'\nqueue.q = { capacity = 1, policy = 'wait' }\n\
         task.send = { period = 10, cost = 1, overrun = 'skip', sends = 'q' }\n\
         task.take = { core = 1, period = 20, offset = 20, cost = 1, takes = 'q' }";
    assert_eq!(entry(&simulated(text, 21), "send")["skipped"], 1);
    assert_eq!(analysed(text).verdict, Verdict::Fail);
}

#[test]
fn a_poll_that_is_skipped_at_the_instant_takes_no_messages() {
    // Only every other poll runs, so two messages gather where one would.
    let check = analysed(
        "unit = 'us'\nlimits.missed = 'any'\nqueue.q.capacity = 8\n\
         task.send = { core = 1, period = 11, cost = 1, min_cost = 1, sends = 'q' }\n\
         [task.poll]\nperiod = 10\noverrun = 'skip'\ntakes = 'q'\nbatch = 8\n\
         cost = 10\nsteps = 'work 10; yield'",
    );
    assert_eq!([&entry(&check, "q")["peak_depth"], &entry(&check, "q")["reached"]], [2, 2]);
    // A message is sent in 1 us, waits 20 us for a poll, and is in its hands for 10 us.
    assert_eq!(entry(&check, "poll")["worst_age_ns"], 31_000);
}
