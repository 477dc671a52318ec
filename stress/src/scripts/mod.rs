//! Executes one script again and again, each time on a fresh queue.

mod collector;
mod hooks;
mod leaks;
mod racers;
mod round;
#[cfg(unix)]
mod stall;

use std::panic::PanicHookInfo;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use evidence::{Finding, FindingKind};
use fastrand::Rng;
use oracle::execute::timeline;
use oracle::judge::{CachingChecker, Pass, open_calls};
use oracle::script::Wait;
use oracle::{End, Exit, Ledger, OWN_FAULT_STATUS, Script, SearchResult, Subject};

use crate::{StressBudget, watchdog};
use hooks::RoundTiming;
use leaks::Leaks;
use round::SharedRun;

/// Executes a script: once if it has no racing threads, and otherwise for as long as `budget` says.
pub fn run_script(
    subject: &Subject,
    script: &Script,
    budget: StressBudget,
    exit: Exit,
) -> SearchResult {
    let has_collector = collector::is_known(subject);
    let result = run_rounds(subject, script, has_collector, budget, exit);
    let End::Failed(finding) = &result.end else { return result };
    let is_false_alarm = match finding.kind {
        FindingKind::HeapLeak if !has_collector => {
            collector::is_found(subject, script, budget, exit)
        }
        FindingKind::HeapGrowth => {
            (has_collector || collector::is_found(subject, script, budget, exit))
                && !collector::keeps_growing(subject, script, budget, exit)
        }
        _ => false,
    };
    match finding.kind {
        _ if !is_false_alarm => result,
        FindingKind::HeapGrowth => SearchResult { end: End::Passed, ..result },
        _ => run_script(subject, script, budget, exit),
    }
}

fn run_rounds(
    subject: &Subject,
    script: &Script,
    has_collector: bool,
    budget: StressBudget,
    exit: Exit,
) -> SearchResult {
    let shared = Arc::new(SharedRun::new(script.clone(), subject.real));
    let _watch = guard(&shared, budget, exit);
    let mut checker = CachingChecker::new(subject.contract);
    let mut leaks = Leaks::new(script, has_collector);
    let mut rng = Rng::with_seed(budget.seed);
    let is_race = !script.threads.is_empty();

    let start = Instant::now();
    let end = loop {
        let rounds = shared.rounds.fetch_add(1, Relaxed) as u64 + 1;
        let pass = if is_race && rounds.is_multiple_of(2) {
            Pass::WeakMemory
        } else {
            Pass::Linearizability
        };
        let timing = leaks
            .timing_to_repeat(&mut rng)
            .unwrap_or_else(|| RoundTiming::random(&mut rng, pass, script.racers().count()));
        let round = shared.execute(timing);
        let calls = shared.log.calls();
        match checker.judge(script, &calls, timing.pass, round.audit) {
            Ok(()) => {}
            Err(_) if Some(start.elapsed()) >= Wait::Long.timeout() => {
                break End::Inconclusive("the process stood still for so long that a timeout which should never expire may have".to_owned());
            }
            Err(end) => break end,
        }
        if let Some(finding) = leaks.judge(&round, timing) {
            // The last of a thousand laps would not show the calls that led to them.
            let shown = match finding.kind {
                FindingKind::HeapGrowth => oracle::execute::plan(script),
                _ => timeline(script, &calls, &[calls.len() - 1]),
            };
            break finding.with_timeline(shown).into();
        }
        let end = if is_race { budget.end(rounds, start) } else { Some(End::Passed) };
        if let Some(end) = end.filter(|_| !leaks.wants_more_rounds()) {
            break end;
        }
    };
    let rounds = shared.rounds.load(Relaxed) as u64;
    match is_race {
        true => SearchResult::new([("rounds", rounds), ("histories", checker.histories())], end),
        false => SearchResult::new([("calls", shared.log.progress() as u64)], end),
    }
}

/// Turns a hang or a panic into a finding.
fn guard(shared: &Arc<SharedRun>, budget: StressBudget, exit: Exit) -> watchdog::Guard {
    let (watched, hung, panicking) = (shared.clone(), shared.clone(), shared.clone());
    std::panic::set_hook(Box::new(move |panic| {
        // A lock that an item's panic has poisoned may well panic in turn.
        if Ledger::has_panicked() {
            return;
        }
        let calls = panicking.log.calls();
        let (_, mut open) = open_calls(&calls);
        open.retain(|&call| {
            hooks::calling_lane().is_none_or(|lane| lane == calls[call].lane.thread())
        });
        if open.is_empty() {
            eprintln!("{panic}");
            std::process::exit(OWN_FAULT_STATUS);
        }
        let end = match panicked(panic) {
            End::Failed(finding) => {
                finding.with_timeline(timeline(&panicking.script, &calls, &open)).into()
            }
            end => end,
        };
        exit(SearchResult::new([], end));
    }));
    let progress =
        move || (watched.rounds.load(Relaxed) << 24).wrapping_add(watched.log.progress());
    watchdog::watch(budget.hang_timeout(), progress, move || {
        let calls = hung.log.calls();
        // With no call open, it is the judge that takes its time.
        if let (who, open) = open_calls(&calls)
            && !open.is_empty()
        {
            let finding = Finding::new(FindingKind::Hang, format!("no call returns; stuck: {who}"));
            exit(SearchResult::new(
                [],
                finding.with_timeline(timeline(&hung.script, &calls, &open)).into(),
            ));
        }
    })
}

/// How a panic ends a run: as a finding, unless the machine refused a thread or memory.
pub fn panicked(panic: &PanicHookInfo<'_>) -> End {
    let words = panic.to_string().replacen('\n', " ", 1);
    if oracle::is_out_of_resources(&words) {
        End::Inconclusive(format!("the machine is out of memory or threads: {words}"))
    } else {
        Finding::new(FindingKind::Panic, words).into()
    }
}
