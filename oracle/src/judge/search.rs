//! The effects of a queue's calls, as the [linearizer](crate::linearizer) takes them.
//!
//! Where loads may be stale, a correct queue is not linearizable even over happens-before. Take a
//! ring of two that holds one item. One thread pushes and then sees "full", while the other pops and
//! then sees "empty": each has read the other's old index, and no one order explains both. So there,
//! the calls that change the queue must have an order, and each result that changes nothing must
//! fit in some such order by itself.

use std::borrow::Cow;

use super::effects::{Action, Effect, effects};
use super::model::{Model, Setting};
use super::order::Precedence;
use super::{Objection, explain::explain};
use crate::execute::Call;
use crate::linearizer::{Answer, Effects, Linearizer, Progress, Step};
use crate::script::Side;
use crate::{Contract, Script};

struct QueueEffects<'a> {
    effects: &'a [Effect<'a>],
    precedence: &'a Precedence,
    /// The effects whose results are not judged in this search, in rising order.
    ignored: Vec<usize>,
    setting: Setting<'a>,
    /// Whether a cancelled future may have had its effect.
    has_optional_effects: bool,
}

/// How many copies of a small state the searches of a run with this many calls may make.
pub(super) fn budget(calls: usize) -> u64 {
    (1_000_000 + 2_000 * calls as u64).min(20_000_000)
}

pub(super) fn linearize(
    script: &Script,
    contract: &Contract,
    calls: &[Call],
    precedence: &Precedence,
    budget: &mut u64,
) -> Result<(), Objection> {
    let effects = effects(contract, calls);
    let intervals = precedence.intervals(calls);
    let interval = |it: &Effect<'_>| (intervals[it.first_call].0, intervals[it.last_call].1);
    let linearizer = Linearizer::new(effects.iter().map(interval));
    let setting = Setting::new(script, contract);
    let mut search = |ignored| {
        let queue = &mut QueueEffects {
            effects: &effects,
            precedence,
            ignored,
            setting,
            has_optional_effects: true,
        };
        match linearizer.run(queue, Model::new(script), budget) {
            Answer::Possible => Ok(()),
            Answer::OutOfBudget => Err(Objection::OutOfBudget),
            Answer::Impossible(effect) => {
                let effect = queue.culprit(effect, &linearizer, Model::new(script), *budget);
                let model = linearizer.state_before(effect, queue, Model::new(script));
                Err(explain(calls, &effects[effect], &model, &setting).into())
            }
        }
    };
    let together = search(Vec::new());
    if precedence.is_real_time || !matches!(together, Err(Objection::Violation(_))) {
        return together;
    }

    let racing = || (0..effects.len()).filter(|&at| precedence.is_racing(effects[at].last_call));
    let observers: Vec<usize> = racing().filter(|&at| effects[at].action.only_looks()).collect();
    search(observers.clone())?;
    // A clear both looks and changes, so it may be the other half of such a pair.
    if racing().any(|at| matches!(effects[at].action, Action::Clear)) {
        return Ok(());
    }
    observers.iter().try_for_each(|judged| {
        search(observers.iter().copied().filter(|other| other != judged).collect())
    })
}

impl QueueEffects<'_> {
    /// The effect to blame, where no order gets past `impossible`. A future that is never woken can be
    /// explained away by a cancelled push that took the room, until a later call finds no such item.
    fn culprit(
        &mut self,
        impossible: usize,
        linearizer: &Linearizer,
        initial: Model,
        mut budget: u64,
    ) -> usize {
        if self.effects.iter().any(|effect| effect.is_optional) {
            self.has_optional_effects = false;
            if let Answer::Impossible(effect) = linearizer.run(self, initial, &mut budget)
                && matches!(self.effects[effect].action, Action::Asleep(_))
            {
                return effect;
            }
            self.has_optional_effects = true;
        }
        impossible
    }

    /// Whether the order of the calls lets a due effect happen now.
    fn may_come_next(&self, index: usize, Progress { open, due }: Progress<'_>) -> bool {
        let effect = &self.effects[index];
        let is_due = |other: usize| due.contains(&other);
        let is_in_order = |&index: &usize| {
            let other = &self.effects[index];
            if is_due(index) {
                other.is_optional || !self.precedence.precedes(other.last_call, effect.first_call)
            } else {
                !self.precedence.precedes(effect.last_call, other.first_call)
            }
        };
        (self.has_optional_effects || !effect.is_optional)
            && !effect.after.is_some_and(is_due)
            && effect.before.is_none_or(is_due)
            && (self.precedence.is_real_time || open.iter().all(is_in_order))
    }
}

impl Effects for QueueEffects<'_> {
    type State = Model;

    fn steps(
        &mut self,
        index: usize,
        model: Cow<'_, Model>,
        progress: Progress<'_>,
        emit: &mut dyn FnMut(Step, Model),
    ) {
        if !self.may_come_next(index, progress) {
            return;
        }
        let effect = &self.effects[index];
        let waiting = |side| {
            let others = progress.due.iter().filter(|&&other| other != index);
            others.filter(|&&other| self.effects[other].waits_as == Some(side)).count()
        };
        let setting = Setting {
            is_overlapped: self.precedence.is_overlapped(effect.call),
            waiting_pushes: waiting(Side::Producer),
            waiting_pops: waiting(Side::Consumer),
            ..self.setting
        };
        let is_ignored = self.ignored.binary_search(&index).is_ok();
        let mut model = model.into_owned();
        if model.apply(if is_ignored { &Action::Unjudged } else { &effect.action }, &setting) {
            emit(Step::Last, model);
        }
    }

    fn is_optional(&self, effect: usize) -> bool {
        self.effects[effect].is_optional
    }

    fn is_stable(model: &Model) -> bool {
        !model.is_mid_handover
    }

    fn cost(model: &Model) -> u64 {
        1 + model.items.len() as u64 / 64
    }
}
