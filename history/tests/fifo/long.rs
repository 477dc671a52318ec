//! Long histories are settled on a small budget, and their faults are shown by a few calls.

use evidence::FindingKind;
use fastrand::Rng;
use history::{Budget, Judgement, Relaxation, judge};
use queue::Overflow;

use crate::scale;
use crate::simulation::Simulation;

const BUDGET: Budget = Budget { steps: 5_000_000, steps_per_call: 30 };

#[test]
fn long_runs_of_a_correct_queue_are_linearizable() {
    for capacity in [None, Some(1), Some(4), Some(64), Some(1024)] {
        let base = Simulation { pushes: 0.6, ..Simulation::new(20_000, 4, capacity) };
        let simulations = [
            Simulation { threads: 8, ..base },
            Simulation { threads: 8, naps: (0.002, 5000), ..base },
            Simulation { overflow: Overflow::Latest, ..base },
            Simulation { closes: 0.0001, ..base },
            Simulation { crashes: 0.0001, ..base },
            Simulation { clock: 10, ..base },
            Simulation { values: 256, ..base },
        ];
        for (seed, simulation) in (0..scale()).flat_map(|seed| simulations.map(|it| (seed, it))) {
            let history = simulation.history(simulation.run(&mut Rng::with_seed(seed)));
            let judgement = judge(&history, Relaxation::STRICT, BUDGET);
            assert_eq!(judgement, Judgement::Linearizable, "seed {seed}, {simulation:?}");
        }
    }
}

/// Makes a few calls return the moment they start, which breaks some histories in ways that only
/// the search finds.
#[test]
fn a_violation_in_a_long_run_is_shown_by_a_few_calls() {
    for capacity in [2, 16, 256] {
        let simulation = Simulation { pushes: 0.6, ..Simulation::new(4000, 4, Some(capacity)) };
        let rng = &mut Rng::with_seed(1);
        let calls = simulation.run(rng);
        let mut searched = 0;
        for _ in 0..150 * scale() {
            let mut calls = calls.clone();
            for call in &mut calls[rng.usize(3000..3900)..][..4] {
                call.end = call.start;
            }
            let history = simulation.history(calls);
            match judge(&history, Relaxation::STRICT, BUDGET) {
                Judgement::Linearizable => {}
                Judgement::Inconclusive(reason) => panic!("{reason}"),
                Judgement::Violation(finding) => {
                    assert!(!finding.message.contains("whole history"), "{}", finding.message);
                    assert!(finding.timeline.unwrap().spans.len() <= 30, "{}", finding.message);
                    searched += u32::from(finding.kind == FindingKind::NotLinearizable);
                }
            }
        }
        assert!(searched > 0, "capacity {capacity}");
    }
}
