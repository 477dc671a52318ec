//! Draws steps at random.

use fastrand::Rng;

use super::Handles;
use crate::Object;
use crate::arguments::Domain;
use crate::definition::{CallIndex, Style};
use crate::scenario::{Polling, Step};

const DEEPEST_NESTING: usize = 2;

pub(super) struct Dealer<'a> {
    object: &'a Object,
    rng: &'a mut Rng,
    pub(super) handles: Handles,
    /// The keys that the calls draw from.
    keys: Vec<i32>,
}

impl<'a> Dealer<'a> {
    pub(super) fn new(object: &'a Object, rng: &'a mut Rng, keys: Vec<i32>) -> Self {
        Self { object, rng, handles: Handles::new(object), keys }
    }

    /// A racing thread's steps, which begin with `first` if that is given. Most threads keep to
    /// one role.
    pub(super) fn thread(&mut self, first: Option<Step>, length: usize) -> Vec<Step> {
        self.handles.start_thread();
        let roles: Vec<usize> =
            (0..self.object.roles.len()).filter(|&it| self.handles.has(it)).collect();
        let role = first.as_ref().map(|step| step.role).or_else(|| self.rng.choice(roles));
        let role = role.filter(|_| self.rng.u8(..6) > 0);
        let mut steps: Vec<Step> = first.and_then(|step| self.place(step, 0)).into_iter().collect();
        while steps.len() < length {
            let is_final = steps.len() + 1 == length;
            let Some(step) = self.step(role, 0, is_final) else { break };
            steps.push(step);
        }
        steps
    }

    /// A racing thread that makes just these calls, if there are handles for them.
    pub(super) fn thread_of(&mut self, steps: impl IntoIterator<Item = Step>) -> Option<Vec<Step>> {
        self.handles.start_thread();
        steps.into_iter().map(|step| self.place(step, DEEPEST_NESTING)).collect()
    }

    /// Steps for the main thread alone, through several handles.
    pub(super) fn sequence(&mut self, length: usize) -> Vec<Step> {
        for role in 0..self.object.roles.len() {
            for _ in 0..self.rng.usize(1..=2) {
                self.handles.take_new(role).inspect(|&handle| self.handles.give_back(role, handle));
            }
        }
        let step = |place: usize| {
            (0..self.object.roles.len())
                .filter(|_| self.rng.bool())
                .for_each(|it| self.handles.rotate(it));
            self.step(None, 0, 4 * place >= 3 * length)
        };
        (0..length).filter_map(step).collect()
    }

    /// A call that ends its handle is rare unless `may_end` says that little would follow it.
    fn step(&mut self, role: Option<usize>, depth: usize, may_end: bool) -> Option<Step> {
        let object = self.object;
        let is_open = |index: &CallIndex| {
            role.is_none_or(|role| role == index.role)
                && self.handles.has(index.role)
                && (depth == 0 || object.call(*index).style != Style::Blocking)
        };
        let calls: Vec<CallIndex> = object.calls().filter(is_open).collect();
        let mut index = *self.rng.choice(&calls)?;
        if object.call(index).is_last && !may_end {
            index = *self.rng.choice(&calls)?;
        }
        let polling = match object.call(index).style {
            Style::Future if depth > 0 => Polling::Cancel,
            Style::Future => Polling::ALL[self.rng.usize(..Polling::ALL.len())],
            Style::Immediate | Style::Blocking => Polling::Await,
        };
        let step = Step { polling, ..self.with_arguments(index) };
        self.place(step, depth)
    }

    pub(super) fn with_arguments(&mut self, index: CallIndex) -> Step {
        let draw = |domain: &Domain| match *domain {
            Domain::Between(least, most) => Some(self.rng.i32(least..=most)),
            Domain::Key => self.rng.choice(&self.keys).copied(),
            Domain::Fresh | Domain::Caller | Domain::Thread => None,
        };
        let arguments = self.object.call(index).domains.iter().filter_map(draw).collect();
        Step { arguments, ..self.object.step(index) }
    }

    /// Gives a step its handle, and perhaps calls inside it.
    fn place(&mut self, mut step: Step, depth: usize) -> Option<Step> {
        let def = self.object.def_of(&step);
        step.handle = self.handles.take(step.role)?;
        if depth < DEEPEST_NESTING && def.takes_calls_inside(step.polling) {
            // A future that is resumed at once is simply awaited.
            let least = usize::from(step.polling == Polling::Resume);
            let count = [0, 0, 0, 1, 1, 2][self.rng.usize(..6)].max(least);
            step.inside = (0..count).filter_map(|_| self.step(None, depth + 1, true)).collect();
        }
        if !def.is_last {
            self.handles.give_back(step.role, step.handle);
        }
        Some(step)
    }
}
