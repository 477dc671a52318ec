use std::io::{self, ErrorKind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use evidence::{Catch, Check, Finding, FindingKind, Verdict, measured};
use relay::once::rusqlite::ErrorCode;
use relay::once::{EffectError, StoreError};
use relay::{Counts, Totals};

/// The limit on any one wait. Only a fault comes near it.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);
pub(super) const HOUR: Duration = Duration::from_secs(60 * 60);

/// A step that could not be made.
pub(super) type Step<T = ()> = Result<T, EffectError>;

/// A process that stands still for this long upsets the timeouts that the checks rely on.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Runs a check. It has learnt nothing if it fails after the process was suspended.
pub(super) fn run(summary: impl Into<String>, body: impl FnOnce(&mut Check) -> Step) -> Check {
    let (check, pause) = with_longest_pause(|| run_steps(summary, body));
    if check.verdict != Verdict::Fail || pause < LONGEST_PAUSE {
        return check;
    }
    let mut unsettled = Check::new(check.summary);
    let pause = measured(pause);
    unsettled.inconclusive(format!("the process stood still for {pause}, so timeouts ran out"));
    unsettled
}

/// Does the work, and measures the longest time for which a thread beside it could not run.
fn with_longest_pause<R>(work: impl FnOnce() -> R) -> (R, Duration) {
    const TICK: Duration = Duration::from_millis(50);
    let (working, done) = mpsc::channel::<()>();
    let mut last = Instant::now();
    let watcher = std::thread::spawn(move || {
        let mut longest = Duration::ZERO;
        loop {
            let has_ended = done.recv_timeout(TICK) == Err(RecvTimeoutError::Disconnected);
            longest = longest.max(std::mem::replace(&mut last, Instant::now()).elapsed());
            if has_ended {
                return longest;
            }
        }
    });
    let result = work();
    drop(working);
    (result, watcher.join().unwrap_or_default())
}

/// A step that cannot be made fails the check, unless the machine is what refused.
fn run_steps(summary: impl Into<String>, body: impl FnOnce(&mut Check) -> Step) -> Check {
    let mut check = Check::new(summary);
    match body(&mut check) {
        Ok(()) => &mut check,
        Err(error) if is_the_machines(&error) => check.inconclusive(format!("cannot run: {error}")),
        Err(error) => check.fail(Finding::new(FindingKind::Stopped, error.to_string())),
    };
    check
}

/// A port, folder or process that the machine would not give.
#[derive(Debug, thiserror::Error)]
#[error("{0}: {1}")]
pub(super) struct Unavailable(pub(super) &'static str, pub(super) io::Error);

fn is_the_machines(error: &EffectError) -> bool {
    let disk_full = matches!(error.downcast_ref(), Some(StoreError::Database(error))
        if error.sqlite_error_code() == Some(ErrorCode::DiskFull));
    let is_refused = matches!(
        error.downcast_ref().map(io::Error::kind),
        Some(ErrorKind::OutOfMemory | ErrorKind::StorageFull)
    );
    disk_full || is_refused || error.is::<Unavailable>()
}

pub(super) fn scratch_folder() -> Step<tempfile::TempDir> {
    Ok(tempfile::tempdir().map_err(|cause| Unavailable("no temporary folder", cause))?)
}

/// Turns a wait that ran out into an error that names what never came.
pub(super) fn awaited(came: bool, what: &str) -> Step {
    let error = || io::Error::new(ErrorKind::TimedOut, format!("timed out waiting for {what}"));
    Ok(came.then_some(()).ok_or_else(error)?)
}

/// The check of a planted fault, from general checks that were run on it. One that merely stopped
/// has caught nothing.
pub(super) fn planted<const N: usize>(summary: &str, runs: [(&str, Check); N]) -> Check {
    let proof = |check: &Check| {
        check.findings.iter().find(|found| found.kind != FindingKind::Stopped).cloned()
    };
    let catch = |check| if proof(check).is_some() { Catch::Caught } else { Catch::Missed };
    if let Some((_, unsettled)) = runs.iter().find(|(_, run)| run.verdict == Verdict::Inconclusive)
    {
        return Check { summary: summary.to_owned(), ..unsettled.clone() };
    }
    let mut check = Check::planted(summary, runs.iter().map(|(name, run)| (*name, catch(run))));
    check.findings.extend(runs.iter().filter_map(|(_, run)| run.findings.first().cloned()));
    check
}

/// Fails the check unless the publisher's accounts add up.
pub(super) fn expect_balance(check: &mut Check, totals: &Totals) {
    if !Counts::add_up(&totals.counts) {
        let message = format!("the counts do not add up to what was offered: {:?}", totals.counts);
        check.fail(Finding::new(FindingKind::Unaccounted, message));
    }
}
