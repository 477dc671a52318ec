//! The checker gives the reference's verdict on random histories and their mutants.

use std::collections::BTreeMap;

use fastrand::Rng;
use history::{Budget, Call, History, Judgement, Op, Relaxation, Request, judge};
use queue::Overflow;

use crate::simulation::Simulation;
use crate::{reference, scale};

/// How often each verdict was agreed on.
#[derive(Debug, Default)]
struct Tally(BTreeMap<String, u64>);

impl Tally {
    /// Whether the history is linearizable, if the reference can tell.
    fn compare(&mut self, history: &History, relaxation: Relaxation) -> Option<bool> {
        let expected = reference::linearizable(history, relaxation)?;
        let judgement = std::panic::catch_unwind(|| judge(history, relaxation, Budget::default()));
        let verdict = match &judgement {
            Ok(Judgement::Linearizable) if expected => "linearizable",
            Ok(Judgement::Violation(finding)) if !expected => finding.kind.name(),
            _ => {
                let mut file = Vec::new();
                history.write(&mut file).unwrap();
                let file = String::from_utf8(file).unwrap();
                panic!("{relaxation:?}: linearizable is {expected}, but got {judgement:?}\n{file}");
            }
        };
        *self.0.entry(verdict.to_owned()).or_default() += 1;
        Some(expected)
    }

    fn assert_reached(&self, verdicts: &[&str]) {
        println!("{} histories: {:?}", self.0.values().sum::<u64>(), self.0);
        for verdict in verdicts {
            assert!(self.0.get(*verdict).is_some_and(|&count| count >= 10), "{verdict}: {self:?}");
        }
    }
}

fn random_simulation(rng: &mut Rng, calls: usize) -> Simulation {
    let capacity = (rng.u8(..8) > 0).then(|| rng.usize(1..=2 + calls / 12));
    let mut simulation = Simulation::new(calls, rng.usize(2..=5), capacity);
    simulation.pushes = [0.4, 0.5, 0.6, 0.7][rng.usize(..4)];
    let mut one_in = |odds: u8| rng.u8(..odds) == 0;
    if one_in(4) {
        simulation.overflow = Overflow::Latest;
    }
    if one_in(5) {
        simulation.closes = 1.5 / calls as f64;
    }
    if one_in(3) {
        simulation.crashes = 1.0 / calls as f64;
    }
    if one_in(2) {
        simulation.naps = (0.03, 60);
    }
    if one_in(3) {
        simulation.clock = if one_in(3) { 12 } else { 4 };
    }
    if one_in(8) {
        simulation.values = if one_in(2) { 3 } else { 11 };
    }
    simulation
}

/// Narrows one call, which can only make a history harder to explain.
fn narrow(calls: &mut [Call], rng: &mut Rng) {
    let call = &mut calls[rng.usize(..calls.len())];
    if call.op.is_pending() {
        return;
    }
    let time = rng.u64(call.start..=call.end);
    match rng.u8(..3) {
        0 => call.start = time,
        1 => call.end = time,
        _ => (call.start, call.end) = (time, time),
    }
}

/// Changes one result, or removes a call.
fn corrupt(calls: &mut Vec<Call>, rng: &mut Rng) {
    let at = rng.usize(..calls.len());
    let near = (at + rng.usize(1..6)) % calls.len();
    let other_value = (near as u64).saturating_sub(rng.u64(..8));
    calls[at].op = match (calls[at].op, calls[near].op, rng.u8(..4)) {
        (_, _, 0) if calls.len() > 1 => {
            calls.remove(at);
            return;
        }
        (Op::Popped(first), Op::Popped(second), _) => {
            calls[near].op = Op::Popped(first);
            Op::Popped(second)
        }
        (Op::Pushed(value), _, 1) => Op::PushClosed(value),
        (Op::Pushed(pushed), _, 2) => Op::Evicted { pushed, evicted: other_value },
        (Op::Pushed(value), ..) => Op::Full(value),
        (Op::Full(value) | Op::PushClosed(value) | Op::Evicted { pushed: value, .. }, ..) => {
            Op::Pushed(value)
        }
        (Op::Empty, _, 1) => Op::PopClosed,
        (Op::Empty, _, 2) => Op::Popped(other_value),
        (Op::Empty, ..) => Op::Full(0),
        (Op::Popped(_) | Op::PopClosed | Op::Close, ..) => Op::Empty,
        (Op::Pending(Request::Pop), ..) => Op::Pending(Request::Push(1000 + at as u64)),
        (Op::Pending(_), ..) => Op::Pending(Request::Pop),
    };
}

#[test]
fn short_histories_with_wrong_results_get_the_reference_verdict() {
    let mut tally = Tally::default();
    for seed in 0..10_000 * scale() {
        let rng = &mut Rng::with_seed(seed);
        let length = rng.usize(1..=20);
        let mut simulation = random_simulation(rng, length);
        let mut calls = simulation.run(rng);
        (0..rng.u8(..3)).for_each(|_| corrupt(&mut calls, rng));
        (0..rng.u8(..6)).for_each(|_| narrow(&mut calls, rng));
        if rng.u8(..8) == 0 {
            simulation.capacity = Some(rng.usize(1..=4));
        }
        let relaxation =
            Relaxation { spurious_full: rng.u8(..6) == 0, spurious_empty: rng.u8(..6) == 0 };
        tally.compare(&simulation.history(calls), relaxation);
    }
    tally.assert_reached(&[
        "linearizable",
        "never-pushed",
        "duplicated",
        "reordered",
        "lost",
        "false-empty",
        "false-full",
        "over-capacity",
        "false-closed",
        "after-close",
        "wrong-policy",
        "not-linearizable",
    ]);
}

/// Keeps each narrowing that leaves some order, so that ever fewer are left: the cases on which a
/// search that prunes too much goes wrong.
fn walk_the_edge(seeds: u64, lengths: std::ops::RangeInclusive<usize>) {
    let mut tally = Tally::default();
    for seed in 0..seeds * scale() {
        let rng = &mut Rng::with_seed(seed);
        let length = rng.usize(lengths.clone());
        let simulation = random_simulation(rng, length);
        let mut calls = simulation.run(rng);
        for _ in 0..60 {
            let mut narrower = calls.clone();
            (0..=length / 30).for_each(|_| narrow(&mut narrower, rng));
            match tally.compare(&simulation.history(narrower.clone()), Relaxation::STRICT) {
                Some(true) => calls = narrower,
                Some(false) => {}
                None => break,
            }
        }
    }
    tally.assert_reached(&["linearizable", "not-linearizable"]);
}

#[test]
fn short_histories_at_the_edge_get_the_reference_verdict() {
    walk_the_edge(200, 8..=30);
}

#[test]
fn longer_histories_at_the_edge_get_the_reference_verdict() {
    walk_the_edge(15, 50..=100);
}
