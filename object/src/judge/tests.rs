use std::task::Poll;

use evidence::FindingKind;

use super::*;
use crate::record::Tag;
use crate::scenario::Scenario;
use crate::{CallRecord, Fresh, Key, Object, OwnScenario, Role, Value};

/// Stack calls, flags under keys, and a `take` that waits. The judge never runs the object.
fn object() -> Object {
    type Model = (Vec<Value>, [bool; 2]);
    let mut role = Role::<(), Model>::shared(|| (), Model::default());
    role.call("push", Fresh, |(), _| (), |model, value| model.0.push(value));
    role.call("pop", (), |(), ()| None, |model, ()| model.0.pop());
    role.call("try_pop", (), |(), ()| None, |model, ()| model.0.pop())
        .under_contention(|_, ()| [None]);
    role.call("raise", Key, |(), _| (), |model, key| model.1[key as usize] = true);
    role.call("is_raised", Key, |(), _| false, |model, key| model.1[key as usize]);
    role.future(
        "take",
        (),
        async |(), ()| Value::new(0),
        |model, ()| model.0.pop().map_or(Poll::Pending, Poll::Ready),
    );
    role.into()
}

/// A step, when it starts, and when it ends with what.
type Call = (&'static str, u64, Option<(u64, String)>);

fn done(step: &'static str, start: u64, end: u64, result: &str) -> Call {
    (step, start, Some((end, result.to_owned())))
}

fn scenario(object: &Object, threads: &[Vec<Call>]) -> Scenario {
    let add = |own: OwnScenario, calls: &Vec<Call>| own.thread(calls.iter().map(|call| call.0));
    threads.iter().fold(OwnScenario::named(""), add).resolve(object).unwrap()
}

/// The kind of the violation, if any. In a weak record no call happens before another thread's.
fn violation(object: &Object, threads: &[Vec<Call>], is_weak: bool) -> Option<FindingKind> {
    let plan = Plan::new(object, &scenario(object, threads)).unwrap();
    let record = |(id, (_, start, end)): (u32, &Call)| {
        let result =
            end.iter().flat_map(|(_, text)| [Tag::Text as u8].into_iter().chain(text.bytes()));
        CallRecord {
            id,
            start: *start,
            end: end.as_ref().map(|end| end.0),
            result: result.collect(),
        }
    };
    let calls: Vec<CallRecord> = (1..).zip(threads.iter().flatten()).map(record).collect();
    let unordered: &dyn Fn(usize, usize) -> bool = &|_, _| false;
    match Judge::new(&plan)
        .judge(Record { calls: &calls, happens_before: is_weak.then_some(unordered) })
    {
        Ok(()) => None,
        Err(Rejection::Violation(finding)) => Some(finding.kind),
        Err(Rejection::Undecided(reason)) => panic!("{reason}"),
    }
}

const WRONG: Option<FindingKind> = Some(FindingKind::NotLinearizable);

#[test]
fn a_pop_may_miss_a_push_only_if_they_overlap_or_a_load_was_stale() {
    let pop_from = |start| [vec![done("push", 1, 3, "()")], vec![done("pop", start, 5, "None")]];
    assert_eq!(violation(&object(), &pop_from(2), false), None);
    assert_eq!(violation(&object(), &pop_from(4), false), WRONG);
    assert_eq!(violation(&object(), &pop_from(4), true), None);
}

#[test]
fn a_stale_load_excuses_no_value_that_comes_out_twice() {
    let threads = [
        vec![done("push", 1, 2, "()"), done("pop", 3, 4, "Some(1)")],
        vec![done("pop", 3, 4, "Some(1)")],
    ];
    assert_eq!(violation(&object(), &threads, true), WRONG);
}

#[test]
fn threads_may_miss_each_other_s_writes_unless_a_total_order_is_promised() {
    let threads = [
        vec![done("raise 0", 1, 2, "()"), done("is_raised 1", 5, 6, "false")],
        vec![done("raise 1", 3, 4, "()"), done("is_raised 0", 7, 8, "false")],
    ];
    assert_eq!(violation(&object(), &threads, true), None);
    assert_eq!(violation(&object().totally_ordered(), &threads, true), WRONG);
}

#[test]
fn a_thread_never_sees_the_state_go_back() {
    let threads = [
        vec![done("raise 0", 1, 2, "()")],
        vec![done("is_raised 0", 3, 4, "true"), done("is_raised 0", 5, 6, "false")],
    ];
    assert_eq!(violation(&object(), &threads, true), WRONG);
}

#[test]
fn a_spurious_failure_needs_contention() {
    let look_from = |start| {
        [
            vec![done("push", 1, 2, "()"), done("try_pop", 3, 5, "None")],
            vec![done("is_raised 0", start, 7, "false")],
        ]
    };
    assert_eq!(violation(&object(), &look_from(4), false), None);
    assert_eq!(violation(&object(), &look_from(6), false), WRONG);
}

#[test]
fn a_call_may_block_for_ever_only_if_the_final_state_makes_it_wait() {
    let after = |step, result| [vec![("take", 1, None)], vec![done(step, 2, 3, result)]];
    assert_eq!(violation(&object(), &after("pop", "None"), false), None);
    for is_weak in [false, true] {
        assert_eq!(violation(&object(), &after("push", "()"), is_weak), Some(FindingKind::Hang));
    }
}

/// Tries every order of the calls on a plain `Vec`. `value` is a push's own, or 0 for a pop.
fn is_linearizable(calls: &[(Call, u32)], stack: &[u32]) -> bool {
    let end = |call: &Call| call.2.clone().unwrap();
    let can_be_first = |(place, (call, value)): (usize, &(Call, u32))| {
        let (mut stack, mut rest) = (stack.to_vec(), calls.to_vec());
        rest.remove(place);
        stack.extend((*value > 0).then_some(value));
        (*value > 0 || format!("{:?}", stack.pop()) == end(call).1)
            && rest.iter().all(|(other, _)| end(other).0 > call.1)
            && is_linearizable(&rest, &stack)
    };
    calls.is_empty() || calls.iter().enumerate().any(can_be_first)
}

#[test]
fn it_agrees_with_trying_every_order() {
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2_000 {
        let (mut threads, mut calls, mut pushes) = (Vec::new(), Vec::new(), 0);
        for thread in 0..3 {
            let mut times: Vec<u64> = (0..8).map(|time| 3 * time + thread).collect();
            rng.shuffle(&mut times);
            times[..4].sort_unstable();
            for &[start, end] in times[..4].as_chunks().0 {
                let popped = format!("{:?}", Some(rng.u32(..4)).filter(|&value| value > 0));
                let is_push = rng.bool();
                pushes += u32::from(is_push);
                calls.push(match is_push {
                    true => (done("push", start, end, "()"), pushes),
                    false => (done("pop", start, end, &popped), 0),
                });
            }
            threads.push(calls[calls.len() - 2..].iter().map(|call| call.0.clone()).collect());
        }
        let expected = is_linearizable(&calls, &[]);
        assert_eq!(violation(&object(), &threads, false).is_none(), expected, "{threads:?}");
        accepted += u32::from(expected);
    }
    assert!((100..1_900).contains(&accepted), "{accepted} of the histories are linearizable");
}

#[test]
fn racing_batches_are_judged_by_their_results_and_not_in_every_interleaving() {
    let deque = crate::kinds::Deque::fifo(|| ((), ())).push(|(), _| ());
    let object: Object = deque.steal_batch(|()| crate::kinds::Steal::Empty).into();
    let pushes = (0..40).map(|at| done("push", 2 * at, 2 * at + 1, "()")).collect::<Vec<_>>();
    let steal = |values: std::ops::RangeInclusive<u32>| {
        vec![done("steal_batch", 100, 101, &format!("Success({:?})", values.collect::<Vec<_>>()))]
    };
    let judged =
        |second| violation(&object, &[pushes.clone(), steal(second), steal(1..=20)], false);
    assert_eq!(judged(21..=40), None);
    assert_eq!(judged(20..=40), Some(FindingKind::NotLinearizable));
}
