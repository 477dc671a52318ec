//! Under preemptive EDF, jobs with one deadline may take over from each other at any instant.

use evidence::Verdict;

use crate::{analysed, entry};

const EDF: &str = "unit = 'ns'\npolicy = 'edf'\npreemptive = true";

#[test]
fn a_taker_can_pop_early_and_end_late_by_sharing_time() {
    // `take` pops at 1, gives way to `other` at 2, and ends at 7. Had it waited for `other`, `thief`
    // would have had the message by then, and had it gone on it would have ended at 3.
    let check = analysed(&format!(
        "{EDF}\nlimits.age = 6\nqueue.q.capacity = 2\n\
         task.send = {{ period = 20, offset = 0, deadline = 1, cost = 1, min_cost = 1, sends = 'q' }}\n\
         task.take = {{ period = 20, offset = 1, deadline = 9, cost = 2, min_cost = 2, takes = 'q' }}\n\
         task.other = {{ period = 20, offset = 1, deadline = 9, cost = 4, min_cost = 4 }}\n\
         task.thief = {{ core = 1, period = 20, offset = 4, cost = 1, min_cost = 1, takes = 'q' }}"
    ));
    assert!(entry(&check, "take")["worst_age_ns"].as_i64() >= Some(7), "{check:?}");
    assert_ne!(check.verdict, Verdict::Pass);
}

#[test]
fn jobs_that_only_compute_are_exact_at_their_offsets() {
    let check = analysed(&format!(
        "{EDF}\nqueue.q.capacity = 1\n\
         task.a = {{ period = 20, offset = 0, deadline = 5, cost = 2 }}\n\
         task.b = {{ period = 20, offset = 0, deadline = 5, cost = 3 }}\n\
         task.send = {{ period = 20, offset = 10, cost = 4, sends = 'q' }}\n\
         task.take = {{ takes = 'q', cost = 1 }}"
    ));
    assert_eq!(check.verdict, Verdict::Pass);
    assert_eq!(["a", "b"].map(|name| &entry(&check, name)["worst_response_ns"]), [5, 5]);
}
