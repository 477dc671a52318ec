//! Executes one script again and again, each time on a fresh queue.

mod hooks;
mod leaks;
mod racers;
mod round;
#[cfg(unix)]
mod stall;

use std::panic::PanicHookInfo;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use evidence::{Finding, FindingKind};
use fastrand::Rng;
use oracle::execute::timeline;
use oracle::judge::{CachingChecker, Pass, open_calls};
use oracle::{End, Exit, Ledger, OWN_FAULT_STATUS, Script, SearchResult, Subject};
use serde::{Deserialize, Serialize};

use crate::watchdog;
use hooks::RoundTiming;
use leaks::Leaks;
use round::SharedRun;

/// How long real threads go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StressBudget {
    /// The source of the delays between calls.
    pub seed: u64,
    /// A race is repeated for this long, since how many rounds fit depends on the machine's load.
    pub race_us: u64,
    /// How long every thread must be stuck before it is a hang.
    #[serde(rename = "patience_ms")]
    pub hang_timeout_ms: u64,
}

impl StressBudget {
    pub(crate) fn hang_timeout(self) -> Duration {
        Duration::from_millis(self.hang_timeout_ms)
    }

    /// There are always two rounds, one for each pass.
    pub(crate) fn is_spent(self, rounds: u64, start: Instant) -> bool {
        rounds >= 2 && start.elapsed() >= Duration::from_micros(self.race_us)
    }
}

/// Executes a script: once if it has no racing threads, and otherwise for as long as `budget` says.
pub fn run_script(
    subject: &Subject,
    script: &Script,
    budget: StressBudget,
    exit: Exit,
) -> SearchResult {
    let shared = Arc::new(SharedRun::new(script.clone(), subject.real));
    let _watch = guard(&shared, budget, exit);
    let mut checker = CachingChecker::new(subject.contract);
    let mut leaks = Leaks::new(script);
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
            .unwrap_or_else(|| RoundTiming::random(&mut rng, pass, script.threads.len()));
        let round = shared.execute(timing);
        let calls = shared.log.calls();
        if let Err(finding) = checker.judge(script, &calls, timing.pass, round.audit) {
            break End::Failed(finding);
        }
        if let Some(finding) = leaks.judge(&round, timing) {
            break finding.with_timeline(timeline(script, &calls, &[calls.len() - 1])).into();
        }
        if (!is_race || budget.is_spent(rounds, start)) && !leaks.wants_more_rounds() {
            break End::Passed;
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
        exit(SearchResult::new(
            [],
            panicked(panic).with_timeline(timeline(&panicking.script, &calls, &open)).into(),
        ));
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

pub(crate) fn panicked(panic: &PanicHookInfo<'_>) -> Finding {
    Finding::new(FindingKind::Panic, panic.to_string().replacen('\n', " ", 1))
}
