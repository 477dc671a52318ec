//! Every strategy against a plain enumeration, on seeded random programs.

mod enumeration;
mod interpreter;
mod program;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use interpreter::explore;
use program::{Behaviour, Program};

use crate::planted::{Fault, PLANTED};
use crate::{Bounded, Exhaustive, Explorer, Random, Replay};

const PROGRAMS: u64 = 1_500;
const LIMIT: usize = 20_000;

static CASES: LazyLock<Vec<(Program, Behaviour)>> = LazyLock::new(|| {
    let count = std::env::var("EXPLORER_PROGRAMS").map_or(PROGRAMS, |text| text.parse().unwrap());
    let with_answer = |program| {
        let answer = enumeration::behaviour(&program);
        (program, answer)
    };
    (0..count).map(program::random).map(with_answer).collect()
});

fn is_exact(program: &Program, want: &Behaviour) -> bool {
    let (got, count) = explore(&mut Explorer::new(Exhaustive::new()), program, LIMIT);
    got == *want && count == want.executions.len()
}

fn is_within(got: &Behaviour, want: &Behaviour) -> bool {
    got.executions.is_subset(&want.executions)
        && got.can_race <= want.can_race
        && got.can_hang <= want.can_hang
}

fn sample(program: &Program, count: usize) -> Behaviour {
    explore(&mut Explorer::new(Random::new(0, true)), program, count).0
}

#[test]
fn the_programs_race_and_hang_and_do_neither() {
    let count = |test: fn(&Behaviour) -> bool| CASES.iter().filter(|case| test(&case.1)).count();
    assert!(count(|it| it.can_race) > 50 && count(|it| it.can_hang) > 50);
    assert!(count(|it| !it.can_race && !it.can_hang && it.executions.len() > 10) > 50);
}

#[test]
fn the_exhaustive_search_visits_each_consistent_execution_once() {
    for (seed, (program, want)) in CASES.iter().enumerate() {
        assert!(is_exact(program, want), "seed {seed}: {program:?}");
    }
}

#[test]
fn a_search_in_parts_visits_the_same_executions() {
    for (program, want) in CASES.iter().take(300) {
        let (mut parts, mut seen, mut total) = (vec![Default::default()], BTreeSet::new(), 0);
        while let Some(part) = parts.pop() {
            let mut explorer = Explorer::new(Exhaustive::of(vec![part]));
            let (got, count) = explore(&mut explorer, program, 2);
            seen.extend(got.executions);
            total += count;
            parts.extend(explorer.strategy().take_rest());
        }
        assert_eq!((&seen, total), (&want.executions, want.executions.len()), "{program:?}");
    }
}

#[test]
fn sampling_gives_only_consistent_executions_and_nearly_all_of_them() {
    let (mut seen, mut all) = (0, 0);
    for (program, want) in CASES.iter() {
        let got = sample(program, 400);
        assert!(is_within(&got, want), "{program:?}");
        if want.executions.len() < 12 {
            (seen, all) = (seen + got.executions.len(), all + want.executions.len());
        }
    }
    assert!(seen * 100 > all * 95, "{seen} of {all}");
}

#[test]
fn a_higher_bound_gives_more_executions_and_only_consistent_ones() {
    let mut totals = [0; 3];
    for (program, want) in CASES.iter().take(200) {
        for (bound, total) in (0..).zip(&mut totals) {
            let got = explore(&mut Explorer::new(Bounded::new(bound)), program, LIMIT).0;
            assert!(is_within(&got, want), "{program:?}");
            *total += got.executions.len();
        }
    }
    assert!(totals.is_sorted_by(|a, b| a < b), "{totals:?}");
}

#[test]
fn a_sampled_execution_replays_exactly() {
    for (seed, (program, _)) in (0..).zip(CASES.iter()) {
        let mut first = Explorer::new(Random::new(seed, true));
        let sampled = explore(&mut first, program, 1).0;
        let mut second = Explorer::new(Replay::new(first.schedule()));
        assert_eq!(explore(&mut second, program, 1).0, sampled);
        assert_eq!(second.schedule(), first.schedule());
    }
}

#[test]
fn only_weak_memory_leaves_an_access_unexplained() {
    let unexplained = |weak_memory| {
        let runs = (0..).zip(CASES.iter()).filter(|(seed, (program, _))| {
            let mut explorer = Explorer::new(Random::new(*seed, weak_memory));
            explore(&mut explorer, program, 1);
            let told = explorer.graph().interleaving();
            assert_eq!(told.order.len(), explorer.graph().events().len());
            !told.out_of_order.is_empty()
        });
        runs.count()
    };
    assert_eq!((unexplained(false), unexplained(true) > 0), (0, true));
}

#[test]
fn every_planted_fault_is_caught() {
    for fault in [
        Fault::LoadsDoNotConstrainCoherence,
        Fault::StoresContinueReleaseSequences,
        Fault::FencesDoNotAcquire,
        Fault::UpdatesAreNotAtomic,
        Fault::SeqCstIsNotChecked,
        Fault::SamplingIgnoresSeqCstFences,
        Fault::StoresDoNotRevisit,
        Fault::RevisitsIgnoreMaximality,
        Fault::WaitersAreNeverTried,
    ] {
        PLANTED.set(Some(fault));
        let is_caught = CASES.iter().any(|(program, want)| match fault {
            Fault::SamplingIgnoresSeqCstFences => !is_within(&sample(program, 200), want),
            _ => !is_exact(program, want),
        });
        assert!(is_caught, "{fault:?}");
    }
}
