use std::time::Instant;

use evidence::{Check, Settings};

/// What a check is run with.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// The seed and profile.
    pub settings: Settings,
    /// How many messages each delivery run sends.
    pub deliveries: u32,
}

impl Context {
    /// How many messages a delivery run sends unless it is told otherwise.
    pub const DELIVERIES: u32 = 10_000;
}

/// Whether other checks may run at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cores {
    /// The check computes on one thread.
    Shared,
    /// The check races real threads, which need the cores to themselves.
    Exclusive,
}

/// A check that has not run yet.
pub struct CheckDef {
    /// A path that starts with the kind of check, such as `stress/` or `planted/`.
    pub id: String,
    /// The closing line that it counts towards.
    pub suite: &'static str,
    /// Whether other checks may run at the same time.
    pub cores: Cores,
    run: Box<dyn Fn(&Context) -> Check + Send + Sync>,
}

impl CheckDef {
    /// A check that shares the cores.
    pub fn new(
        suite: &'static str,
        id: impl Into<String>,
        run: impl Fn(&Context) -> Check + Send + Sync + 'static,
    ) -> Self {
        Self { id: id.into(), suite, cores: Cores::Shared, run: Box::new(run) }
    }

    /// Gives the check the cores to itself.
    #[must_use]
    pub fn exclusive(self) -> Self {
        Self { cores: Cores::Exclusive, ..self }
    }

    /// Runs the check, and fills in its id, suite and time.
    pub fn run(&self, context: &Context) -> Check {
        let start = Instant::now();
        let mut check = (self.run)(context).named(&self.id);
        check.suite = Some(self.suite.to_owned());
        check.elapsed_ms = start.elapsed().as_millis() as u64;
        check
    }
}
