use evidence::{Finding, Profile};
use oracle::Relaxation;

use super::items::{Items, Unlinked};
use super::plain::{self, Hints, Outcome};
use super::schedule::Schedule;
use super::show::Violation;
use super::{History, Op, excerpt, fast, model, rules};

/// Whether a call with this result has to be explained.
fn counts(relaxation: Relaxation, op: Op) -> bool {
    match op {
        Op::Full(_) => !relaxation.spurious_full,
        Op::Empty => !relaxation.spurious_empty,
        _ => true,
    }
}

/// How much work a judgement may take. It is counted in steps, each about the work of placing one
/// call, so that the verdict does not depend on the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Steps for any history.
    pub steps: u64,
    /// Further steps for each of its calls.
    pub steps_per_call: u64,
}

impl Budget {
    /// The budget that `--profile` selects.
    pub fn of(profile: Profile) -> Self {
        let scale = profile.pick(1, 10, 100);
        Self { steps: 10_000_000 * scale, steps_per_call: 30 * scale }
    }

    fn total(self, calls: usize) -> u64 {
        self.steps_per_call.saturating_mul(calls as u64).saturating_add(self.steps)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::of(Profile::default())
    }
}

/// The verdict on a history.
#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    /// An order of the calls was found, and a plain queue gave the same results in that order.
    Linearizable,
    /// No order explains the results. The finding's timeline has the calls that show it.
    Violation(Box<Finding>),
    /// The budget ran out, for the reason given.
    Inconclusive(String),
}

/// Decides whether a FIFO queue of the history's capacity could have given its results.
pub fn judge(history: &History, relaxation: Relaxation, budget: Budget) -> Judgement {
    let calls = history.calls();
    let counted = (0..calls.len()).filter(|&index| counts(relaxation, calls[index].op));
    let schedule = Schedule::new(history, counted);
    match decide(&schedule, budget.total(calls.len())) {
        Decision::Order(mut order) => {
            order.iter_mut().for_each(|slot| *slot = schedule.slots[*slot as usize].call);
            let replays = model::replays(history, |op| counts(relaxation, op), &order);
            assert!(replays, "the order that was found does not replay on a plain queue");
            Judgement::Linearizable
        }
        Decision::Violation(violation) => {
            Judgement::Violation(Box::new(violation.finding(&schedule)))
        }
        Decision::Unknown(reason) => Judgement::Inconclusive(reason),
    }
}

enum Decision {
    Order(Vec<u32>),
    Violation(Violation),
    Unknown(String),
}

fn decide(schedule: &Schedule, steps: u64) -> Decision {
    if let Some(violation) = rules::of_results(schedule) {
        return Decision::Violation(violation);
    }
    match Items::link(schedule) {
        Ok(items) => match rules::of_items(&items) {
            Some(violation) => Decision::Violation(violation),
            None => search_fast(&items, steps),
        },
        Err(Unlinked::Violation(violation)) => Decision::Violation(violation),
        Err(Unlinked::Ambiguous(slot)) => search_plain(schedule, slot, steps),
    }
}

fn search_fast(items: &Items, mut steps: u64) -> Decision {
    let refuted = |tick| {
        let explained = excerpt::explain(items, tick, &mut { excerpt::STEPS });
        Decision::Violation(explained.unwrap_or_else(|| excerpt::dead_end(items.schedule, tick)))
    };
    let mut search = match fast::Search::new(items) {
        Ok(search) => search,
        Err(tick) => return refuted(tick),
    };
    loop {
        match search.run(&mut steps) {
            fast::Stop::Found => return Decision::Order(search.order()),
            fast::Stop::Refuted => return refuted(search.furthest_tick()),
            // A few calls often prove what the search would take the whole history to.
            fast::Stop::Stalled => {
                if let Some(proof) = excerpt::explain(items, search.furthest_tick(), &mut steps) {
                    return Decision::Violation(proof);
                }
            }
            fast::Stop::OutOfBudget => {
                return Decision::Unknown(gave_up(items.schedule, search.furthest_tick()));
            }
        }
    }
}

/// Judges a history in which the value of the call in slot `repeat` cannot be told from another.
fn search_plain(schedule: &Schedule, repeat: u32, mut steps: u64) -> Decision {
    match plain::search(schedule, &Hints::default(), &mut steps) {
        Outcome::Found(order) => Decision::Order(order),
        Outcome::Refuted(slot) => {
            Decision::Violation(excerpt::dead_end(schedule, schedule.window(slot).end))
        }
        Outcome::OutOfBudget(slot) => Decision::Unknown(format!(
            "{}; {} repeats a value, and histories of distinct values are judged much faster",
            gave_up(schedule, schedule.window(slot).end),
            schedule.cite(repeat),
        )),
    }
}

fn gave_up(schedule: &Schedule, tick: u32) -> String {
    let place = schedule.ids().find(|&slot| schedule.window(slot).end >= tick);
    let place = place.map(|slot| format!(" near line {}", schedule.line(slot)));
    format!("the search ran out of budget{}", place.unwrap_or_default())
}
