#[path = "../../../tests/fifo/simulation.rs"]
mod simulation;

use queue::Overflow;

use super::*;
use crate::fifo::items::Pairing;
use simulation::Simulation;

/// An excerpt with no order is reported without any further search, so a correct run must have none.
#[test]
fn every_excerpt_of_a_correct_run_has_an_order() {
    let scale = std::env::var("QVERIFY_HISTORY_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let mut found = 0;
    for seed in 0..600 * scale {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let simulation = Simulation {
            overflow: if rng.bool() { Overflow::Latest } else { Overflow::Wait },
            pushes: 0.6,
            closes: [0.0, 0.05][rng.usize(..2)],
            crashes: [0.0, 0.08][rng.usize(..2)],
            clock: [1, 4][rng.usize(..2)],
            values: [u64::MAX, u64::MAX, 7][rng.usize(..3)],
            ..Simulation::new(30, rng.usize(1..=4), Some(rng.usize(1..=4)))
        };
        let history = simulation.history(simulation.run(rng));
        let schedule = Schedule::new(&history, 0..history.calls().len());
        let Ok(items) = Items::link(&schedule, Pairing::Certain) else { continue };
        let all = parts_near(&items, 0, NEVER, 0).unwrap();
        let builder = ExcerptBuilder::new(&items, &all);
        for tenths in 1..10 {
            let parts: Vec<Part> = all.iter().copied().filter(|_| rng.u8(..10) < tenths).collect();
            let excerpt = builder.excerpt(&parts);
            match plain::search(&excerpt.schedule, &excerpt.hints, &mut { STEPS_EACH }) {
                Outcome::Found(_) => found += 1,
                Outcome::Refuted(_) => {
                    panic!("seed {seed}: slots {:?} of {history:?}", excerpt.slots)
                }
                Outcome::OutOfBudget(_) => {}
            }
        }
    }
    assert!(found > 3000 * scale, "{found}");
}
