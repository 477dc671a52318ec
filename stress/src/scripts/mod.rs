//! Plays one script again and again, each time on a fresh queue.

mod host;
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
use oracle::judge::{Referee, Stamps, open_calls};
use oracle::play::timeline;
use oracle::{End, Exit, Ledger, OWN_FAULT_STATUS, Script, Subject, Trial};
use serde::{Deserialize, Serialize};

use crate::watchdog;
use host::Pace;
use leaks::Leaks;
use round::Arena;

/// How long real threads go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    /// The source of the delays between calls.
    pub seed: u64,
    /// A race is repeated for this long, since how many rounds fit depends on the machine's load.
    pub race_us: u64,
    /// How long every thread must be stuck before it is a hang.
    pub patience_ms: u64,
}

impl Effort {
    pub(crate) fn patience(self) -> Duration {
        Duration::from_millis(self.patience_ms)
    }

    /// There are always two rounds, one for each pass.
    pub(crate) fn is_spent(self, rounds: u64, start: Instant) -> bool {
        rounds >= 2 && start.elapsed() >= Duration::from_micros(self.race_us)
    }
}

/// Plays a script: once if it has no racing threads, and otherwise for as long as `effort` says.
pub fn run_script(subject: &Subject, script: &Script, effort: Effort, exit: Exit) -> Trial {
    let arena = Arc::new(Arena::new(script.clone(), subject.real));
    let _watch = guard(&arena, effort, exit);
    let mut referee = Referee::new(subject.contract);
    let mut leaks = Leaks::new(script);
    let mut rng = Rng::with_seed(effort.seed);
    let is_race = !script.threads.is_empty();

    let start = Instant::now();
    let end = loop {
        let rounds = arena.rounds.fetch_add(1, Relaxed) as u64 + 1;
        let stamps =
            if is_race && rounds.is_multiple_of(2) { Stamps::Loose } else { Stamps::Synchronising };
        let pace = leaks
            .pace_to_repeat(&mut rng)
            .unwrap_or_else(|| Pace::random(&mut rng, stamps, script.threads.len()));
        let round = arena.play(pace);
        let calls = arena.log.calls();
        if let Err(finding) = referee.judge(script, &calls, pace.stamps, round.audit) {
            break End::Failed(finding);
        }
        if let Some(finding) = leaks.judge(&round, pace) {
            break finding.with_timeline(timeline(script, &calls, &[calls.len() - 1])).into();
        }
        if (!is_race || effort.is_spent(rounds, start)) && !leaks.wants_more_rounds() {
            break End::Passed;
        }
    };
    let rounds = arena.rounds.load(Relaxed) as u64;
    match is_race {
        true => Trial::new([("rounds", rounds), ("histories", referee.histories())], end),
        false => Trial::new([("calls", arena.log.progress() as u64)], end),
    }
}

/// Turns a hang or a panic into a finding.
fn guard(arena: &Arc<Arena>, effort: Effort, exit: Exit) -> watchdog::Guard {
    let (watched, hung, panicking) = (arena.clone(), arena.clone(), arena.clone());
    std::panic::set_hook(Box::new(move |panic| {
        // A lock that an item's panic has poisoned may well panic in turn.
        if Ledger::has_panicked() {
            return;
        }
        let calls = panicking.log.calls();
        let (_, mut open) = open_calls(&calls);
        open.retain(|&call| {
            host::calling_lane().is_none_or(|lane| lane == calls[call].lane.thread())
        });
        if open.is_empty() {
            eprintln!("{panic}");
            std::process::exit(OWN_FAULT_STATUS);
        }
        exit(Trial::new(
            [],
            panicked(panic).with_timeline(timeline(&panicking.script, &calls, &open)).into(),
        ));
    }));
    let progress =
        move || (watched.rounds.load(Relaxed) << 24).wrapping_add(watched.log.progress());
    watchdog::watch(effort.patience(), progress, move || {
        let calls = hung.log.calls();
        // With no call open, it is the judge that takes its time.
        if let (who, open) = open_calls(&calls)
            && !open.is_empty()
        {
            let finding = Finding::new(FindingKind::Hang, format!("no call returns; stuck: {who}"));
            exit(Trial::new(
                [],
                finding.with_timeline(timeline(&hung.script, &calls, &open)).into(),
            ));
        }
    })
}

pub(crate) fn panicked(panic: &PanicHookInfo<'_>) -> Finding {
    Finding::new(FindingKind::Panic, panic.to_string().replacen('\n', " ", 1))
}
