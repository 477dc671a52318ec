//! A queue that hangs in one check mostly hangs in dozens, and each would wait out the patience
//! twice. Once one hang has stood up to the full patience the run has failed whatever else it
//! finds, so later hangs are called sooner.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use evidence::{Finding, FindingKind};

use crate::worker::Task;

const LATER_PATIENCE_MS: u64 = 200;

/// Relaxed: it publishes nothing, and a late reader only waits longer.
static HAS_HUNG: AtomicBool = AtomicBool::new(false);

pub(super) fn note(finding: &Finding) {
    HAS_HUNG.fetch_or(finding.kind == FindingKind::Hang, Relaxed);
}

pub(super) fn are_known() -> bool {
    HAS_HUNG.load(Relaxed)
}

/// The tasks, with the patience that they are due by now.
pub(super) fn hastened(tasks: &[Task]) -> Cow<'_, [Task]> {
    let mut tasks = Cow::Borrowed(tasks);
    if are_known() {
        for task in tasks.to_mut() {
            match task {
                Task::Script { method, .. } | Task::Program(method) => {
                    *method = method.with_patience_ms(LATER_PATIENCE_MS);
                }
                Task::Delivery(delivery) => delivery.patience_ms = LATER_PATIENCE_MS,
                Task::Mutant { .. } => {}
            }
        }
    }
    tasks
}
