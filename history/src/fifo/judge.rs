use oracle::Relaxation;

use super::items::{Items, Pairing, Unlinked};
use super::plain::{self, Hints, Outcome};
use super::schedule::Schedule;
use super::show::Violation;
use super::{History, Op, excerpt, fast, model, repeats, rules};
use crate::{Budget, Judgement};

/// Whether a call with this result has to be explained.
fn counts(relaxation: Relaxation, op: Op) -> bool {
    match op {
        Op::Full(_) => !relaxation.spurious_full,
        Op::Empty => !relaxation.spurious_empty,
        _ => true,
    }
}

/// Decides whether a FIFO queue of the history's capacity could have given its results.
pub fn judge(history: &History, relaxation: Relaxation, budget: Budget) -> Judgement {
    let calls = history.calls();
    let counted = (0..calls.len()).filter(|&index| counts(relaxation, calls[index].op));
    let schedule = Schedule::new(history, counted);
    let replays = |order: &[u32]| {
        let order: Vec<u32> =
            order.iter().map(|&slot| schedule.slots[slot as usize].call).collect();
        model::replays(history, |op| counts(relaxation, op), &order)
    };
    match decide(&schedule, budget.total(calls.len()), replays) {
        Decision::Order(order) => {
            assert!(replays(&order), "the order that was found does not replay on a plain queue");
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

fn decide(schedule: &Schedule, steps: u64, replays: impl Fn(&[u32]) -> bool) -> Decision {
    if let Some(violation) = rules::of_results(schedule) {
        return Decision::Violation(violation);
    }
    let repeat = match decide_paired(schedule, Pairing::Certain, steps) {
        Ok(decision) => return decision,
        Err(repeat) => repeat,
    };
    if let Some(violation) = repeats::overdrawn(schedule) {
        return Decision::Violation(violation);
    }
    if let Some(looser) = repeats::loosened(schedule.history) {
        // Its slots have the same numbers.
        let looser = Schedule::new(&looser, schedule.slots.iter().map(|slot| slot.call as usize));
        match decide_paired(&looser, Pairing::ByStart, steps) {
            Ok(Decision::Violation(mut violation)) => {
                violation.message += " (equal values are paired in the order in which they came)";
                return Decision::Violation(violation);
            }
            Ok(Decision::Order(order)) if replays(&order) => return Decision::Order(order),
            _ => {}
        }
    }
    search_plain(schedule, repeat, steps)
}

/// The decision, or the slot of a value that cannot be told from an equal one.
fn decide_paired(schedule: &Schedule, pairing: Pairing, steps: u64) -> Result<Decision, u32> {
    match Items::link(schedule, pairing) {
        Ok(items) => {
            Ok(rules::of_items(&items)
                .map_or_else(|| search_fast(&items, steps), Decision::Violation))
        }
        Err(Unlinked::Violation(violation)) => Ok(Decision::Violation(violation)),
        Err(Unlinked::Ambiguous(slot)) => Err(slot),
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
