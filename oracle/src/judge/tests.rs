use super::*;
use crate::ItemId;
use crate::script::Handle::{self, Consumer, Producer};
use crate::script::{Lane, Op, Wait};

const P: Handle = Producer(0);
const C: Handle = Consumer(0);
const TRY_PUSH: Op = Op::Push(Wait::No);
const TRY_POP: Op = Op::Pop(Wait::No);
const STRICT: Contract = Contract::STRICT;

fn item(id: u32) -> Outcome {
    Outcome::Item(ItemId(id))
}

/// A call as (lane, handle, op, outcome, start, end).
pub(super) type Row = (Lane, Handle, Op, Outcome, u64, u64);

fn verdict(capacity: usize, contract: Contract, rows: Vec<Row>) -> Result<(), Violation> {
    verdict_in(Order::Stamps, capacity, contract, rows).map_err(|objection| match objection {
        Objection::Violation(violation) => violation,
        Objection::OutOfBudget => panic!("out of budget"),
    })
}

/// Judges calls that are given lane after lane.
pub(super) fn verdict_in(
    order: Order<'_>,
    capacity: usize,
    contract: Contract,
    rows: Vec<Row>,
) -> Result<(), Objection> {
    let mut next = 1;
    let mut script = Script::new(capacity);
    let mut calls = Vec::new();
    for (lane, handle, op, outcome, start, end) in rows {
        script.after.push(handle.does(op));
        calls.push(Call { lane, handle, op, variant: 0, item: ItemId(next), outcome, start, end });
        next += op.items();
    }
    judge(&script.with_needed_handles(), &contract, &calls, order, Audit::default())
}

/// The rule that these calls, made one after another, break.
fn broken(
    capacity: usize,
    contract: Contract,
    rows: &[(Handle, Op, Outcome)],
) -> Option<FindingKind> {
    let timed = rows.iter().cloned().zip((0..).step_by(2));
    let rows =
        timed.map(|((handle, op, outcome), at)| (Lane::Before, handle, op, outcome, at, at + 1));
    verdict(capacity, contract, rows.collect()).err().map(|violation| violation.kind)
}

#[test]
fn each_sequential_fault_gets_its_name() {
    let push = (P, TRY_PUSH, Outcome::Done);
    let pop = |outcome| (C, TRY_POP, outcome);
    let cases = [
        (vec![push.clone(), pop(item(1)), pop(Outcome::Empty)], None),
        (vec![push.clone(), pop(Outcome::Empty)], Some(FindingKind::FalseEmpty)),
        (vec![push.clone(), (P, TRY_PUSH, Outcome::Full)], Some(FindingKind::FalseFull)),
        (vec![push.clone(), push.clone(), push.clone()], Some(FindingKind::OverCapacity)),
        (vec![push.clone(), push.clone(), pop(item(2))], Some(FindingKind::Reordered)),
        (vec![push.clone(), pop(item(1)), pop(item(1))], Some(FindingKind::Duplicated)),
        (vec![push.clone(), pop(item(0))], Some(FindingKind::NeverPushed)),
        (vec![push.clone(), pop(Outcome::Item(ItemId::TORN))], Some(FindingKind::Torn)),
        (vec![push.clone(), (C, Op::Len, Outcome::Count(0))], Some(FindingKind::WrongLen)),
        (vec![(P, Op::Close, Outcome::Done), push.clone()], Some(FindingKind::CloseIgnored)),
        (
            vec![push.clone(), (P, Op::Close, Outcome::Done), pop(Outcome::Closed)],
            Some(FindingKind::FalseClosed),
        ),
        (
            vec![push.clone(), (C, Op::PopBatch(1), Outcome::Items([].into()))],
            Some(FindingKind::FalseEmpty),
        ),
    ];
    for (calls, expected) in cases {
        assert_eq!(broken(2, STRICT, &calls), expected, "{calls:?}");
    }
}

#[test]
fn an_empty_result_is_right_only_while_the_push_overlaps_it() {
    let run = |push_end| {
        verdict(
            1,
            STRICT,
            vec![
                (Lane::Thread(0), P, TRY_PUSH, Outcome::Done, 0, push_end),
                (Lane::Thread(1), C, TRY_POP, Outcome::Empty, 2, 3),
            ],
        )
    };
    assert_eq!(run(2), Ok(()));
    assert_eq!(run(1).unwrap_err().calls, [1]);
}

#[test]
fn a_failure_names_the_contract_that_allows_it() {
    let rows = vec![
        (Lane::Thread(0), P, TRY_PUSH, Outcome::Done, 0, 9),
        (Lane::Thread(1), Producer(1), TRY_PUSH, Outcome::Done, 1, 2),
        (Lane::Thread(2), C, TRY_POP, Outcome::Empty, 3, 4),
    ];
    let violation = verdict(2, STRICT, rows.clone()).unwrap_err();
    assert_eq!(violation.allowed_by, [Allowance::SpuriousEmpty]);
    assert_eq!(verdict(2, STRICT.spurious_empty(), rows), Ok(()));
    let alone = [(P, TRY_PUSH, Outcome::Done), (C, TRY_POP, Outcome::Empty)];
    assert_eq!(broken(2, STRICT.spurious_empty(), &alone), Some(FindingKind::FalseEmpty));
}

#[test]
fn a_rendezvous_needs_the_two_calls_to_overlap() {
    let run = |pop_start| {
        verdict(
            0,
            STRICT.rendezvous_at_zero(),
            vec![
                (Lane::Thread(0), P, Op::Push(Wait::Block), Outcome::Done, 0, 2),
                (Lane::Thread(1), C, TRY_POP, item(1), pop_start, 4),
            ],
        )
    };
    assert_eq!(run(1), Ok(()));
    assert_eq!(run(3).unwrap_err().kind, FindingKind::OverCapacity);
}

#[test]
fn a_future_may_sleep_only_while_it_cannot_go_on() {
    let waits = [(C, Op::StartPop, Outcome::Done), (C, Op::Poll, Outcome::Pending)];
    let sleeps = [(C, Op::Settle, Outcome::Asleep), (C, Op::Release, Outcome::Done)];
    assert_eq!(broken(1, STRICT, &[waits.clone(), sleeps.clone()].concat()), None);
    let fed = [&waits[..], &[(P, TRY_PUSH, Outcome::Done)], &sleeps].concat();
    assert_eq!(broken(1, STRICT, &fed), Some(FindingKind::LostWakeUp));
    assert_eq!(broken(1, STRICT.cancel_may_lose(), &fed), Some(FindingKind::LostWakeUp));
}

#[test]
fn a_cancelled_pop_loses_an_item_only_where_the_contract_says_so() {
    let calls = [
        (C, Op::StartPop, Outcome::Done),
        (C, Op::Poll, Outcome::Pending),
        (P, TRY_PUSH, Outcome::Done),
        (C, Op::Release, Outcome::Done),
        (C, TRY_POP, Outcome::Empty),
    ];
    assert_eq!(broken(1, STRICT, &calls), Some(FindingKind::FalseEmpty));
    assert_eq!(broken(1, STRICT.cancel_may_lose(), &calls), None);
}

#[test]
fn a_wake_up_that_is_lost_on_a_cancelled_push_is_not_blamed_on_a_later_call() {
    let calls = [
        (P, TRY_PUSH, Outcome::Done),
        (P, Op::StartPush, Outcome::Done),
        (P, Op::Poll, Outcome::Pending),
        (Producer(1), Op::StartPush, Outcome::Done),
        (Producer(1), Op::Poll, Outcome::Pending),
        (C, TRY_POP, item(1)),
        (P, Op::Release, Outcome::Done),
        (Producer(1), Op::Settle, Outcome::Asleep),
        (C, TRY_POP, Outcome::Empty),
        (Producer(1), Op::Release, Outcome::Done),
    ];
    assert_eq!(broken(1, STRICT, &calls), Some(FindingKind::LostWakeUp));
}

#[test]
fn a_waiting_pop_adds_no_room() {
    let calls = [
        (C, Op::StartPop, Outcome::Done),
        (C, Op::Poll, Outcome::Pending),
        (P, TRY_PUSH, Outcome::Done),
        (C, Op::Release, Outcome::Done),
        (C, TRY_POP, item(1)),
    ];
    assert_eq!(broken(0, STRICT.rendezvous_at_zero(), &calls), Some(FindingKind::OverCapacity));
}

#[test]
fn a_second_producer_adds_room_only_by_contract() {
    let run = |contract, outcomes: [Outcome; 3]| {
        let handles = [P, Producer(1), P];
        let calls: Vec<_> =
            handles.into_iter().zip(outcomes).map(|(p, it)| (p, TRY_PUSH, it)).collect();
        broken(1, contract, &calls)
    };
    let (roomy, over) = (STRICT.room_per_producer(1), Some(FindingKind::OverCapacity));
    assert_eq!(run(STRICT, [Outcome::Done, Outcome::Done, Outcome::Full]), over);
    assert_eq!(run(roomy, [Outcome::Done, Outcome::Done, Outcome::Full]), None);
    assert_eq!(run(roomy, [Outcome::Done, Outcome::Full, Outcome::Full]), None);
    assert_eq!(run(roomy, [Outcome::Done, Outcome::Done, Outcome::Done]), over);
}

#[test]
fn a_future_that_pops_many_takes_each_in_order() {
    let push = (P, TRY_PUSH, Outcome::Done);
    let run = |items: [u32; 2]| {
        let start = (C, Op::StartPopInto { most: 2, kept: 0 }, Outcome::Done);
        let ready = (C, Op::Poll, Outcome::Items(items.map(ItemId).into()));
        let pending = (C, Op::Poll, Outcome::Pending);
        let rest = (C, TRY_POP, Outcome::Empty);
        broken(2, STRICT, &[start, pending, push.clone(), push.clone(), ready, rest])
    };
    assert_eq!(run([1, 2]), None);
    assert_eq!(run([2, 1]), Some(FindingKind::Reordered));
}

#[test]
fn a_search_with_too_many_orders_is_given_up() {
    // Each cancelled push may or may not have queued its item, and nothing says which.
    let cancelled = [
        (Op::StartPush, Outcome::Done),
        (Op::Poll, Outcome::Pending),
        (Op::Release, Outcome::Done),
    ];
    let then_len = |len| {
        let calls = cancelled.iter().cloned().cycle().take(3 * 64);
        let calls = calls.chain([(Op::Len, Outcome::Count(len))]).zip((0..).step_by(2));
        let rows = calls.map(|((op, outcome), at)| (Lane::Before, P, op, outcome, at, at + 1));
        verdict_in(Order::Stamps, 64, STRICT, rows.collect())
    };
    assert_eq!(then_len(0), Ok(()));
    assert_eq!(then_len(65), Err(Objection::OutOfBudget));
}

#[test]
fn a_slot_can_be_skipped_only_once_it_has_been_busy() {
    let (push, full) = ((P, TRY_PUSH, Outcome::Done), (P, TRY_PUSH, Outcome::Full));
    let held =
        [push.clone(), (C, Op::Hold, item(1)), (C, Op::Release, Outcome::Done), full.clone()];
    assert_eq!(broken(2, STRICT.spurious_full(), &held), Some(FindingKind::FalseFull));
    assert_eq!(broken(2, STRICT.skips_busy_slots(), &held), None);
    assert_eq!(broken(2, STRICT.skips_busy_slots(), &[push, full]), Some(FindingKind::FalseFull));
}

#[test]
fn a_racing_batch_may_measure_its_room_before_it_moves() {
    let run = |capacity| {
        let batch = Op::PushBatch { items: 2, spare: 0 };
        let calls = vec![
            (Lane::Before, P, TRY_PUSH, Outcome::Done, 0, 1),
            (Lane::Thread(0), P, batch, Outcome::Count(1), 2, 9),
            (Lane::Thread(1), C, TRY_POP, item(1), 3, 4),
            (Lane::Thread(1), C, TRY_POP, Outcome::Empty, 5, 6),
        ];
        verdict(capacity, STRICT, calls).err().map(|violation| violation.kind)
    };
    assert_eq!(run(2), None);
    assert_eq!(run(4), Some(FindingKind::FalseFull));
}
