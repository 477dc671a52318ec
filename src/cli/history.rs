use std::path::{Path, PathBuf};
use std::time::Instant;

use evidence::{Check, Profile, Report, Verdict};
use history::{Budget, History, Judgement, Op, Relaxation, judge};
use rayon::prelude::*;

use super::Error;
use super::jobs::Jobs;
use super::output::{Output, progress};
use super::source::Source;

/// About 25 million calls.
const LIMIT_MIB: u64 = 2048;

#[derive(clap::Args)]
#[command(after_help = r#"A history is a header line and then one call a line, in any order:

  {"capacity":2}
  {"thread":0,"op":"push","value":7,"result":"ok","start":10,"end":14}
  {"thread":1,"op":"pop","result":"ok","value":7,"start":11,"end":20}
  {"thread":1,"op":"pop","result":"empty","start":21,"end":22}
  {"thread":2,"op":"pop","result":"pending","start":23}"#)]
pub(super) struct Args {
    /// Histories in JSON Lines, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Results that the queue's contract allows even when they are untrue
    #[arg(long, value_enum, value_name = "RESULT", value_delimiter = ',', ignore_case = true)]
    allow: Vec<Spurious>,
    /// How long to search before giving up: quick, ci or deep
    #[arg(long, default_value_t)]
    profile: Profile,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Spurious {
    /// A push may say "full" when there is room
    #[value(name = "spurious-full")]
    Full,
    /// A pop may say "empty" when there is a value
    #[value(name = "spurious-empty")]
    Empty,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    args.jobs.apply()?;
    let relaxation = Relaxation {
        spurious_full: args.allow.contains(&Spurious::Full),
        spurious_empty: args.allow.contains(&Spurious::Empty),
    };
    let bar = progress(args.files.len());
    let checks: Vec<Result<Check, Error>> = (args.files.par_iter().with_max_len(1))
        .map(|path| check_file(path, relaxation, args.profile))
        .inspect(|_| bar.inc(1))
        .collect();
    drop(bar);
    // Collected in two steps, so that the first bad file is the one reported.
    let checks = checks.into_iter().collect::<Result<_, _>>()?;
    args.output.emit_sparing(&Report::new("history", checks), &args.files)
}

fn check_file(path: &Path, relaxation: Relaxation, profile: Profile) -> Result<Check, Error> {
    let start = Instant::now();
    let source = Source::read(path, LIMIT_MIB)?;
    let history = History::parse(&source.text).map_err(|fault| source.refuse(&fault))?;
    drop(source.text);

    let mut check = describe(&history, relaxation).named(source.name);
    match judge(&history, relaxation, Budget::of(profile)) {
        Judgement::Linearizable => check.summary.insert_str(0, "Linearizable: "),
        Judgement::Violation(finding) => {
            check.fail(*finding).summary.insert_str(0, "Not linearizable: ");
        }
        Judgement::Inconclusive(reason) => {
            check.inconclusive(reason).summary.insert_str(0, "Undecided: ");
            if profile != Profile::Deep {
                check.note("`--profile deep` searches for longer");
            }
        }
    }
    check.elapsed_ms = start.elapsed().as_millis() as u64;
    Ok(check)
}

fn describe(history: &History, relaxation: Relaxation) -> Check {
    let mut check = Check::new(match history.capacity() {
        Some(capacity) => format!("a queue of capacity {capacity}"),
        None => "an unbounded queue".to_owned(),
    });
    let [mut pushed, mut popped, mut full, mut empty, mut evicted, mut pending] = [0; 6];
    for call in history.calls() {
        match call.op {
            Op::Pushed(_) => pushed += 1,
            Op::Evicted { .. } => (pushed, evicted) = (pushed + 1, evicted + 1),
            Op::Popped(_) => popped += 1,
            Op::Full(_) => full += 1,
            Op::Empty => empty += 1,
            Op::Pending(_) => pending += 1,
            Op::PushClosed(_) | Op::PopClosed | Op::Close => {}
        }
    }
    check.count("calls", history.calls().len() as u64);
    check.count("pushed", pushed).count("popped", popped).count("full", full).count("empty", empty);
    for (name, count) in [("drop_old", evicted), ("pending", pending)] {
        if count > 0 {
            check.count(name, count);
        }
    }
    if history.calls().is_empty() {
        check.note("the history has no calls, so it says nothing about the queue");
    }
    for (allowed, result) in
        [(relaxation.spurious_full, "full"), (relaxation.spurious_empty, "empty")]
    {
        if allowed {
            check.note(format!("\"{result}\" results were allowed at any time, and not checked"));
        }
    }
    check
}
