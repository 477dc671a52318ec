//! Runs the checks as tests, and prints what libtest would.

use std::env::{self, VarError};
use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Instant;

use evidence::{Check, Settings, Verdict};

use super::arguments::{Arguments, HELP};
use super::package::{FAILURES_FOLDER, Package, run_saved_first};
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
    let all = entries.len();
    entries.retain(|entry| arguments.selects(&entry.id));
    if arguments.wants_help {
        print(HELP);
        return Ok(Verdict::Pass);
    }
    if arguments.wants_list {
        entries.iter().for_each(|entry| print(&format!("{}: test\n", entry.id)));
        return Ok(Verdict::Pass);
    }
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    }

    let start = Instant::now();
    print(&format!("\nrunning {} tests\n", entries.len()));
    let context = Context { settings, deliveries: Context::DELIVERIES };
    let checks =
        run_saved_first(&entries, &context, |check| print(&progress(check, arguments.is_terse)));
    let mut failed: Vec<Check> =
        checks.into_iter().filter(|check| check.verdict != Verdict::Pass).collect();
    show_failures(package, &mut failed);
    print(&format!(
        "\ntest result: {}. {} passed; {} failed; 0 ignored; 0 measured; {} filtered out; \
         finished in {:.2}s\n\n",
        if failed.is_empty() { "ok" } else { "FAILED" },
        entries.len() - failed.len(),
        failed.len(),
        all - entries.len(),
        start.elapsed().as_secs_f64(),
    ));
    Ok(failed.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Pass))
}

fn setting<T: Default + FromStr<Err: Display>>(variable: &str) -> Result<T, String> {
    match env::var(variable) {
        Ok(text) => text.parse().map_err(|cause| format!("{variable}={text}: {cause}")),
        Err(VarError::NotPresent) => Ok(T::default()),
        Err(cause) => Err(format!("{variable}: {cause}")),
    }
}

fn progress(check: &Check, is_terse: bool) -> String {
    let (mark, word) = match check.verdict {
        Verdict::Pass => (".", "ok"),
        Verdict::Inconclusive => ("F", "FAILED (inconclusive)"),
        Verdict::Fail => ("F", "FAILED"),
    };
    if is_terse { mark.to_owned() } else { format!("test {} ... {word}\n", check.id) }
}

fn show_failures(package: &Package, failed: &mut [Check]) {
    if failed.is_empty() {
        return;
    }
    let folder = package.folder.join("qverify-out").join("failures");
    print("\nfailures:\n");
    for check in &mut *failed {
        if let Err(cause) = failures::save(check, &folder, Some(&package.folder)) {
            check.note(format!("it cannot be saved in {}: {cause}", folder.display()));
        }
        print(&format!("\n{}", reports::Text::default().check(check)));
    }
    print(&format!("\nTo keep a failure as a test, copy its file into {FAILURES_FOLDER}/.\n"));
    print("\nfailures:\n");
    failed.iter().for_each(|check| print(&format!("    {}\n", check.id)));
}

/// With nobody reading, the exit status still tells the result.
fn print(text: &str) {
    let mut output = io::stdout().lock();
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}
