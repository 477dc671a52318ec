//! What more can be said of a call once it has been added.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::Poll;

use crate::definition::CallDef;
use crate::model::{Alternatives, Expected, Phase, State};
use crate::role::erase;
use crate::{Arguments, Model, Shareable};

/// A call that was just added to a [`Role`](crate::Role). It takes arguments from `A`, acts on the
/// model `M` and returns `R`.
pub struct Call<'a, M, A, R> {
    def: &'a mut CallDef,
    arguments: A,
    expect: fn(R) -> Expected,
    model: PhantomData<fn(M)>,
}

/// A call that gives a guard over an `R`, or `None`.
pub type Guard<'a, M, A, R> = Call<'a, M, A, Option<R>>;

impl<'a, M: Model, A: Arguments, R> Call<'a, M, A, R> {
    pub(crate) fn new(def: &'a mut CallDef, arguments: A, expect: fn(R) -> Expected) -> Self {
        Self { def, arguments, expect, model: PhantomData }
    }

    pub(crate) fn def(&mut self) -> &mut CallDef {
        self.def
    }

    fn first_phase(&mut self) -> &mut Phase {
        Arc::get_mut(&mut self.def.phases[0]).expect("no plan refers to an unfinished object")
    }

    /// Lets the call return any of these results, with no effect, if another call overlaps it.
    /// This is for a `try_lock` that may fail spuriously, or a `steal` that may ask for a retry.
    pub fn under_contention<I: IntoIterator<Item = R>>(
        mut self,
        results: impl Fn(&M, A::Value) -> I + Shareable,
    ) -> Self
    where
        R: 'static,
    {
        let alternatives = self.alternatives(move |state, value| {
            let results = results(state, value).into_iter();
            results.map(|result| (Poll::Ready(result), state.clone())).collect()
        });
        self.first_phase().under_contention.push(alternatives);
        self
    }

    /// Lets the call return anything, with no effect, if another call overlaps it. This is for an
    /// iterator that is no snapshot. Its memory accesses are still checked.
    pub fn anything_under_contention(mut self) -> Self {
        let anything: Alternatives =
            Box::new(|state, _| vec![(Poll::Ready(Expected::Anything), state.clone())]);
        self.first_phase().under_contention.push(anything);
        self
    }

    /// Gives what else the call may do in a state: each further result, with the state that it
    /// leaves. `Pending` with a new state is one step of a call that takes several.
    pub fn may_also(
        mut self,
        outcomes: impl Fn(&M, A::Value) -> Vec<(Poll<R>, M)> + Shareable,
    ) -> Self
    where
        R: 'static,
    {
        let alternatives = self.alternatives(outcomes);
        self.first_phase().alternatives.push(alternatives);
        self
    }

    /// Says whether a call that takes several steps can still return the result with this `Debug` text.
    /// Without it, the judge tries every way in which the steps of such calls can interleave.
    pub(crate) fn leads_to(
        mut self,
        leads_to: impl Fn(&M, A::Value, &str) -> bool + Shareable,
    ) -> Self {
        let arguments = self.arguments.clone();
        self.first_phase().leads_to = Some(Box::new(move |state, mut numbers, result| {
            leads_to(state.get(), arguments.value(&mut numbers), result)
        }));
        self
    }

    fn alternatives(
        &self,
        outcomes: impl Fn(&M, A::Value) -> Vec<(Poll<R>, M)> + Shareable,
    ) -> Alternatives
    where
        R: 'static,
    {
        let (arguments, expect) = (self.arguments.clone(), self.expect);
        Box::new(move |state, mut numbers| {
            let outcomes = outcomes(state.get(), arguments.value(&mut numbers)).into_iter();
            outcomes.map(|(result, next)| (result.map(expect), State::new(next))).collect()
        })
    }

    /// Says that no call may follow this one on its handle. For a method that takes `self`, keep
    /// the handle in an `Option` and take it out.
    pub fn last(self) -> Self {
        self.def.is_last = true;
        self
    }

    /// Says what dropping the unfinished future does to the model. By default it does nothing.
    pub fn on_cancel(self, model: impl Fn(&mut M, A::Value) + Shareable) -> Self {
        self.def.on_cancel = Some(erase(self.arguments.clone(), model));
        self
    }

    /// Says that a future that is dropped unfinished may have had its whole effect.
    pub fn may_finish_when_cancelled(self) -> Self {
        self.def.may_finish_when_cancelled = true;
        self
    }
}

impl<M: Model, A: Arguments, R: Debug> Guard<'_, M, A, R> {
    /// Says that a thread that holds the guard may make the calls that do not wait, through other
    /// handles. Leave this out if such a call could block on the guard, as a map's `insert` can.
    pub fn allows_calls_while_held(self) -> Self {
        self.def.allows_calls_while_held = true;
        self
    }

    /// Adds a step before the release, such as an upgrade. The adapter calls [`Hold::with`] once
    /// more when it has made that step.
    pub fn then(
        self,
        name: &'static str,
        model: impl Fn(&mut M, A::Value) -> Poll<R> + Shareable,
    ) -> Self {
        let model = move |state: &mut M, value| model(state, value).map(|it| Expected::of(&it));
        let phase = Phase::new(name, erase(self.arguments.clone(), model));
        self.def.phases.insert(self.def.phases.len() - 1, phase);
        self
    }
}

/// How an adapter says that it has a guard. If it returns without using this, it got none.
pub struct Hold<'a, R> {
    hold: &'a dyn Fn(&dyn Debug),
    protected: PhantomData<fn(&R)>,
}

impl<'a, R: Debug> Hold<'a, R> {
    pub(crate) fn new(hold: &'a dyn Fn(&dyn Debug)) -> Self {
        Self { hold, protected: PhantomData }
    }

    /// Reports what the guard protects, and holds the guard while the scenario goes on.
    /// `protected` must read the same at the end of that.
    pub fn with(&self, protected: &R) {
        (self.hold)(protected);
    }
}
