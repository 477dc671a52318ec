//! Makes a failing scenario smaller.

use oracle::shrink::{halvings, minimize};

use crate::scenario::{Block, Polling, Scenario, Step};
use crate::{Blocking, Object, Plan};

/// A block of up to this many calls is written out, so that each can go by itself.
const MOST_UNROLLED: usize = 8;

impl Scenario {
    /// The smallest form of it for which `still_fails` holds, found in at most `attempts` tries.
    /// Each form that is tried suits the object, and does not block its main thread.
    #[must_use]
    pub fn shrink(
        self,
        object: &Object,
        attempts: usize,
        still_fails: impl FnMut(&Self) -> bool,
    ) -> Self {
        let is_valid = |scenario: &Self| {
            Plan::new(object, scenario)
                .is_ok_and(|plan| !matches!(plan.blocking(), Blocking::OnMainThread(_)))
        };
        minimize(self, attempts, |scenario| smaller(object, scenario), is_valid, still_fails)
    }
}

/// Scenarios that are one change simpler, the boldest changes first.
fn smaller(object: &Object, scenario: &Scenario) -> Vec<Scenario> {
    let mut candidates = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Scenario)| {
        let mut candidate = scenario.clone();
        change(&mut candidate);
        candidate.tidy();
        if candidate != *scenario {
            candidates.push(candidate);
        }
    };
    offer(&|scenario| scenario.after.clear());
    offer(&|scenario| scenario.setup.clear());
    // With no race, the failure repeats every time.
    offer(&|scenario| {
        let steps = scenario.threads.drain(..).flatten().collect();
        scenario.setup.push(Block::once(steps));
    });
    let lengths: Vec<usize> = scenario.clone().lists().map(|steps| steps.len()).collect();
    for (list, &length) in lengths.iter().enumerate() {
        for size in halvings(length) {
            for start in (0..length).step_by(size) {
                offer(&|scenario| drop(nth(scenario, list).drain(start..length.min(start + size))));
            }
        }
    }
    for (index, block) in scenario.setup.iter().chain(&scenario.after).enumerate() {
        for fewer in halvings(block.times as usize) {
            offer(&|scenario| {
                blocks(scenario).skip(index).take(1).for_each(|it| it.times -= fewer as u32)
            });
            // A fill and the drain that follows it may be able to shrink only together.
            offer(&|scenario| {
                let both = scenario.setup.iter_mut().skip(index).take(2);
                both.for_each(|block| block.times = block.times.saturating_sub(fewer as u32));
            });
        }
    }
    offer(&|scenario| blocks(scenario).for_each(|block| unroll(object, block)));
    for thread in 0..scenario.threads.len() {
        offer(&|scenario| {
            let step = scenario.threads[thread].remove(0);
            scenario.setup.push(Block::once(vec![step]));
        });
    }
    for (list, &length) in lengths.iter().enumerate() {
        for place in 0..length {
            offer(&|scenario| nth(scenario, list)[place].inside.clear());
            offer(&|scenario| drop(nth(scenario, list)[place].inside.pop()));
            offer(&|scenario| {
                let steps = nth(scenario, list);
                let inside = std::mem::take(&mut steps[place].inside);
                steps.splice(place..=place, inside);
            });
            offer(&|scenario| nth(scenario, list)[place].polling = Polling::Await);
            offer(&|scenario| {
                let step = &mut nth(scenario, list)[place];
                step.arguments = least_arguments(object, step);
            });
        }
    }
    offer(&renumber_handles);
    candidates
}

fn nth(scenario: &mut Scenario, list: usize) -> &mut Vec<Step> {
    scenario.lists().nth(list).expect("a copy has the lists of its original")
}

fn blocks(scenario: &mut Scenario) -> impl Iterator<Item = &mut Block> {
    scenario.setup.iter_mut().chain(&mut scenario.after)
}

fn least_arguments(object: &Object, step: &Step) -> Vec<i32> {
    object.find(step.role, &step.call).map(|index| object.step(index).arguments).unwrap_or_default()
}

fn unroll(object: &Object, block: &mut Block) {
    if block.times as usize * block.steps.len() > MOST_UNROLLED {
        return;
    }
    let lap = |lap: u32| {
        block.steps.iter().cloned().map(move |mut step| {
            step.visit(&mut |step| {
                crate::generate::key_place(object, step)
                    .inspect(|&key| step.arguments[key] += lap as i32);
            });
            step
        })
    };
    *block = Block::once((0..block.times).flat_map(lap).collect());
}

/// Leaves no handle without a call.
fn renumber_handles(scenario: &mut Scenario) {
    let mut used = Vec::new();
    scenario.visit(&mut |step| {
        if !used.contains(&(step.role, step.handle)) {
            used.push((step.role, step.handle));
        }
    });
    scenario.visit(&mut |step| {
        step.handle =
            used.iter().filter(|&&(role, it)| role == step.role && it < step.handle).count();
    });
}
