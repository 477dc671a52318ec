use evidence::{Check, Profile};
use oracle::Subject;

use super::canary;

/// A subject that the model checkers can run.
#[derive(Clone)]
pub(super) struct Modelled {
    pub(super) subject: Subject,
    pub(super) profile: Profile,
    /// For a subject that runs instrumented.
    pub(super) canary: Option<Subject>,
}

impl Modelled {
    /// The check that `run` makes, unless the instrumentation is not to be trusted.
    pub(super) fn if_trusted(&self, summary: &str, run: impl FnOnce() -> Check) -> Check {
        let Some(Err(reason)) = self.canary.as_ref().map(canary::proof) else { return run() };
        let mut check = Check::new(summary);
        check.inconclusive(reason);
        check
    }
}
