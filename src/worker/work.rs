use std::sync::Arc;

use evidence::Finding;
use model_check::{Model, Mutation, Search};
use oracle::{Allowance, Program, Script, Subject};
use serde::{Deserialize, Serialize};
use stress::{Delivery, RealThreads, StressBudget};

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
    /// Any other concurrent code.
    Program(NamedProgram),
}

impl Target {
    /// The name that a worker finds it by.
    pub fn name(&self) -> &str {
        match self {
            Self::Queue(subject) => &subject.name,
            Self::Program(program) => &program.name,
        }
    }
}

/// An engine, and how far it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Method {
    Threads(StressBudget),
    Model(Search),
}

/// One piece of work. Saved failures hold these, so old forms must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WorkItem {
    Script { script: Script, method: Method },
    Program(Method),
    Delivery(Delivery),
    Mutant { script: Script, search: Search, mutation: Mutation },
}

impl WorkItem {
    /// How a model checker runs it, if one does.
    pub(crate) fn search(&self) -> Option<Search> {
        match *self {
            Self::Script { method: Method::Model(search), .. }
            | Self::Program(Method::Model(search))
            | Self::Mutant { search, .. } => Some(search),
            _ => None,
        }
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
        self.search().is_some()
            || matches!(self, Self::Script { script, .. } if script.threads.is_empty())
    }

    /// Whether it takes the instrumented twin of this program.
    pub(crate) fn needs_instrumenting(&self, target: &Target) -> bool {
        self.search().is_some()
            && matches!(target, Target::Queue(subject) if subject.modelled.is_none())
    }

    /// Whether `target` can do it. Only a saved failure can ask for what it cannot.
    pub(crate) fn suits(&self, target: &Target) -> bool {
        match (self, target) {
            (Self::Script { script, .. }, Target::Queue(subject)) => subject.admits(script),
            (Self::Delivery(delivery), Target::Queue(subject)) => delivery.suits(subject),
            (Self::Program(_), Target::Program(_)) => true,
            _ => false,
        }
    }
}
