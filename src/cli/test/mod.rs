//! `qverify test`: a package's ordinary tests, under the scheduler.

mod progress;
mod schedule;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use evidence::{Check, Profile, Verdict};
use instrument::{Build, Built};
use runtime::{Budget, Mode, Search, Setup};
use test_runner::{Pool, SavedTest, Tests};

use self::schedule::{Entry, Run};
use super::run::Options;
use super::{Error, output};

/// What the ids of these checks start with.
pub(super) const PREFIX: &str = "test/";

/// A busy machine holds a thread up for about this long.
const STALL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, clap::ValueEnum)]
enum SearchName {
    /// Random schedules only
    Sample,
    /// Every execution, however long that takes
    Exhaustive,
}

#[derive(clap::Args)]
#[command(mut_arg("deliveries", |option| option.hide(true)))]
pub(super) struct Args {
    /// The folder of a package or workspace [default: this one], then parts of the names of the tests
    /// to run
    #[arg(value_name = "DIR] [FILTER")]
    words: Vec<String>,
    /// Which executions to run [default: all if they fit in the profile's budget, or else a sample]
    #[arg(long, value_enum, ignore_case = true)]
    search: Option<SearchName>,
    /// Share this much time, such as 90s or 10m, among the tests, and stop when it is up
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time_limit: Option<Duration>,
    /// Stop at the first test that fails
    #[arg(long)]
    fail_fast: bool,
    /// For how long threads may be held up, so that a sleep or a timeout ends first [default: 20ms, or
    /// 0 with --loom]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    stall: Option<Duration>,
    /// Leave out the tests whose id contains this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// Run only the tests that have `#[ignore]`
    #[arg(long, conflicts_with = "include_ignored")]
    ignored: bool,
    /// Run those too
    #[arg(long)]
    include_ignored: bool,
    /// Build the tests and list them, without running them
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    build: instrument::Options,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    args.options.jobs.apply()?;
    let (folder, filters) = split(&args.words)?;
    let built = build(&folder, &args.build)?;
    let pool = Arc::new(Pool::default());
    let tests = Tests::of(&built, &args.build, &pool);
    for target in &tests.left_out {
        output::warn(&format!(
            "{target} is left out: it tests a procedural macro, or has `harness = false`"
        ));
    }
    let mut chosen: Vec<_> =
        tests.all.iter().filter(|test| !args.skip.iter().any(|it| test.id.contains(it))).collect();
    let listed = chosen.len();
    chosen.retain(|test| args.include_ignored || test.is_ignored == args.ignored);
    if chosen.is_empty() {
        return Err(Error::file(&folder, "it has no tests to run"));
    }
    if !args.ignored && chosen.len() < listed {
        output::warn(&format!(
            "tests that have `#[ignore]` are left out: {}",
            listed - chosen.len()
        ));
    }
    let mode = match args.search {
        None => Mode::Auto,
        Some(SearchName::Sample) => Mode::Sample,
        Some(SearchName::Exhaustive) => Mode::Exhaustive,
    };
    let selection = &args.options.selection;
    let shard = selection.shard.filter(|_| mode == Mode::Exhaustive);
    let entries = chosen.into_iter().flat_map(|test| Entry::all(test, shard)).collect();
    let (entries, selected) =
        selection.select(entries, |entry| &entry.id, filters, "qverify test --list")?;
    if args.list {
        output::print(&entries.iter().map(|entry| format!("{}\n", entry.id)).collect::<String>())?;
        return Ok(Verdict::Pass);
    }

    let on_signal = Arc::clone(&pool);
    ctrlc::set_handler(move || on_signal.stop("the run was interrupted"))
        .map_err(|cause| Error::Internal(cause.to_string()))?;
    let settings = args.options.context().settings;
    let stall = args.stall.unwrap_or(if args.build.loom { Duration::ZERO } else { STALL });
    let setup =
        Setup { stall_ns: stall.as_nanos().try_into().unwrap_or(u64::MAX), ..Setup::default() };
    let search = Search {
        seed: settings.seed,
        ..Search::new(setup, mode, Budget::for_a_test(settings.profile))
    };
    let run = Run {
        tests: &tests,
        pool: &pool,
        search,
        time_limit: args.time_limit,
        fails_fast: args.fail_fast,
    };
    args.options.report("test", run.all(&entries), selected, Some(&folder))
}

/// Runs a saved execution of a test again, in the package at `folder`. If that no longer fails, the
/// code has changed and the fault may only have moved, so the test is searched afresh.
pub(super) fn replay(saved: SavedTest, folder: &Path) -> Result<Check, Error> {
    let built = build(folder, &saved.build)?;
    let pool = Pool::default();
    let tests = Tests::of(&built, &saved.build, &pool);
    let test = tests.all.iter().find(|test| test.id == saved.test);
    let test = test.ok_or_else(|| {
        Error::file(folder, format!("it has no {}", reports::visible(&saved.test)))
    })?;
    let setup = Setup { stall_ns: saved.recipe.setup.stall_ns, ..Setup::default() };
    let replayed = tests.replay(test, saved.recipe, Budget::for_a_test(Profile::Deep));
    if replayed.verdict == Verdict::Fail {
        return Ok(replayed);
    }
    let search = Search::new(setup, Mode::Auto, Budget::for_a_test(Profile::Ci));
    let mut check = tests.check(test, tests.search(test, search, &|_| {}));
    check.note("the saved schedule no longer fails, so the test was searched again");
    Ok(check)
}

/// The package's folder, and the filters. A first word that names no package is a filter, unless it
/// looks like a path.
fn split(words: &[String]) -> Result<(PathBuf, &[String]), Error> {
    let is_package = |word: &str| Path::new(word).join("Cargo.toml").is_file();
    match words.split_first() {
        Some((first, filters)) if is_package(first) => Ok((
            Path::new(first).canonicalize().map_err(|cause| Error::file(first.as_ref(), cause))?,
            filters,
        )),
        Some((first, _)) if first.starts_with(['.', '/']) || first.ends_with('/') => {
            Err(Error::file(first.as_ref(), "this is no folder with a Cargo.toml"))
        }
        _ => {
            let here = std::env::current_dir().map_err(|cause| Error::file(".".as_ref(), cause))?;
            let package = here.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
            let missing = || {
                Error::file(&here, "there is no Cargo.toml here or above; name a package's folder")
            };
            Ok((package.ok_or_else(missing)?.to_owned(), words))
        }
    }
}

fn build(folder: &Path, options: &instrument::Options) -> Result<Built, Error> {
    Build { folder, options }.run().map_err(|cause| Error::file(folder, cause))
}
