//! Tables whose answers were worked out by arithmetic, at the scale of real firmware.

use evidence::{Check, Verdict};

use crate::answer;

fn worst_ns(check: &Check, task: usize) -> i64 {
    check.details["tasks"][task]["worst_response_ns"].as_i64().unwrap()
}

#[test]
fn the_most_misses_in_a_row_are_given_for_each_task() {
    // Behind an erase, job k ends at 5 + 0.2k ms and is due at k + 1 ms.
    let check = answer("name,period,cost\nfast,1ms,200us\nerase,1s,4.8ms");
    let [fast, erase] = [0, 1].map(|task| &check.details["tasks"][task]);
    assert_eq!([&fast["most_in_a_row"], &erase["most_in_a_row"]], [5, 0]);
    assert_eq!(fast["most_in_a_row_exact"], true);
}

#[test]
fn missed_counts_every_late_job_until_the_backlog_has_cleared() {
    // Job k ends at 10 + 1.5 (k + 1) ms and is due at 2 k + 2.001 ms, so jobs 0 to 18 are late.
    let rows = "name,period,cost,offset\nloop,2ms,1.5ms,1us\nerase,1s,10ms,0\n";
    let check = answer(rows);
    assert_eq!(check.counts["missed"], 19);
    assert!(check.findings[0].message.ends_with("backlog clears at 40 ms."), "{check:?}");
    assert_eq!(answer("name,period,cost\nloop,2ms,1.5ms\nerase,1s,10ms\n").counts["missed"], 19);
}

#[test]
fn a_blocker_that_is_interrupted_is_quoted_from_its_start() {
    let check = answer("name,kind,period,cost\nrx,isr,1ms,200us\nloop,,3ms,1ms\nerase,,1s,4ms\n");
    let message = &check.findings[0].message;
    assert!(message.contains("erase starts at 0 and blocks it until 5 ms."), "{message}");
}

#[test]
fn a_job_need_not_mask_for_as_long_as_it_may() {
    let check = answer(
        "name,kind,period,cost,deadline,critical\nadc,isr,40us,10us,1ms,\nsave,,1ms,90us,110us,90us\n",
    );
    assert_eq!(
        (check.verdict, worst_ns(&check, 0), worst_ns(&check, 1)),
        (Verdict::Fail, 99_999, 120_000)
    );
}

#[test]
fn masking_may_come_at_any_point_of_a_job() {
    let with = |offset| {
        let header = "name,kind,period,cost,deadline,critical,offset";
        answer(&format!("{header}\nadc,isr,1ms,10us,20us,,{offset}\nsave,,1ms,500us,,50us,0\n"))
    };
    assert_eq!([with("400us").verdict, with("600us").verdict], [Verdict::Fail, Verdict::Pass]);
    assert_eq!(
        with("400us").details["fixes"][0]["cuts"][0]["what"],
        "the critical section of save"
    );
}

#[test]
fn an_offset_on_a_handler_alone_counts() {
    let with = |offset| {
        answer(&format!(
            "name,kind,period,cost,deadline,offset\nrx,isr,1ms,200us,,{offset}\nloop,,500us,100us,120us,\n"
        ))
    };
    assert_eq!([with("200us").verdict, with("400us").verdict], [Verdict::Pass, Verdict::Fail]);
}

#[test]
fn rates_that_divide_each_other_do_not_drift() {
    for top in ["", "preemptive = true", "policy = edf", "policy = superloop"] {
        let rows = "name,rate,cost,deadline,offset\nframe,30Hz,4ms,4ms,0\nlog,3Hz,20ms,20ms,4ms\n";
        assert_eq!(answer(&format!("{top}\n{rows}")).verdict, Verdict::Pass, "{top}");
    }
    // Three jobs at 30 Hz, and no fourth, fall within 100 ms.
    let full = answer("preemptive = true\nname,rate,cost\nframe,30Hz,10ms\nlog,10Hz,70ms\n");
    assert_eq!((full.verdict, worst_ns(&full, 1)), (Verdict::Pass, 100_000_000));
}

#[test]
fn offsets_count_under_preemption() {
    for policy in ["fixed-priority", "edf"] {
        let check = answer(&format!(
            "policy = {policy}\npreemptive = true\nname,period,cost,deadline,offset\n\
             a,10ms,4ms,4ms,0\nb,20ms,5ms,6ms,3ms\n"
        ));
        assert_eq!((check.verdict, worst_ns(&check, 1)), (Verdict::Pass, 6_000_000), "{policy}");
    }
}

#[test]
fn the_answer_shows_what_was_read_and_what_a_fix_leaves() {
    let check = answer(
        "preemptive = true\nname,rate,cost,Priority (higher first)\nlog,10Hz,6ms,2\nctl,200Hz,1ms,1\n",
    );
    let [log, ctl] = [0, 1].map(|task| &check.details["tasks"][task]);
    assert_eq!([&log["order"], &ctl["order"]], [1, 2]);
    assert_eq!([&ctl["period_ns"], &ctl["cost_ns"]], [5_000_000, 1_000_000]);
    let slacks = [0, 1].map(|fix| &check.details["fixes"][fix]["slack_ns"]);
    assert_eq!(slacks, [4_000_000, 0]);
}
