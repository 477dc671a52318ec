//! Rows without periods that take from one queue, so that a job can lose its message to another.

use evidence::Verdict;

use crate::{analysed, entry, simulated};

/// Every 10 us, `spare` has a job ready from 1 us until `eager` takes the message at 4 us.
fn rivals(deadline_us: u32) -> String {
    format!(
        "unit = 'us'\nmost_urgent = 'lowest'\nqueue.q.capacity = 2\n\
         task.send = {{ priority = 0, period = 10, cost = 1, sends = 'q' }}\n\
         task.hog = {{ priority = 1, period = 10, offset = 1, cost = 3 }}\n\
         task.eager = {{ priority = 2, takes = 'q', cost = 1 }}\n\
         task.spare = {{ priority = 3, takes = 'q', cost = 1, deadline = {deadline_us} }}"
    )
}

#[test]
fn a_job_that_is_withdrawn_after_its_deadline_stays_missed() {
    let missed =
        |duration_us| entry(&simulated(&rivals(2), duration_us), "spare")["missed"].clone();
    assert_eq!([3, 4, 5, 10, 30].map(missed), [0, 1, 1, 1, 3]);
    assert_eq!(entry(&simulated(&rivals(2), 30), "spare")["most_in_a_row"], 3);
    assert_eq!(entry(&analysed(&rivals(2)), "spare")["verdict"], "fail");
}

#[test]
fn a_job_that_is_withdrawn_by_its_deadline_is_not_missed() {
    assert_eq!(simulated(&rivals(3), 30).verdict, Verdict::Pass);
    assert_ne!(analysed(&rivals(3)).verdict, Verdict::Fail);
}

#[test]
fn a_job_that_is_withdrawn_in_time_ends_a_run_of_misses() {
    let text = rivals(2).replace("period = 10, offset", "period = 20, offset");
    let check = simulated(&text, 40);
    assert_eq!(
        [&entry(&check, "spare")["missed"], &entry(&check, "spare")["most_in_a_row"]],
        [2, 1]
    );
}
