//! Ends the process with a finding. Left to themselves, both engines unwind through the queue's
//! `Drop` code, which touches the model again and aborts.

use evidence::{Finding, FindingKind, TimeUnit, Timeline};
use oracle::End;
use oracle::execute::{Call, Outcome, timeline};
use oracle::judge::open_calls;

use super::clock::Time;
use super::site::shorten;
use super::state::{STATE, with};
use super::threads::Status;

pub(super) fn thread_name(thread: usize) -> String {
    if thread == 0 { "main".to_owned() } else { format!("thread {thread}") }
}

fn exit(end: End) -> ! {
    let (exit, tally) = with(|state| (state.searching().exit, state.searching().tally));
    exit(tally.result(end))
}

/// Ends the search as inconclusive.
pub(crate) fn give_up(reason: String) -> ! {
    exit(End::Inconclusive(reason))
}

/// Ends the search with a finding, and adds the steps to its timeline.
pub(crate) fn fail(finding: Finding) -> ! {
    exit(with_steps(finding, &[]).into())
}

/// Ends the search with a fault in the steps at these times.
pub(super) fn fail_at(kind: FindingKind, message: String, times: &[Time]) -> ! {
    exit(finding_at(kind, message, times).into())
}

fn finding_at(kind: FindingKind, message: String, times: &[Time]) -> Finding {
    let me = with(|state| state.me);
    with_steps(with_calls(Finding::new(kind, message), |call| call.lane.thread() == me), times)
}

/// Ends the search because the calls under way never return.
pub(super) fn stuck(kind: FindingKind, how: &str) -> ! {
    let who = with(|state| match &state.search.as_ref().and_then(|search| search.calls.clone()) {
        Some(calls) => open_calls(&calls.log.calls()).0,
        None => {
            let unfinished = (0..state.threads.len())
                .filter(|&thread| state.threads[thread].status != Status::Finished);
            unfinished.map(thread_name).collect::<Vec<_>>().join(", ")
        }
    });
    let after_stale_load = with(|state| state.stale_reads > 0);
    let cause = if after_stale_load { "after a stale load, " } else { "" };
    let finding = Finding::new(kind, format!("{cause}{how}; stuck: {who}"));
    fail(with_calls(Finding { after_stale_load, ..finding }, |_| true))
}

/// Adds a script's calls, and marks those of the open ones that are to blame.
fn with_calls(finding: Finding, is_to_blame: impl Fn(&Call) -> bool) -> Finding {
    let Some(executed) = with(|state| state.search.as_ref()?.calls.clone()) else { return finding };
    let calls = executed.log.calls();
    let marked: Vec<usize> = (0..calls.len())
        .filter(|&index| calls[index].outcome == Outcome::Open && is_to_blame(&calls[index]))
        .collect();
    finding.with_timeline(timeline(&executed.script, &calls, &marked))
}

fn with_steps(mut finding: Finding, marked: &[Time]) -> Finding {
    with(|state| {
        let timeline = finding.timeline.get_or_insert_with(|| Timeline {
            title: "the failing schedule".to_owned(),
            unit: TimeUnit::Steps,
            lanes: (0..state.threads.len()).map(thread_name).collect(),
            spans: Vec::new(),
        });
        timeline.spans.extend(state.spans(marked));
        timeline.spans.sort_by_key(|span| span.start);
    });
    finding
}

/// Makes a panic in the checked code a finding. One in an engine or in the runtime is printed and
/// ends the process as our own fault, so that it is never taken for a caught fault.
pub(crate) fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let is_ours = STATE.with(|state| {
            state.try_borrow().map_or(true, |state| state.is_in_engine || state.threads.is_empty())
        });
        if is_ours {
            // loom's coroutines end by a panic with no message, which they catch themselves.
            if panic.payload_as_str().is_none() {
                return;
            }
            eprintln!("{panic}");
            std::process::exit(oracle::OWN_FAULT_STATUS);
        }
        let message = panic.payload_as_str().unwrap_or("(no message)");
        let place = panic.location().map_or_else(String::new, |place| {
            format!(" at {}:{}", shorten(place.file().as_ref()).display(), place.line())
        });
        fail_at(
            FindingKind::Panic,
            format!("{} panicked{place}: {message}", thread_name(with(|state| state.me))),
            &[],
        );
    }));
}
