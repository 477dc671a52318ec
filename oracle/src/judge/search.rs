//! A plain linearizability search. It sweeps through time and keeps every state that the queue
//! could be in. When an effect ends, the states in which it cannot have happened are given up; if
//! none is left, that effect's call is the first that no correct queue explains.

use rustc_hash::FxHashSet;

use super::effects::{Effect, effects};
use super::model::{Model, Setting};
use super::{Violation, explain::explain};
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
    effects: &'a [Effect<'a>],
    is_overlapped: Vec<bool>,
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
) -> Result<(), Violation> {
    let effects = effects(contract, calls);
    let mut edges: Vec<(u64, Edge, usize)> = Vec::with_capacity(2 * effects.len());
    for (index, effect) in effects.iter().enumerate() {
        edges.extend([(effect.start, Edge::Start, index), (effect.end, Edge::End, index)]);
    }
    edges.sort();
    let room = contract.room(script.capacity).expect("the subject admits the script");
    let most_items = script.items() as usize;
    let setting = Setting {
        contract,
        room,
        is_overlapped: false,
        waiting_pushes: 0,
        waiting_pops: 0,
        most_items,
    };
    let mut sweep =
        Sweep { effects: &effects, is_overlapped: overlaps(calls), open: Vec::new(), setting };

    let mut states = vec![State { model: Model::new(script), happened: Vec::new() }];
    for (_, edge, index) in edges {
        if edge == Edge::Start {
            sweep.open.push(index);
            continue;
        }
        if !sweep.end(index, &mut states) {
            return Err(explain(calls, &effects[index], &states[0].model, &setting));
        }
        sweep.open.retain(|&open| open != index);
    }
    Ok(())
}

/// For each call, whether another was under way at some point of it.
fn overlaps(calls: &[Call]) -> Vec<bool> {
    let racing = || calls.iter().filter(|call| call.lane.thread() > 0);
    let overlap = |one: &Call, other: &Call| {
        one.lane != other.lane && one.start <= other.end && other.start <= one.end
    };
    calls
        .iter()
        .map(|call| call.lane.thread() > 0 && racing().any(|other| overlap(call, other)))
        .collect()
}

impl Sweep<'_> {
    /// Moves `states` past the end of an effect. If none survives, they are left as they were.
    fn end(&self, ending: usize, states: &mut Vec<State>) -> bool {
        let is_optional = self.effects[ending].is_optional;
        // Most of a long run is one call at a time, which needs no copy of the state.
        if let ([state], [_], false) = (states.as_mut_slice(), self.open.as_slice(), is_optional)
            && state.happened.is_empty()
        {
            return self.step(state, ending)
                && state.happened.pop().is_some()
                && !state.model.is_mid_handover;
        }
        let mut survivors = Vec::new();
        let mut seen = FxHashSet::default();
        let mut unexplored = states.clone();
        while let Some(state) = unexplored.pop() {
            if !seen.insert(state.clone()) {
                continue;
            }
            let has_happened = state.happened.contains(&ending);
            if (has_happened || is_optional) && !state.model.is_mid_handover {
                let mut survivor = state.clone();
                survivor.happened.retain(|&effect| effect != ending);
                if !survivors.contains(&survivor) {
                    survivors.push(survivor);
                }
                if has_happened {
                    continue;
                }
            }
            for &effect in &self.open {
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
        survives
    }

    /// Lets an open effect happen, if it can.
    fn step(&self, state: &mut State, index: usize) -> bool {
        let effect = &self.effects[index];
        let is_due = |other: usize| self.open.contains(&other) && !state.happened.contains(&other);
        if !is_due(index) || effect.after.is_some_and(is_due) || !effect.before.is_none_or(is_due) {
            return false;
        }
        let waiting = |side| {
            let others = self.open.iter().filter(|&&other| other != index && is_due(other));
            others.filter(|&&other| self.effects[other].waits_as == Some(side)).count()
        };
        let setting = Setting {
            is_overlapped: self.is_overlapped[effect.call],
            waiting_pushes: waiting(Side::Producer),
            waiting_pops: waiting(Side::Consumer),
            ..self.setting
        };
        let can_happen = state.model.apply(&effect.action, &setting);
        if can_happen {
            let place = state.happened.partition_point(|&other| other < index);
            state.happened.insert(place, index);
        }
        can_happen
    }
}
