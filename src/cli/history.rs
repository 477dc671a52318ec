use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs_io::DecodeReaderBytesBuilder;
use evidence::{Check, Profile, Report, Verdict};
use history::object::{Object, ObjectHistory};
use history::{Budget, History, Judgement, Op, ReadError, ReadOptions, Recorded, Relaxation};
use rayon::prelude::*;

use super::Error;
use super::jobs::Jobs;
use super::output::{Output, progress};

/// About 25 million calls in JSON Lines.
const LIMIT_MIB: u64 = 2048;
/// The most bytes of a line that an error quotes.
const LONGEST_QUOTE: usize = 400;

#[derive(clap::Args)]
#[command(
    after_help = r#"A history is Jepsen's EDN or log, fastlin's text, or JSON Lines: a header line
and then one call a line, in any order.

  {"capacity":2}
  {"thread":0,"op":"push","value":7,"result":"ok","start":10,"end":14}
  {"thread":1,"op":"pop","result":"ok","value":7,"start":11,"end":20}
  {"thread":1,"op":"pop","result":"empty","start":21,"end":22}
  {"thread":2,"op":"pop","result":"pending","start":23}"#
)]
pub(super) struct Args {
    /// Histories, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What the calls were made on, unless the file says [default: queue]
    #[arg(long, value_name = "KIND", ignore_case = true, value_parser =
        PossibleValuesParser::new(Object::ALL.map(Object::name)).try_map(|name| name.parse::<Object>()))]
    object: Option<Object>,
    /// A priority queue gives its smallest number first, not its largest
    #[arg(long)]
    smallest_first: bool,
    /// Check Jepsen's :fail with no :error, as a cas that found another value or a pop that found none
    #[arg(long)]
    check_failed: bool,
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
    let bar = progress(args.files.len());
    let checks: Vec<Result<Check, Error>> = (args.files.par_iter().with_max_len(1))
        .map(|path| check_file(path, &args))
        .inspect(|_| bar.inc(1))
        .collect();
    drop(bar);
    // Collected in two steps, so that the first bad file is the one reported.
    let checks = checks.into_iter().collect::<Result<_, _>>()?;
    args.output.emit_sparing(&Report::new("history", checks), &args.files)
}

fn check_file(path: &Path, args: &Args) -> Result<Check, Error> {
    let start = Instant::now();
    let options = ReadOptions { object: args.object, check_failed: args.check_failed };
    let (name, recorded) = read(path, options)?;
    let budget = Budget::of(args.profile);
    let (mut check, judgement) = match recorded {
        Recorded::Fifo(history) => {
            let relaxation = Relaxation {
                spurious_full: args.allow.contains(&Spurious::Full),
                spurious_empty: args.allow.contains(&Spurious::Empty),
            };
            (describe_queue(&history, relaxation), history::judge(&history, relaxation, budget))
        }
        Recorded::Object(mut history) => {
            history.set_smallest_first(args.smallest_first);
            if args.allow.contains(&Spurious::Empty) {
                history.allow_spurious_empty();
            }
            (describe_object(&history, args), history.judge(budget))
        }
    };
    match judgement {
        _ if check.counts["calls"] == check.counts.get("pending").copied().unwrap_or(0) => {
            let reason = "no call in the history returned a result, so there is nothing to judge";
            check.inconclusive(reason).summary.insert_str(0, "Undecided: ");
        }
        Judgement::Linearizable => check.summary.insert_str(0, "Linearizable: "),
        Judgement::Violation(finding) => {
            check.fail(*finding).summary.insert_str(0, "Not linearizable: ");
        }
        Judgement::Inconclusive(reason) => {
            check.inconclusive(reason).summary.insert_str(0, "Undecided: ");
        }
    }
    check.elapsed_ms = start.elapsed().as_millis() as u64;
    Ok(check.named(name))
}

/// A file's name in messages, and its history. The text is not kept, as it can be very long.
fn read(path: &Path, options: ReadOptions) -> Result<(String, Recorded), Error> {
    let (name, size, input): (String, u64, Box<dyn Read>) = if path == Path::new("-") {
        ("standard input".to_owned(), 0, Box::new(io::stdin()))
    } else {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (size, file) = opened.map_err(|cause| Error::file(path, cause))?;
        (path.display().to_string(), size, Box::new(file))
    };
    let too_large = || Error::Usage(format!("{name}: larger than the limit of {LIMIT_MIB} MiB"));
    if size > LIMIT_MIB << 20 {
        return Err(too_large());
    }
    let mut input = input.take((LIMIT_MIB << 20) + 1);
    let text =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&mut input);
    let recorded = history::read(BufReader::with_capacity(1 << 16, text), options);
    if input.limit() == 0 {
        return Err(too_large());
    }
    let recorded = recorded.map_err(|fault| refuse(&name, &fault))?;
    Ok((name, recorded))
}

fn refuse(name: &str, fault: &ReadError) -> Error {
    let Some(line) = fault.line else { return Error::Usage(format!("{name}: {fault}")) };
    let report = Group::with_title(Level::ERROR.primary_title(&fault.message));
    let report = match &fault.text {
        Some(text) => {
            let text = &text[..text.floor_char_boundary(LONGEST_QUOTE)];
            let snippet = Snippet::source(text).path(name).line_start(line as usize);
            report.element(snippet.annotation(AnnotationKind::Primary.span(0..text.len())))
        }
        None => report.element(Origin::path(name).line(line as usize)),
    };
    Error::Input(Renderer::styled().render(&[report]))
}

fn describe_object(history: &ObjectHistory, args: &Args) -> Check {
    let mut check = Check::new(match (history.object(), args.smallest_first) {
        (Object::PriorityQueue, true) => "a priority queue, smallest first".to_owned(),
        (Object::PriorityQueue, false) => "a priority queue, largest first".to_owned(),
        (object, _) => object.to_string(),
    });
    check.count("calls", history.len() as u64);
    let counts =
        [("keys", history.keys()), ("pending", history.pending()), ("no_effect", history.failed())];
    for (name, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
        check.count(name, count as u64);
    }
    if args.allow.contains(&Spurious::Empty) {
        check.note(unchecked("empty"));
    }
    check
}

fn unchecked(result: &str) -> String {
    format!("\"{result}\" results were allowed at any time, and not checked")
}

fn describe_queue(history: &History, relaxation: Relaxation) -> Check {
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
    for (allowed, result) in
        [(relaxation.spurious_full, "full"), (relaxation.spurious_empty, "empty")]
    {
        if allowed {
            check.note(unchecked(result));
        }
    }
    check
}
