//! An object with its types erased: what the generator, the interpreter and the judge work from.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use crate::OwnScenario;
use crate::arguments::{Domain, Numbers};
use crate::execute::Frame;
use crate::model::{Apply, Phase, State};

pub(crate) const MOST_ROLES: usize = 2;
const MOST_THREADS: usize = 6;
const MOST_CALLS: usize = 6;

pub(crate) type Handle = Box<dyn Any + Send>;
pub(crate) type Create = Box<dyn Fn() -> [Option<Handle>; MOST_ROLES] + Send + Sync>;
type CloneHandle = Box<dyn Fn(&Handle) -> Handle + Send + Sync>;
type CountClone = Box<dyn Fn(&mut State) + Send + Sync>;
pub(crate) type Run = Box<dyn Fn(&mut Option<Handle>, Numbers, &Frame<'_>) + Send + Sync>;

/// A concurrent object with its sequential model, ready to be checked.
///
/// Make one with `into()` from a [`Role`](crate::Role), a pair of roles, or one of the
/// [`kinds`](crate::kinds). Its own methods set how it is searched.
pub struct Object {
    pub(crate) create: Create,
    pub(crate) model: State,
    pub(crate) roles: Vec<RoleDef>,
    pub(crate) threads: usize,
    pub(crate) calls_per_thread: usize,
    pub(crate) longest_setup: Option<u32>,
    pub(crate) effort: f64,
    pub(crate) is_totally_ordered: bool,
    pub(crate) scenarios: Vec<OwnScenario>,
}

pub(crate) struct RoleDef {
    pub(crate) name: &'static str,
    pub(crate) clone: Option<CloneHandle>,
    pub(crate) on_clone: Option<CountClone>,
    pub(crate) calls: Vec<CallDef>,
}

pub(crate) struct CallDef {
    pub(crate) name: Cow<'static, str>,
    pub(crate) domains: Vec<Domain>,
    pub(crate) show_arguments: Box<dyn Fn(Numbers) -> String + Send + Sync>,
    pub(crate) run: Run,
    pub(crate) phases: Vec<Arc<Phase>>,
    pub(crate) style: Style,
    /// No call may follow it on its handle.
    pub(crate) is_last: bool,
    pub(crate) allows_calls_while_held: bool,
    pub(crate) on_cancel: Option<Apply<()>>,
    pub(crate) may_finish_when_cancelled: bool,
}

/// How a call waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Immediate,
    Blocking,
    Future,
}

/// A call by the indices of its role and of its place in that role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CallIndex {
    pub(crate) role: usize,
    pub(crate) call: usize,
}

impl CallDef {
    pub(crate) fn gives_guard(&self) -> bool {
        self.phases.len() > 1
    }

    /// The state once this call's future is dropped unfinished.
    pub(crate) fn cancelled(&self, mut state: State, numbers: Numbers) -> State {
        self.on_cancel.iter().for_each(|cancel| cancel(&mut state, numbers));
        state
    }
}

impl Object {
    pub(crate) fn new(create: Create, model: State, roles: Vec<RoleDef>) -> Self {
        Self {
            create,
            model,
            roles,
            threads: 3,
            calls_per_thread: 3,
            longest_setup: None,
            effort: 1.0,
            is_totally_ordered: false,
            scenarios: Vec::new(),
        }
    }

    /// Sets the most threads that race in a generated scenario, from 2 to 6. The default is 3.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        assert!((2..=MOST_THREADS).contains(&threads), "threads must be from 2 to {MOST_THREADS}");
        Self { threads, ..self }
    }

    /// Sets the most calls of a racing thread in a generated scenario, from 1 to 6. The default is 3.
    #[must_use]
    pub fn calls_per_thread(self, calls: usize) -> Self {
        assert!((1..=MOST_CALLS).contains(&calls), "calls must be from 1 to {MOST_CALLS}");
        Self { calls_per_thread: calls, ..self }
    }

    /// Sets how often a set-up may repeat a call to reach a resize or a wrap, up to 2,000. The
    /// default is 70, 140 or 1,100, by profile.
    #[must_use]
    pub fn longest_setup(self, repeats: u32) -> Self {
        assert!(repeats <= 2_000, "a set-up may repeat a call at most 2,000 times");
        Self { longest_setup: Some(repeats), ..self }
    }

    /// Multiplies the profile's budget of scenarios and executions, by 0.01 to 1,000.
    #[must_use]
    pub fn budget(self, factor: f64) -> Self {
        assert!((0.01..=1e3).contains(&factor), "the budget's factor must be from 0.01 to 1,000");
        Self { effort: factor, ..self }
    }

    /// Promises that all threads agree on one order of the calls, even under weak memory.
    ///
    /// By default, after a stale load, each thread's read-only calls may be explained by an order
    /// of their own. Acquire and Release give no more than that; SeqCst or a lock does.
    #[must_use]
    pub fn totally_ordered(self) -> Self {
        Self { is_totally_ordered: true, ..self }
    }

    /// Adds a scenario of your own to the generated ones.
    #[must_use]
    pub fn scenario(mut self, scenario: OwnScenario) -> Self {
        self.scenarios.push(scenario);
        self
    }

    pub(crate) fn call(&self, index: CallIndex) -> &CallDef {
        &self.roles[index.role].calls[index.call]
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = CallIndex> {
        let roles = self.roles.iter().enumerate();
        roles.flat_map(|(role, def)| (0..def.calls.len()).map(move |call| CallIndex { role, call }))
    }

    pub(crate) fn find(&self, role: usize, name: &str) -> Option<CallIndex> {
        let call = self.roles.get(role)?.calls.iter().position(|call| call.name == name)?;
        Some(CallIndex { role, call })
    }

    /// The names of its calls, as `role.call` if it has two roles.
    pub fn call_names(&self) -> Vec<String> {
        self.calls().map(|index| self.call_name(index)).collect()
    }

    pub(crate) fn call_name(&self, index: CallIndex) -> String {
        match self.roles.len() {
            1 => self.call(index).name.to_string(),
            _ => format!("{}.{}", self.roles[index.role].name, self.call(index).name),
        }
    }
}
