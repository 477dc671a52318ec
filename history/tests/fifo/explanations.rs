//! Each fault gets its name and the calls that show it.

use evidence::Finding;
use history::Op::{Close, Empty, Evicted, Full, Pending, PopClosed, Popped, PushClosed, Pushed};
use history::{Budget, Call, History, Judgement, Op, Relaxation, Request, judge};
use queue::Overflow;

/// Calls with these windows, each on a thread of its own.
fn overlapping(calls: &[(Op, u64, u64)]) -> Vec<Call> {
    (0..).zip(calls).map(|(thread, &(op, start, end))| Call { thread, op, start, end }).collect()
}

fn in_turn(ops: &[Op]) -> Vec<Call> {
    overlapping(&(0..).zip(ops).map(|(at, &op)| (op, 2 * at, 2 * at + 1)).collect::<Vec<_>>())
}

fn violation(capacity: usize, overflow: Overflow, calls: Vec<Call>) -> Option<Finding> {
    let history = History::new(Some(capacity), overflow, calls).unwrap();
    match judge(&history, Relaxation::STRICT, Budget::default()) {
        Judgement::Linearizable => None,
        Judgement::Violation(finding) => Some(*finding),
        Judgement::Inconclusive(reason) => panic!("{reason}"),
    }
}

/// The lines on a finding's timeline, with those that are marked negated.
fn lines(finding: &Finding) -> Vec<i64> {
    let spans = finding.timeline.as_ref().unwrap().spans.iter();
    let line = |detail: &str| detail.split([' ', ';']).nth(1).unwrap().parse::<i64>().unwrap();
    spans
        .map(|span| line(span.detail.as_ref().unwrap()) * if span.marked { -1 } else { 1 })
        .collect()
}

#[test]
fn each_rule_names_its_fault_and_marks_its_call() {
    let cases: [(&str, &[Op], &[i64]); 14] = [
        ("never-pushed", &[Pushed(1), Popped(2)], &[-3]),
        ("never-pushed", &[Pushed(1), Pushed(2), Full(3), Popped(3)], &[4, -5]),
        ("never-pushed", &[Popped(1), Pushed(1)], &[-2, 3]),
        ("duplicated", &[Empty, Pushed(1), Popped(1), Popped(1)], &[3, 4, -5]),
        ("reordered", &[Pushed(1), Pushed(2), Popped(2), Popped(1)], &[2, 3, -4, 5]),
        ("lost", &[Pushed(1), Pushed(2), Popped(2)], &[2, 3, -4]),
        ("lost", &[Pushed(1), Close, PopClosed], &[2, -4]),
        ("false-empty", &[Pushed(1), Empty, Popped(1)], &[2, -3, 4]),
        ("false-full", &[Pushed(1), Pushed(2), Popped(1), Full(3)], &[3, 4, -5]),
        ("over-capacity", &[Pushed(1), Pushed(2), Pushed(3), Popped(1)], &[2, 3, -4, 5]),
        ("false-closed", &[PushClosed(1), Close], &[-2, 3]),
        ("after-close", &[Close, Pushed(1)], &[2, -3]),
        ("after-close", &[Close, Empty], &[2, -3]),
        ("wrong-policy", &[Pushed(1), Pushed(2), Evicted { pushed: 3, evicted: 1 }], &[-4]),
    ];
    for (kind, ops, shown) in cases {
        let finding = violation(2, Overflow::Wait, in_turn(ops)).unwrap();
        assert_eq!((finding.kind.name(), &*lines(&finding)), (kind, shown), "{}", finding.message);
        let marked = -shown.iter().min().unwrap();
        assert!(finding.message.contains(&format!("(line {marked})")), "{}", finding.message);
    }
}

#[test]
fn the_latest_policy_must_evict_the_oldest_and_only_when_full() {
    let evict = |evicted| Evicted { pushed: 9, evicted };
    let kind = |ops: &[Op]| {
        violation(2, Overflow::Latest, in_turn(ops)).map(|found| found.kind.to_string())
    };
    assert_eq!(kind(&[Pushed(1), Pushed(2), evict(1), Popped(2), Popped(9)]), None);
    assert_eq!(kind(&[Pushed(1), Pushed(2), evict(2), Popped(1)]).unwrap(), "reordered");
    assert_eq!(kind(&[Pushed(1), evict(1)]).unwrap(), "false-full");
    assert_eq!(kind(&[Pushed(1), Pushed(2), Full(3)]).unwrap(), "wrong-policy");
}

#[test]
fn a_pending_pop_excuses_one_missing_value_and_no_more() {
    let pop = Pending(Request::Pop);
    assert_eq!(violation(4, Overflow::Wait, in_turn(&[pop, Pushed(1), Empty])), None);
    let two = violation(4, Overflow::Wait, in_turn(&[pop, Pushed(1), Pushed(2), Empty])).unwrap();
    assert_eq!(lines(&two), [2, 3, 4, -5]);
}

#[test]
fn equal_times_overlap_across_threads_but_not_within_one() {
    let mut calls = overlapping(&[(Pushed(1), 0, 5), (Empty, 5, 6)]);
    assert_eq!(violation(1, Overflow::Wait, calls.clone()), None);
    calls[1].thread = calls[0].thread;
    assert_eq!(lines(&violation(1, Overflow::Wait, calls).unwrap()), [2, -3]);
}

#[test]
fn a_relaxation_excuses_only_its_own_result() {
    let passes = |ops: &[Op], spurious_full, spurious_empty| {
        let history = History::new(Some(2), Overflow::Wait, in_turn(ops)).unwrap();
        let relaxation = Relaxation { spurious_full, spurious_empty };
        judge(&history, relaxation, Budget::default()) == Judgement::Linearizable
    };
    assert!(passes(&[Full(1)], true, false) && !passes(&[Full(1)], false, true));
    assert!(passes(&[Pushed(1), Empty], false, true) && !passes(&[Pushed(1), Empty], true, false));
    assert!(!passes(&[Pushed(1), Close, PopClosed], true, true));
}

#[test]
fn a_search_out_of_budget_is_inconclusive() {
    let distinct = in_turn(&[Pushed(1), Pushed(2), Popped(1)]);
    let repeated = overlapping(&[(Pushed(1), 0, 1), (Pushed(1), 0, 1), (Popped(1), 2, 3)]);
    for (calls, cause) in [(distinct, "out of budget near line"), (repeated, "repeats a value")] {
        let history = History::new(None, Overflow::Wait, calls).unwrap();
        let judgement = judge(&history, Relaxation::STRICT, Budget { steps: 1, steps_per_call: 0 });
        assert!(
            matches!(&judgement, Judgement::Inconclusive(why) if why.contains(cause)),
            "{judgement:?}"
        );
    }
}
