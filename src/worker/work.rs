use std::sync::Arc;

use evidence::Finding;
use model_check::{Exploration, Model, Mutation, Search};
use object::{Blocking, Plan, Scenario};
use oracle::{Allowance, Program, Script, Subject};
use serde::{Deserialize, Serialize};
use stress::{Delivery, RealThreads, StressBudget};

use crate::NamedObject;

type Erased = Arc<dyn Fn() -> Result<(), Box<Finding>> + Send + Sync>;

/// A [`Program`] that a worker can find by name.
#[derive(Clone)]
pub struct NamedProgram {
    /// Its name, which no other program or subject has.
    pub name: String,
    pub(super) real: Erased,
    pub(super) modelled: Erased,
}

impl NamedProgram {
    /// Builds the program for real threads and for the model checkers.
    pub fn new(name: impl Into<String>, program: impl Program) -> Self {
        let program = Arc::new(program);
        let twin = program.clone();
        Self {
            name: name.into(),
            real: Arc::new(move || program.run::<RealThreads>()),
            modelled: Arc::new(move || twin.run::<Model>()),
        }
    }
}

/// What a worker runs work items on.
#[derive(Clone)]
pub enum Target {
    /// A queue.
    Queue(Subject),
    /// An object with a sequential model.
    Object(NamedObject),
    /// Any other concurrent code.
    Program(NamedProgram),
}

impl Target {
    /// The name that a worker finds it by.
    pub fn name(&self) -> &str {
        match self {
            Self::Queue(subject) => &subject.name,
            Self::Object(object) => &object.name,
            Self::Program(program) => &program.name,
        }
    }
}

/// An engine, and how far it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    Threads(StressBudget),
    Explorer(Exploration),
    /// Under shuttle or loom.
    Model(Search),
}

/// One piece of work. Saved failures hold these, so old forms must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WorkItem {
    Script {
        script: Script,
        method: Method,
    },
    Scenario {
        scenario: Scenario,
        method: Method,
    },
    /// Asks how much the last call of a scenario with no race allocates.
    Measure {
        scenario: Scenario,
        hang_timeout_ms: u64,
    },
    Program(Method),
    Delivery(Delivery),
    /// Work on the explorer, with an ordering weakened.
    Mutant {
        work: Box<Self>,
        mutation: Mutation,
    },
}

impl WorkItem {
    /// The same calls on another engine, or with another budget.
    pub(crate) fn with_method(mut self, new: Method) -> Self {
        if let Self::Script { method, .. } | Self::Scenario { method, .. } | Self::Program(method) =
            &mut self
        {
            *method = new;
        }
        self
    }

    /// How its calls are run, if they can be in several ways.
    pub(crate) fn method(&self) -> Option<Method> {
        match self {
            Self::Script { method, .. } | Self::Scenario { method, .. } | Self::Program(method) => {
                Some(*method)
            }
            Self::Mutant { work, .. } => work.method(),
            Self::Measure { .. } | Self::Delivery(_) => None,
        }
    }

    /// How shuttle or loom runs it, if one does.
    pub(crate) fn search(&self) -> Option<Search> {
        if let Method::Model(search) = self.method()? { Some(search) } else { None }
    }

    pub(crate) fn is_model_checked(&self) -> bool {
        matches!(self.method(), Some(Method::Explorer(_) | Method::Model(_)))
    }

    /// The same work, judged as if the contract had these allowances too.
    pub(crate) fn assuming(&self, allowances: &[Allowance]) -> Self {
        let mut work = self.clone();
        if let Self::Script { script, .. } = &mut work {
            script.assumed = allowances.to_vec();
        }
        work
    }

    /// Whether it does the same every time.
    pub(crate) fn is_deterministic(&self) -> bool {
        self.is_model_checked()
            || matches!(self, Self::Script { script, .. } if script.threads.is_empty())
            || matches!(self, Self::Scenario { scenario, .. } if !scenario.is_race())
    }

    /// Whether `target` can do it. Only a saved failure can ask for what it cannot.
    pub(crate) fn suits(&self, target: &Target) -> bool {
        match (self, target) {
            (Self::Script { script, .. }, Target::Queue(subject)) => subject.admits(script),
            (Self::Delivery(delivery), Target::Queue(subject)) => delivery.suits(subject),
            (Self::Scenario { scenario, method: Method::Threads(_) }, Target::Object(named)) => {
                scenario.always_ends(&(named.define)())
            }
            (Self::Scenario { scenario, .. }, Target::Object(named)) => {
                Plan::new(&(named.define)(), scenario)
                    .is_ok_and(|plan| !matches!(plan.blocking(), Blocking::OnMainThread(_)))
            }
            (Self::Program(_), Target::Program(_)) => true,
            _ => false,
        }
    }
}
