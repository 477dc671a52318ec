//! `qverify tasks`: the deadlines and lost updates of task tables and job sets.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

use evidence::{Check, Report, Verdict};
use task_model::input::{self, Input, Overrides};
use task_model::jobs::{Advice, Goal, JobSet, Outcome};
use task_model::{Limits, Policy, Switching};

use super::Error;
use super::output::Output;
use super::source::Source;

const FILE_LIMIT_MIB: u64 = 512;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Task tables (CSV or TOML) or job sets (nptest's CSV); `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the exact best and worst times of each job of a schedulable job set
    #[arg(long, value_name = "OUT.csv")]
    response_times: Option<PathBuf>,
    /// For a task table: fixed-priority, edf or superloop [default: the file's, or fixed-priority]
    #[arg(long)]
    policy: Option<Policy>,
    /// For a task table: let a more urgent task preempt a running one
    #[arg(long)]
    preemptive: bool,
    /// Work out margins and fixes even for a large job set
    #[arg(long)]
    advise: bool,
    /// The states that a search may reach before the answer is inconclusive
    #[arg(long, value_name = "N", default_value_t = Limits::default().states)]
    max_states: u64,
    /// The memory that those states may take
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().memory_bytes >> 20)]
    max_memory: usize,
    /// The seed of the search for a miss
    #[arg(long, value_name = "N", default_value_t = Limits::default().seed)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    if let Some(out) = &args.response_times {
        let [file] = &args.files[..] else {
            return Err(Error::Usage("--response-times takes one job set at a time".to_owned()));
        };
        if out.canonicalize().is_ok_and(|out| file.canonicalize().is_ok_and(|file| file == out)) {
            return Err(Error::file(out, "--response-times would overwrite the job set"));
        }
    }
    let checks = args.files.iter().map(|file| check_file(file, &args)).collect::<Result<_, _>>()?;
    args.output.emit(&Report::new("tasks", checks))
}

fn check_file(file: &Path, args: &Args) -> Result<Check, Error> {
    let start = Instant::now();
    let source = Source::read(file, FILE_LIMIT_MIB)?;
    let switching = args.preemptive.then_some(Switching::Preemptive);
    let input = input::read(&source.text, Overrides { policy: args.policy, switching })
        .map_err(|fault| source.refuse(&fault))?;
    drop(source.text);
    let limits = Limits {
        states: args.max_states,
        memory_bytes: args.max_memory.saturating_mul(1 << 20),
        seed: args.seed,
    };
    let mut check = match input {
        Input::Jobs(set) => check_jobs(&set, &limits, args)?,
        Input::Tasks(..) if args.response_times.is_some() => {
            return Err(Error::file(
                file,
                "--response-times is for job sets, and this is a task table",
            ));
        }
        Input::Tasks(table, notes) => {
            let mut check = table.check(&limits);
            check.notes.extend(notes);
            check
        }
    };
    check.elapsed_ms = start.elapsed().as_millis() as u64;
    Ok(check.named(source.name))
}

fn check_jobs(set: &JobSet, limits: &Limits, args: &Args) -> Result<Check, Error> {
    let goal = if args.response_times.is_some() { Goal::ResponseTimes } else { Goal::Verdict };
    let advice = if args.advise { Advice::Always } else { Advice::WhenQuick };
    let analysis = set.analyse(goal, limits);
    let mut check = set.check(&analysis, goal, advice, limits);
    match (&args.response_times, &analysis.outcome) {
        (Some(out), Outcome::Schedulable { finishes, exact: true }) => File::create(out)
            .and_then(|file| set.write_response_times(finishes, file))
            .map_err(|cause| Error::file(out, cause))?,
        (Some(out), _) => {
            check.note(format!("No times were written to {}.", out.display()));
        }
        (None, _) => {}
    }
    Ok(check)
}
