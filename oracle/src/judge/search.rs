//! A plain linearizability search. It sweeps through time and keeps every state that the queue
//! could be in. When an effect ends, the states in which it cannot have happened are given up; if
//! none is left, that effect's call is the first that no correct queue explains.
//!
//! Where loads may be stale, a correct queue is not linearizable even over happens-before. Take a
//! ring of two that holds one item. One thread pushes and then sees "full", while the other pops and
//! then sees "empty": each has read the other's old index, and no one order explains both. So there,
//! the calls that change the queue must have an order, and each result that changes nothing must
//! fit in some such order by itself.

use rustc_hash::FxHashSet;

use super::budget::Budget;
use super::effects::{Action, Effect, effects};
use super::model::{Model, Setting};
use super::order::Precedence;
use super::{Objection, explain::explain};
use crate::execute::Call;
use crate::script::Side;
use crate::{Contract, Script};

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    model: Model,
    /// The open effects that have happened already, in rising order.
    happened: Vec<usize>,
}

struct Sweep<'a> {
    calls: &'a [Call],
    effects: &'a [Effect<'a>],
    precedence: &'a Precedence,
    /// The effects whose results are not judged in this sweep, in rising order.
    ignored: Vec<usize>,
    /// The effects that have started and not ended.
    open: Vec<usize>,
    setting: Setting<'a>,
}

/// Starts sort before ends, so that equal stamps overlap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Start,
    End,
}

pub(super) fn linearize(
    script: &Script,
    contract: &Contract,
    calls: &[Call],
    precedence: &Precedence,
    budget: &mut Budget,
) -> Result<(), Objection> {
    let effects = effects(contract, calls);
    let intervals = precedence.intervals(calls);
    let mut edges: Vec<(u64, Edge, usize)> = Vec::with_capacity(2 * effects.len());
    for (index, effect) in effects.iter().enumerate() {
        edges.push((intervals[effect.first_call].0, Edge::Start, index));
        edges.push((intervals[effect.last_call].1, Edge::End, index));
    }
    edges.sort();
    let setting = Setting::new(script, contract);
    let mut sweep = |ignored| {
        let sweep =
            Sweep { calls, effects: &effects, precedence, ignored, open: Vec::new(), setting };
        sweep.run(Model::new(script), &edges, budget)
    };
    let together = sweep(Vec::new());
    if precedence.is_real_time || !matches!(together, Err(Objection::Violation(_))) {
        return together;
    }

    let racing = || (0..effects.len()).filter(|&at| precedence.is_racing(effects[at].last_call));
    let observers: Vec<usize> = racing().filter(|&at| effects[at].action.only_looks()).collect();
    sweep(observers.clone())?;
    // A clear both looks and changes, so it may be the other half of such a pair.
    if racing().any(|at| matches!(effects[at].action, Action::Clear)) {
        return Ok(());
    }
    observers.iter().try_for_each(|judged| {
        sweep(observers.iter().copied().filter(|other| other != judged).collect())
    })
}

impl Sweep<'_> {
    fn run(
        mut self,
        model: Model,
        edges: &[(u64, Edge, usize)],
        budget: &mut Budget,
    ) -> Result<(), Objection> {
        let mut states = vec![State { model, happened: Vec::new() }];
        for &(_, edge, index) in edges {
            if edge == Edge::Start {
                self.open.push(index);
                continue;
            }
            if !self.end(index, &mut states, budget)? {
                let (effect, model) = (&self.effects[index], &states[0].model);
                return Err(explain(self.calls, effect, model, &self.setting).into());
            }
            self.open.retain(|&open| open != index);
        }
        Ok(())
    }

    /// Moves `states` past the end of an effect. If none survives, they are left as they were.
    fn end(
        &self,
        ending: usize,
        states: &mut Vec<State>,
        budget: &mut Budget,
    ) -> Result<bool, Objection> {
        let is_optional = self.effects[ending].is_optional;
        // Most of a long run is one call at a time, which needs no copy of the state.
        if let ([state], [_], false) = (states.as_mut_slice(), self.open.as_slice(), is_optional)
            && state.happened.is_empty()
        {
            return Ok(self.may_come_next(state, ending)
                && self.step(state, ending)
                && state.happened.pop().is_some()
                && !state.model.is_mid_handover);
        }
        budget.next_call();
        let mut survivors = Vec::new();
        let mut seen = FxHashSet::default();
        let mut surviving = FxHashSet::default();
        let mut unexplored = states.clone();
        while let Some(state) = unexplored.pop() {
            budget.pay_for_copy(state.model.items.len())?;
            if !seen.insert(state.clone()) {
                continue;
            }
            let has_happened = state.happened.contains(&ending);
            if (has_happened || is_optional) && !state.model.is_mid_handover {
                let mut survivor = state.clone();
                survivor.happened.retain(|&effect| effect != ending);
                if surviving.insert(survivor.clone()) {
                    survivors.push(survivor);
                }
                if has_happened {
                    continue;
                }
            }
            for &effect in self.open.iter().filter(|&&effect| self.may_come_next(&state, effect)) {
                budget.pay_for_copy(state.model.items.len())?;
                let mut next = state.clone();
                if self.step(&mut next, effect) {
                    unexplored.push(next);
                }
            }
        }
        let survives = !survivors.is_empty();
        if survives {
            *states = survivors;
        }
        Ok(survives)
    }

    fn is_due(&self, state: &State, effect: usize) -> bool {
        self.open.contains(&effect) && !state.happened.contains(&effect)
    }

    /// Whether the order of the calls lets an open effect happen now.
    fn may_come_next(&self, state: &State, index: usize) -> bool {
        let effect = &self.effects[index];
        let is_due = |other: usize| self.is_due(state, other);
        let is_in_order = |&index: &usize| {
            let other = &self.effects[index];
            if state.happened.contains(&index) {
                !self.precedence.precedes(effect.last_call, other.first_call)
            } else {
                other.is_optional || !self.precedence.precedes(other.last_call, effect.first_call)
            }
        };
        is_due(index)
            && !effect.after.is_some_and(is_due)
            && effect.before.is_none_or(is_due)
            && (self.precedence.is_real_time || self.open.iter().all(is_in_order))
    }

    /// Lets an effect happen, if a correct queue could.
    fn step(&self, state: &mut State, index: usize) -> bool {
        let effect = &self.effects[index];
        let waiting = |side| {
            let others =
                self.open.iter().filter(|&&other| other != index && self.is_due(state, other));
            others.filter(|&&other| self.effects[other].waits_as == Some(side)).count()
        };
        let setting = Setting {
            is_overlapped: self.precedence.is_overlapped(effect.call),
            waiting_pushes: waiting(Side::Producer),
            waiting_pops: waiting(Side::Consumer),
            ..self.setting
        };
        let is_ignored = self.ignored.binary_search(&index).is_ok();
        let action = if is_ignored { &Action::Unjudged } else { &effect.action };
        let can_happen = state.model.apply(action, &setting);
        if can_happen {
            let place = state.happened.partition_point(|&other| other < index);
            state.happened.insert(place, index);
        }
        can_happen
    }
}
