//! A queue that hangs in one check mostly hangs in dozens, and each would wait out the hang timeout
//! twice. Once one hang has stood up to the full hang timeout the run has failed whatever else it
//! finds, so later hangs are called sooner.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use evidence::{Finding, FindingKind};

use crate::worker::WorkItem;

const LATER_HANG_TIMEOUT_MS: u64 = 200;

/// Relaxed: it publishes nothing, and a late reader only waits longer.
static HAS_HUNG: AtomicBool = AtomicBool::new(false);

pub(super) fn note(finding: &Finding) {
    HAS_HUNG.fetch_or(finding.kind == FindingKind::Hang, Relaxed);
}

pub(super) fn are_known() -> bool {
    HAS_HUNG.load(Relaxed)
}

/// The work items, with the hang timeout that they are due by now.
pub(super) fn with_current_timeout(work_items: &[WorkItem]) -> Cow<'_, [WorkItem]> {
    let mut work_items = Cow::Borrowed(work_items);
    if are_known() {
        for work in work_items.to_mut() {
            match work {
                WorkItem::Script { method, .. }
                | WorkItem::Scenario { method, .. }
                | WorkItem::Program(method) => {
                    *method = method.with_hang_timeout_ms(LATER_HANG_TIMEOUT_MS);
                }
                WorkItem::Delivery(delivery) => delivery.hang_timeout_ms = LATER_HANG_TIMEOUT_MS,
                WorkItem::Mutant { .. } | WorkItem::Measure { .. } => {}
            }
        }
    }
    work_items
}
