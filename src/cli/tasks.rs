//! `qverify tasks`: what can be missed or lost in a task table, a system or a job set.

use std::path::{Path, PathBuf};
use std::time::Instant;

use evidence::{Check, Report, Verdict};
use task_model::Limits;
use task_model::input::{self, Input};
use task_model::jobs::{Advice, Goal, JobSet, Outcome, RESPONSE_TIMES_HEADER};

use super::Error;
use super::files::ResultFile;
use super::output::Output;
use super::source::Source;
use super::table_options::{TableOptions, samples_beside};

const FILE_LIMIT_MIB: u64 = 512;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Task tables or systems (CSV, Markdown or TOML), CAN buses (DBC) or job sets (nptest's CSV); `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the exact best and worst times of each job of a schedulable job set
    #[arg(long, value_name = "OUT.csv")]
    response_times: Option<PathBuf>,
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
    #[command(flatten)]
    table: TableOptions,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    if args.response_times.is_some() && args.files.len() > 1 {
        return Err(Error::Usage("--response-times takes one job set at a time".to_owned()));
    }
    let claim = |path| ResultFile::claim(path, "--response-times", RESPONSE_TIMES_HEADER);
    let times = args.response_times.as_deref().map(claim).transpose()?;
    let checks = args.files.iter().map(|file| check_file(file, times.as_ref(), &args));
    args.output.emit(&Report::new("tasks", checks.collect::<Result<_, _>>()?))
}

fn check_file(file: &Path, times: Option<&ResultFile>, args: &Args) -> Result<Check, Error> {
    let start = Instant::now();
    let mut source = Source::read_table(file, FILE_LIMIT_MIB)?;
    let input = input::read_with(&source.text, &args.table.settings(), &samples_beside(file))
        .map_err(|fault| source.refuse(&fault))?;
    source.text = String::new();
    let limits = Limits {
        states: args.max_states,
        memory_bytes: args.max_memory.saturating_mul(1 << 20),
        seed: args.seed,
    };
    let mut check = match input {
        Input::Jobs(set) => check_jobs(&set, &limits, times, args)?,
        Input::Tasks(..) | Input::System(..) if args.response_times.is_some() => {
            return Err(Error::file(
                file,
                "--response-times is for job sets, and this is a task table",
            ));
        }
        Input::Tasks(table, notes) => {
            let mut check = table.check(&limits).map_err(|fault| source.refuse(&fault))?;
            check.notes.extend(notes);
            check
        }
        Input::System(system, notes) => {
            let mut check = system.check(&limits).map_err(|fault| source.refuse(&fault))?;
            check.notes.extend(notes);
            check
        }
    };
    check.elapsed_ms = start.elapsed().as_millis() as u64;
    Ok(check.named(source.name))
}

fn check_jobs(
    set: &JobSet,
    limits: &Limits,
    times: Option<&ResultFile>,
    args: &Args,
) -> Result<Check, Error> {
    let goal = if args.response_times.is_some() { Goal::ResponseTimes } else { Goal::Verdict };
    let advice = if args.advise { Advice::Always } else { Advice::WhenQuick };
    let analysis = set.analyse(goal, limits);
    let mut check = set.check(&analysis, goal, advice, limits);
    match (times, &analysis.outcome) {
        (Some(out), Outcome::Schedulable { finishes, exact: true }) => {
            out.write(|file| set.write_response_times(finishes, file))?;
        }
        (Some(out), _) => {
            check.note(format!("No times were written to {}.", out.path().display()));
        }
        (None, _) => {}
    }
    Ok(check)
}
