//! Results under an order that lets loads be stale.

use super::tests::{Row, verdict_in};
use super::*;
use crate::ItemId;
use crate::script::Handle::{self, Consumer, Producer};
use crate::script::{Lane, Op, Wait};

const PUSH: Op = Op::Push(Wait::No);
const POP: Op = Op::Pop(Wait::No);

fn on(lane: Lane, handle: Handle, op: Op, outcome: Outcome) -> Row {
    (lane, handle, op, outcome, 0, 0)
}

fn producer(op: Op, outcome: Outcome) -> Row {
    on(Lane::Thread(0), Producer(0), op, outcome)
}

fn consumer(op: Op, outcome: Outcome) -> Row {
    on(Lane::Thread(1), Consumer(0), op, outcome)
}

fn filled() -> Row {
    on(Lane::Before, Producer(0), PUSH, Outcome::Done)
}

fn item(id: u32) -> Outcome {
    Outcome::Item(ItemId(id))
}

fn broken(order: Order<'_>, contract: Contract, rows: &[Row]) -> Option<FindingKind> {
    match verdict_in(order, 2, contract, rows.to_vec()) {
        Ok(()) => None,
        Err(Objection::Violation(violation)) => Some(violation.kind),
        Err(Objection::OutOfBudget) => panic!("out of budget"),
    }
}

#[test]
fn each_thread_may_miss_the_others_call() {
    let rows = [
        filled(),
        producer(PUSH, Outcome::Done),
        producer(PUSH, Outcome::Full),
        consumer(POP, item(1)),
        consumer(POP, Outcome::Empty),
    ];
    assert_eq!(broken(Order::Program, Contract::STRICT, &rows), None);
}

#[test]
fn a_result_may_not_miss_a_call_that_happens_before_it() {
    let rows = [producer(PUSH, Outcome::Done), consumer(POP, Outcome::Empty)];
    let ordered = |one, other| (one, other) == (0, 1);
    assert_eq!(broken(Order::Program, Contract::STRICT, &rows), None);
    assert_eq!(
        broken(Order::HappensBefore(&ordered), Contract::STRICT, &rows),
        Some(FindingKind::FalseEmpty)
    );
}

#[test]
fn a_stale_length_is_one_that_the_queue_could_have_had() {
    let vague = Contract::STRICT.approximate_len();
    let said = |contract, len| {
        let observer = on(Lane::Main, Producer(1), Op::Len, Outcome::Count(len));
        let rows = [producer(PUSH, Outcome::Done), consumer(POP, item(1)), observer];
        broken(Order::Program, contract, &rows)
    };
    for contract in [Contract::STRICT, vague] {
        assert_eq!([said(contract, 0), said(contract, 1)], [None, None]);
        assert_eq!(said(contract, 2), Some(FindingKind::WrongLen));
        assert_eq!(said(contract, usize::MAX), Some(FindingKind::WrongLen));
    }
}

#[test]
fn a_thread_sees_its_own_calls() {
    let rows = [
        filled(),
        producer(PUSH, Outcome::Done),
        consumer(POP, item(1)),
        consumer(Op::Len, Outcome::Count(2)),
    ];
    assert_eq!(broken(Order::Program, Contract::STRICT, &rows), Some(FindingKind::WrongLen));
}

#[test]
fn pushes_that_are_ordered_come_out_in_that_order() {
    let drain = |id| on(Lane::After, Consumer(0), POP, item(id));
    let rival = on(Lane::Thread(1), Producer(1), PUSH, Outcome::Done);
    let rows = [producer(PUSH, Outcome::Done), rival, drain(2), drain(1)];
    let under = |pair: (usize, usize)| {
        broken(Order::HappensBefore(&|one, other| (one, other) == pair), Contract::STRICT, &rows)
    };
    assert_eq!(under((1, 0)), None);
    assert_eq!(under((0, 1)), Some(FindingKind::Reordered));
}

#[test]
fn one_call_beside_a_long_lane_is_within_the_budget() {
    let mut rows = vec![on(Lane::Thread(0), Producer(1), PUSH, Outcome::Done)];
    for id in 2..300 {
        rows.extend([
            on(Lane::Thread(1), Producer(0), PUSH, Outcome::Done),
            consumer(POP, item(id)),
        ]);
    }
    rows.push(on(Lane::After, Consumer(0), POP, item(1)));
    assert_eq!(broken(Order::Program, Contract::STRICT, &rows), None);
}
