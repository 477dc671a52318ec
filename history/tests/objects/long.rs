//! Long histories are decided, and their violations are shown by a few calls.

use fastrand::Rng;
use history::object::Object;
use history::{Budget, Judgement, spec};

use crate::simulation::{Ask, Call, Plain, Simulation};

/// Swaps the results of two calls of one kind, far apart and late in the history.
fn corrupt(calls: &mut [Call], ask: Ask) {
    let has_result = |call: &&mut Call| {
        call.call == (0, ask)
            && call.returned.as_ref().is_some_and(|(result, _)| !result.is_empty())
    };
    let mut results = calls.iter_mut().rev().filter(has_result).step_by(40).skip(1);
    let [late, early] = [(); 2].map(|()| &mut results.next().unwrap().returned.as_mut().unwrap().0);
    assert_ne!(late, early);
    std::mem::swap(late, early);
}

fn assert_decided(simulation: Simulation, wrong: Option<Ask>) {
    let mut calls = simulation.run(&mut Rng::with_seed(1));
    let judge = |calls: &[Call]| simulation.history(calls).judge(Budget::default());
    assert_eq!(judge(&calls), Judgement::Linearizable, "{simulation:?}");
    let Some(ask) = wrong else { return };
    corrupt(&mut calls, ask);
    match judge(&calls) {
        Judgement::Violation(finding) => {
            assert!(
                !finding.message.contains("whole history"),
                "{simulation:?}: {}",
                finding.message
            );
            assert!(finding.timeline.unwrap().spans.iter().any(|span| span.marked));
        }
        other => panic!("{simulation:?}: {other:?}"),
    }
}

#[test]
fn stacks_and_queues_with_peeks_and_many_threads_are_decided() {
    for object in [Object::Stack, Object::PriorityQueue, Object::Queue] {
        assert_decided(
            Simulation { extras: 0.2, ..Simulation::new(object, 30_000, 32) },
            Some(Ask::Pop),
        );
    }
}

#[test]
fn pops_that_never_returned_are_given_the_values_that_they_took() {
    for object in [Object::Stack, Object::PriorityQueue, Object::Queue] {
        let simulation =
            Simulation { extras: 0.1, crashes: 0.003, ..Simulation::new(object, 5000, 4) };
        assert_decided(simulation, Some(Ask::Pop));
    }
}

#[test]
fn a_priority_queue_and_a_set_may_repeat_their_values() {
    for object in [Object::PriorityQueue, Object::Set] {
        assert_decided(Simulation { values: Some(10), ..Simulation::new(object, 20_000, 6) }, None);
    }
}

#[test]
fn a_set_that_is_read_whole_is_decided() {
    let simulation =
        Simulation { extras: 0.2, crashes: 0.002, ..Simulation::new(Object::Set, 2000, 5) };
    assert_decided(simulation, Some(Ask::Read));
}

#[test]
fn registers_and_stores_with_many_clients_and_timeouts_are_decided() {
    for object in [Object::Register, Object::KeyValue] {
        assert_decided(Simulation::new(object, 10_000, 20), Some(Ask::Read));
        let simulation =
            Simulation { keys: 10, crashes: 0.005, ..Simulation::new(object, 20_000, 30) };
        assert_decided(simulation, Some(Ask::Read));
    }
}

#[test]
fn a_long_history_of_a_map_is_decided_by_its_specification() {
    let simulation =
        Simulation { keys: 8, values: Some(5), ..Simulation::new(Object::Register, 30_000, 6) };
    let mut calls = simulation.run(&mut Rng::with_seed(1));
    let map = Plain::new(Object::Register);
    assert_eq!(spec::judge(&map, &calls, Budget::default()), Judgement::Linearizable);
    let last_read = calls.iter().rposition(|call| call.call.1 == Ask::Read).unwrap();
    calls[last_read].returned.as_mut().unwrap().0 = vec![99];
    let judgement = spec::judge_by_key(&map, &calls, |call| call.0, Budget::default());
    let Judgement::Violation(finding) = judgement else { panic!("{judgement:?}") };
    assert!(finding.message.contains(&format!("Read) -> [99] (call {last_read})")), "{finding:?}");
}
