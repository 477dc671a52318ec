use std::io::{self, ErrorKind};
use std::time::Duration;

use evidence::{Catch, Check, Finding, FindingKind, Verdict};
use relay::once::rusqlite::ErrorCode;

use relay::once::{EffectError, StoreError};
use relay::{Counts, Totals};

/// The limit on any one wait. Only a fault comes near it.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);
pub(super) const HOUR: Duration = Duration::from_secs(60 * 60);

/// A step that could not be made.
pub(super) type Step<T = ()> = Result<T, EffectError>;

/// Runs a check. A step that cannot be made fails it, unless the machine is what refused: then the
/// check has learnt nothing.
pub(super) fn run(summary: impl Into<String>, body: impl FnOnce(&mut Check) -> Step) -> Check {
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
    disk_full || error.is::<Unavailable>()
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
