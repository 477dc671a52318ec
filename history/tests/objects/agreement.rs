//! Every method gives the verdict of a search with no pruning, on random histories and mutants.

use fastrand::Rng;
use history::object::Object;
use history::{Budget, Judgement, spec};
use rustc_hash::FxHashSet;

use crate::scale;
use crate::simulation::{Ask, Call, Plain, Simulation};

/// The definition of linearizability, unless it takes too many states to tell. Each thread's calls
/// must be in its order.
pub(crate) fn reference(object: Object, calls: &[Call]) -> Option<bool> {
    let precedes = |a: usize, b: usize| {
        calls[a].returned.as_ref().is_some_and(|&(_, end)| {
            end < calls[b].start || (a < b && calls[a].thread == calls[b].thread)
        })
    };
    let mask = |has: &dyn Fn(usize) -> bool| {
        (0..calls.len()).map(|at| u64::from(has(at)) << at).sum::<u64>()
    };
    let before: Vec<u64> = (0..calls.len()).map(|b| mask(&|a| precedes(a, b))).collect();
    let returned = mask(&|at| calls[at].returned.is_some());
    let (mut seen, mut states) = (FxHashSet::default(), vec![(0, Plain::new(object))]);
    while let Some((done, object)) = states.pop() {
        if returned & !done == 0 {
            return Some(true);
        }
        for at in (0..calls.len()).filter(|at| done >> at & 1 == 0 && before[*at] & !done == 0) {
            let mut next = (done | 1 << at, object.clone());
            let result = next.1.call(calls[at].call);
            if calls[at].returned.as_ref().is_none_or(|(got, _)| *got == result)
                && seen.insert(next.clone())
            {
                states.push(next);
            }
        }
        if seen.len() > 20_000 {
            return None;
        }
    }
    Some(false)
}

/// Narrows one call, or gives it the result of a similar one.
pub(crate) fn mutate(calls: &mut [Call], rng: &mut Rng) {
    let (at, other) = (rng.usize(..calls.len()), rng.usize(..calls.len()));
    let is_similar = match (calls[at].call.1, calls[other].call.1) {
        (Ask::Pop | Ask::Peek, Ask::Pop | Ask::Peek) => true,
        (own, other) => std::mem::discriminant(&own) == std::mem::discriminant(&other),
    };
    match calls.get_disjoint_mut([at, other]) {
        Ok([Call { returned: Some((own, _)), .. }, Call { returned: Some((other, _)), .. }])
            if is_similar && own != other && rng.bool() =>
        {
            std::mem::swap(own, other);
        }
        _ => {
            let Call { start, returned: Some((_, end)), .. } = &mut calls[at] else { return };
            let time = rng.u64(*start..=*end);
            *(if rng.bool() { start } else { end }) = time;
        }
    }
}

/// Keeps each mutation that leaves some order, so that ever fewer are left: the cases on which a
/// method that prunes too much goes wrong. `judge` gets each history with the right answer.
fn walk(
    seeds: u64,
    choose: impl Fn(&mut Rng) -> Simulation,
    judge: impl Fn(&Simulation, &[Call], bool) -> Judgement,
) {
    let mut verdicts = [0; 2];
    for seed in 0..seeds * scale() {
        let rng = &mut Rng::with_seed(seed);
        let simulation = choose(rng);
        let mut calls = simulation.run(rng);
        for _ in 0..25 {
            let mut mutant = calls.clone();
            (0..rng.u8(1..4)).for_each(|_| mutate(&mut mutant, rng));
            let Some(expected) = reference(simulation.object, &mutant) else { break };
            let judge = std::panic::AssertUnwindSafe(|| judge(&simulation, &mutant, expected));
            match std::panic::catch_unwind(judge) {
                Ok(Judgement::Linearizable) if expected => calls = mutant,
                Ok(Judgement::Violation(_)) if !expected => {}
                got => {
                    let calls: String = mutant.iter().map(|call| format!("{call:?}\n")).collect();
                    panic!(
                        "seed {seed}, {simulation:?}: {expected} is right, got {got:?}\n{calls}"
                    );
                }
            }
            verdicts[usize::from(expected)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count >= seeds), "{verdicts:?}");
}

fn any_simulation(rng: &mut Rng, object: Object) -> Simulation {
    let mut simulation = Simulation::new(object, rng.usize(2..=22), rng.usize(2..=5));
    let mut one_in = |odds: u8| rng.u8(..odds) == 0;
    simulation.keys = if one_in(3) { 2 } else { 1 };
    simulation.values = one_in(2).then(|| if one_in(2) { 3 } else { 8 });
    simulation.extras = if one_in(2) { 0.3 } else { 0.0 };
    simulation.crashes = if one_in(2) { 0.08 } else { 0.0 };
    simulation.clock = if one_in(4) { 5 } else { 1 };
    simulation
}

#[test]
fn every_built_in_object_gets_the_reference_verdict() {
    for object in Object::ALL {
        let judge = |simulation: &Simulation, calls: &[Call], _| {
            simulation.history(calls).judge(Budget::default())
        };
        walk(250, |rng| any_simulation(rng, object), judge);
    }
}

/// With no budget there is no general search to fall back on.
#[test]
fn the_log_linear_methods_give_the_reference_verdict_by_themselves() {
    const NONE: Budget = Budget { steps: 0, steps_per_call: 0 };
    for object in [Object::Stack, Object::PriorityQueue, Object::Queue, Object::Set] {
        let choose = |rng: &mut Rng| Simulation {
            values: (object == Object::Set).then_some(2),
            extras: if object == Object::Set || rng.bool() { 0.0 } else { 0.35 },
            ..Simulation::new(object, rng.usize(4..=30), rng.usize(2..=6))
        };
        walk(250, choose, |simulation, calls, expected| {
            // A queue with no peek, and a set's explanation, are left to searches.
            let has_peek = calls.iter().any(|call| call.call.1 == Ask::Peek);
            let searches =
                (object == Object::Queue && !has_peek) || (object == Object::Set && !expected);
            simulation.history(calls).judge(if searches { Budget::default() } else { NONE })
        });
    }
}

#[test]
fn a_specification_gets_the_reference_verdict_whole_and_by_key() {
    let choose = |rng: &mut Rng| {
        let object = Object::ALL[rng.usize(..Object::ALL.len())];
        any_simulation(rng, object)
    };
    walk(150, choose, |simulation, calls, _| {
        spec::judge(&Plain::new(simulation.object), calls, Budget::default())
    });
    walk(150, choose, |simulation, calls, _| {
        spec::judge_by_key(&Plain::new(simulation.object), calls, |call| call.0, Budget::default())
    });
}

/// Pops of one thread with the same times, and then an empty one, are what a drain is read as.
#[test]
fn drains_keep_their_order() {
    let choose =
        |rng: &mut Rng| Simulation::new(Object::Queue, rng.usize(6..=24), rng.usize(2..=4));
    walk(150, choose, |simulation, calls, expected| {
        let mut drained = calls.to_vec();
        let is_pop = |call: &Call| call.call.1 == Ask::Pop;
        for thread in 0..simulation.threads as u64 {
            let mut own: Vec<&mut Call> =
                drained.iter_mut().filter(|call| call.thread == thread).collect();
            for run in own.chunk_by_mut(|a, b| is_pop(a) && is_pop(b)) {
                let (start, end) = (run[0].start, run[run.len() - 1].returned.as_ref().unwrap().1);
                for call in run {
                    (call.start, call.returned.as_mut().unwrap().1) = (start, end);
                }
            }
        }
        if let Some(expected) = reference(Object::Queue, &drained) {
            let judgement = simulation.history(&drained).judge(Budget::default());
            assert_eq!(judgement == Judgement::Linearizable, expected, "{judgement:?}");
            assert!(!matches!(judgement, Judgement::Inconclusive(_)));
        }
        let judgement = simulation.history(calls).judge(Budget::default());
        assert_eq!(judgement == Judgement::Linearizable, expected);
        judgement
    });
}
