//! The bound of a round-robin loop, which takes no time to pass over a task that is not ready.
//!
//! While a task has work pending, every other task runs at most one stretch before each of its own.

use std::cmp::Ordering;

use super::bound::{Ask, Worst, fixed_priority};
use super::demand::{HORIZON, Rival, compare_load, drain, finish};
use super::model::{Model, Periodic};
use super::pieces::length;
use crate::budget::{Budget, Exhausted};
use crate::{Kind, Time};

/// A backlog of more jobs than this is left to the bound that holds for any order.
const MOST_JOBS: Time = 1000;

/// What the processor does just before a window opens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Opening {
    /// Nothing, so no task brings a backlog.
    Idle,
    /// It runs another task, whose first turn is thus at least an instant shorter.
    Busy,
}

pub(super) fn bound(
    model: &Model,
    victim: usize,
    ask: Ask,
    budget: &mut Budget,
) -> Result<Option<Worst>, Exhausted> {
    match compare_load(model.timings_of(Kind::Interrupt)) {
        Ordering::Greater => return Ok(None),
        Ordering::Equal => return Err(Exhausted),
        Ordering::Less => {}
    }
    let by_rounds = budget.lend(budget.left() / 2, |part| {
        let idle = by_rounds(model, victim, ask, Opening::Idle, part).ok()?;
        let busy = by_rounds(model, victim, ask, Opening::Busy, part).ok()?;
        Some(if idle.response > busy.response { idle } else { busy })
    });
    // All tasks have one level, so this allows any order. In overload it says nothing of a loop,
    // which still gives a light task its turn.
    let any_order = fixed_priority(model, victim, ask, budget).ok().flatten();
    let best = by_rounds.into_iter().chain(any_order).min_by_key(|worst| worst.response);
    best.map(Some).ok_or(Exhausted)
}

fn by_rounds<'a>(
    model: &'a Model,
    victim: usize,
    ask: Ask,
    opening: Opening,
    budget: &mut Budget,
) -> Result<Worst, Exhausted> {
    let task = &model.tasks[victim];
    let timing = &task.timing;
    // No job stays pending for longer than the processor can stay busy.
    let everyone: Vec<Rival> = model.timings().map(|timing| Rival::new(timing, 0)).collect();
    let longest_busy = (opening == Opening::Busy
        && compare_load(model.timings()) == Ordering::Less)
        .then(|| budget.lend(budget.left() / 2, |part| drain(0, &everyone, 0, HORIZON, part)).ok())
        .flatten();
    let own_turns = task.stretches().count() as Time;

    let mut worst = Worst::NONE;
    for earlier in 0..MOST_JOBS {
        let rival = |other: &'a Periodic| {
            let rival = Rival::of(task, other);
            if other.kind == Kind::Interrupt {
                return rival;
            }
            let cap = work_in_turns(other, (earlier + 1) * own_turns);
            match longest_busy {
                _ if opening == Opening::Idle => Rival { cap, ..rival },
                Some(busy) => Rival { cap, lead: rival.lead + busy, ..rival },
                None => Rival { cap, cost: cap, lead: 1, ..rival },
            }
        };
        budget.spend(8 * model.tasks.len())?;
        let others = model.tasks.iter().filter(|other| !std::ptr::eq(*other, task));
        let mut rivals: Vec<Rival> = others.map(rival).collect();
        rivals.sort_unstable_by_key(|rival| rival.entry);
        let ahead = earlier * timing.cost - Time::from(opening == Opening::Busy);
        let arrival = timing.after(earlier) - timing.jitter;
        let next_arrival = timing.after(earlier + 1) - timing.jitter;
        if ahead.max(next_arrival) >= HORIZON / 2 {
            break;
        }
        worst.consider(arrival, finish(ahead, timing.cost, &rivals, budget)?, None);
        let busy_until = drain(ahead + timing.cost, &rivals, 0, next_arrival, budget)?;
        if busy_until < next_arrival || worst.answers(ask, task) {
            return Ok(worst);
        }
    }
    Err(Exhausted)
}

/// The most that a task runs in so many turns in a row.
fn work_in_turns(task: &Periodic, turns: Time) -> Time {
    let lengths: Vec<Time> = task.stretches().map(length).collect();
    let (jobs, rest) = (turns / lengths.len() as Time, turns as usize % lengths.len());
    let from = |first: usize| lengths.iter().cycle().skip(first).take(rest).sum::<Time>();
    let part = (0..lengths.len()).map(from).max().unwrap_or(0);
    jobs.saturating_mul(task.timing.cost).saturating_add(part).min(HORIZON)
}
