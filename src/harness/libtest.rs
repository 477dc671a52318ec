//! Runs the checks as tests, and prints what libtest would.

use std::env::{self, VarError};
use std::error::Error;
use std::fmt::Display;
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Instant;

use evidence::{Settings, Verdict};

use super::arguments::{Arguments, HELP};
use super::package::{Package, run_saved_first};
use super::printer::{is_ignored, print};
use crate::{Context, failures};

/// libtest's exit status for a failure of any kind.
const FAILED: u8 = 101;

pub(super) fn run(package: &Package) -> ExitCode {
    match try_run(package) {
        Ok(Verdict::Pass) => ExitCode::SUCCESS,
        Ok(Verdict::Inconclusive | Verdict::Fail) => FAILED.into(),
        Err(cause) => {
            eprintln!("error: {cause}");
            FAILED.into()
        }
    }
}

fn try_run(package: &Package) -> Result<Verdict, Box<dyn Error>> {
    let arguments = Arguments::parse(lexopt::Parser::from_env())?;
    let settings =
        Settings { seed: setting("QVERIFY_SEED")?, profile: setting("QVERIFY_PROFILE")? };
    let mut entries = package.entries(settings.profile);
    let (printer, all) = (arguments.printer, entries.len());
    entries.retain(|entry| arguments.selects(&entry.id));
    if arguments.wants_help {
        print(HELP);
        return Ok(Verdict::Pass);
    }
    if arguments.wants_list {
        entries.iter().for_each(|entry| printer.listed(&entry.id));
        return Ok(Verdict::Pass);
    }
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    }

    let start = Instant::now();
    printer.started(entries.len());
    let context = Context { settings, deliveries: Context::DELIVERIES };
    let mut failed = run_saved_first(&entries, &context, |check| printer.ended(check));
    let ignored = failed.extract_if(.., |check| is_ignored(check)).count();
    failed.retain(|check| check.verdict != Verdict::Pass);
    let folder = package.folder.join("qverify-out").join("failures");
    for check in &mut failed {
        if let Err(cause) = failures::save(check, &folder, Some(&package.folder)) {
            check.note(format!("it cannot be saved in {}: {cause}", folder.display()));
        }
    }
    let counts = [entries.len() - failed.len() - ignored, ignored];
    printer.finished(counts, &failed, all - entries.len(), start.elapsed());
    if !entries.is_empty() {
        eprintln!(
            "note: the explorer did not run, so rare schedules, data races and weak memory orderings \
             are largely unchecked. Run `qverify check` in this package for those."
        );
    }
    Ok(failed.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Pass))
}

fn setting<T: Default + FromStr<Err: Display>>(variable: &str) -> Result<T, String> {
    match env::var(variable) {
        Ok(text) => text.parse().map_err(|cause| format!("{variable}={text}: {cause}")),
        Err(VarError::NotPresent) => Ok(T::default()),
        Err(cause) => Err(format!("{variable}: {cause}")),
    }
}
