//! A user's model with its types erased, as a [`Specification`].

use std::any::Any;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::task::Poll;

use oracle::Specification;

use crate::arguments::Numbers;
use crate::record::Ending;

/// The state of a sequential model, such as a `Vec` or a `BTreeMap`. A search copies states and
/// remembers those that it has seen, so states that behave alike should be equal.
pub trait Model: Clone + Eq + Hash + Send + Sync + 'static {}

impl<M: Clone + Eq + Hash + Send + Sync + 'static> Model for M {}

trait ErasedModel: Any + Send + Sync {
    fn copy(&self) -> Box<dyn ErasedModel>;
    fn equals(&self, other: &State) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
}

impl<M: Model> ErasedModel for M {
    fn copy(&self) -> Box<dyn ErasedModel> {
        Box::new(self.clone())
    }

    fn equals(&self, other: &State) -> bool {
        self == other.get::<M>()
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

/// A [`Model`] of any type.
pub(crate) struct State(Box<dyn ErasedModel>);

const ONE_MODEL: &str = "the roles of an object share one type of model";

impl State {
    pub(crate) fn new(model: impl Model) -> Self {
        Self(Box::new(model))
    }

    pub(crate) fn get<M: Model>(&self) -> &M {
        (&*self.0 as &dyn Any).downcast_ref().expect(ONE_MODEL)
    }

    pub(crate) fn get_mut<M: Model>(&mut self) -> &mut M {
        (&mut *self.0 as &mut dyn Any).downcast_mut().expect(ONE_MODEL)
    }
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self((*self.0).copy())
    }
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        (*self.0).equals(other)
    }
}

impl Eq for State {}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (*self.0).feed(hasher);
    }
}

/// What a model says that a call returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expected {
    /// A result with this `Debug` text.
    Text(String),
    /// The call asked for a guard and got none.
    NoGuard,
    /// Any result.
    Anything,
}

impl Expected {
    pub(crate) fn of(result: &dyn Debug) -> Self {
        Self::Text(format!("{result:?}"))
    }

    pub(crate) fn guard(result: Option<impl Debug>) -> Self {
        result.map_or(Self::NoGuard, |result| Self::of(&result))
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text(text) => text,
            Self::NoGuard => "no guard",
            Self::Anything => "anything",
        })
    }
}

pub(crate) type Apply<R> = Box<dyn Fn(&mut State, Numbers) -> R + Send + Sync>;
pub(crate) type Alternatives =
    Box<dyn Fn(&State, Numbers) -> Vec<(Poll<Expected>, State)> + Send + Sync>;

pub(crate) type LeadsTo = Box<dyn Fn(&State, Numbers, &str) -> bool + Send + Sync>;

/// A part of a call that takes effect at one instant. Most calls have one. A call that gives a
/// guard has one to acquire and one to release, and perhaps more between them.
pub(crate) struct Phase {
    /// Empty for the first, which goes by the call's name.
    pub(crate) name: &'static str,
    pub(crate) apply: Apply<Poll<Expected>>,
    pub(crate) alternatives: Vec<Alternatives>,
    /// Further alternatives, for when another call overlaps this one.
    pub(crate) under_contention: Vec<Alternatives>,
    /// Whether a call that has come to a state by a step of its own can still return a result.
    pub(crate) leads_to: Option<LeadsTo>,
}

impl Phase {
    pub(crate) fn new(name: &'static str, apply: Apply<Poll<Expected>>) -> Arc<Self> {
        Arc::new(Self {
            name,
            apply,
            alternatives: Vec::new(),
            under_contention: Vec::new(),
            leads_to: None,
        })
    }

    /// A phase that returns `()` and changes nothing.
    pub(crate) fn idle(name: &'static str) -> Arc<Self> {
        Self::new(name, Box::new(|_, _| Poll::Ready(Expected::of(&()))))
    }
}

/// A phase with its arguments.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) phase: Arc<Phase>,
    pub(crate) numbers: Numbers,
    pub(crate) is_contended: bool,
}

impl Invocation {
    pub(crate) fn has_alternatives(&self) -> bool {
        self.alternatives().next().is_some()
    }

    /// Whether the call, which has taken a step to this state, may yet end as it did.
    pub(crate) fn leads_to(&self, state: &State, ending: &Ending) -> bool {
        match (&self.phase.leads_to, ending) {
            (Some(leads_to), Ending::Returned(Expected::Text(text))) => {
                leads_to(state, self.numbers, text)
            }
            _ => true,
        }
    }

    fn alternatives(&self) -> impl Iterator<Item = &Alternatives> {
        let contended = self.phase.under_contention.iter().filter(|_| self.is_contended);
        self.phase.alternatives.iter().chain(contended)
    }
}

impl Specification for State {
    type Call = Invocation;
    type Return = Expected;

    fn apply(&mut self, call: &Invocation) -> Poll<Expected> {
        (call.phase.apply)(self, call.numbers)
    }

    fn alternatives(&self, call: &Invocation) -> Vec<(Poll<Expected>, Self)> {
        call.alternatives().flat_map(|alternatives| alternatives(self, call.numbers)).collect()
    }
}

impl State {
    /// Whether the call may go on waiting in this state for ever.
    pub(crate) fn keeps_waiting(&self, call: &Invocation) -> bool {
        self.outcomes(call).any(|(result, next)| result.is_pending() && next == *self)
    }
}
