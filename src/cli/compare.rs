use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use compare::{Comparison, ITEM_BYTES, Measure, Plan, Shape, Step};
use evidence::{Profile, Report, Verdict};
use instrument::CargoOptions;
use qverify::harness::comparison::{COMPARE_FLAG, Progress};
use qverify::worker::wire;

use super::Error;
use super::check::Package;
use super::output::{self, Output};

/// Each list may be given with commas, or by repeating its option.
#[derive(clap::Args)]
pub(super) struct Args {
    /// An adapter package, whose queues join the built-in ones
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The queues to measure [default: all]
    #[arg(long = "queue", value_name = "NAME", value_delimiter = ',')]
    queues: Vec<String>,
    /// throughput, latency, round-trip, cost or overload [default: all]
    #[arg(long = "measure", value_name = "NAME", value_delimiter = ',')]
    measures: Vec<Measure>,
    /// Calls and threads [default: try-1-to-1,blocking-1-to-1,blocking-4-to-4,async-1-to-1,batch-1-to-1]
    #[arg(long = "workload", value_name = "MODE-P-to-C", value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// Capacities [default: 16,1024]
    #[arg(long = "capacity", value_name = "N", value_delimiter = ',', value_parser = up_to(1 << 20))]
    capacities: Vec<usize>,
    /// Item sizes [default: 8,64]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = item_sizes)]
    item_bytes: Vec<usize>,
    /// How thoroughly to measure: quick, ci or deep
    #[arg(long, default_value_t)]
    profile: Profile,
    /// How often each figure is measured [default: 11, 21 or 41, by profile]
    #[arg(long, value_name = "N", value_parser = up_to(1000))]
    repeats: Option<usize>,
    /// How long one repeat lasts [default: 3, 10 or 60, by profile]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..=1000))]
    repeat_ms: Option<u64>,
    /// Items a second from the paced producer of latency and overload [default: 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..=5_000_000))]
    rate: Option<u32>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    cargo: CargoOptions,
}

fn up_to(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

fn item_sizes(text: &str) -> Result<usize, String> {
    let size = text.parse().ok().filter(|size| ITEM_BYTES.contains(size));
    size.ok_or_else(|| format!("the item sizes are {ITEM_BYTES:?}"))
}

/// What was asked for, each once, or else the default.
fn chosen<T: PartialEq>(asked: Vec<T>, default: Vec<T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for choice in asked {
        if !distinct.contains(&choice) {
            distinct.push(choice);
        }
    }
    if distinct.is_empty() { default } else { distinct }
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    let usual = Plan::of(args.profile);
    let needs_every_shape = !args.shapes.is_empty();
    let plan = Plan {
        measures: chosen(args.measures, usual.measures),
        shapes: chosen(args.shapes, usual.shapes),
        capacities: chosen(args.capacities, usual.capacities),
        item_bytes: chosen(args.item_bytes, usual.item_bytes),
        repeats: args.repeats.unwrap_or(usual.repeats),
        repeat_time: args.repeat_ms.map_or(usual.repeat_time, Duration::from_millis),
        rate_per_s: args.rate.unwrap_or(usual.rate_per_s),
    };
    let comparison = Comparison { plan, queues: args.queues, needs_every_shape };
    let report = match &args.folder {
        Some(folder) => in_package(folder, args.cargo, &comparison)?,
        None => comparison.run(Vec::new(), show_steps()).map_err(Error::Usage)?,
    };
    args.output.emit(&report)
}

/// Draws a bar for as long as it lives.
fn show_steps() -> impl FnMut(Step) {
    let progress = output::progress(0);
    move |Step { what, total }| {
        progress.set_length(total as u64);
        progress.set_message(what);
        progress.inc(1);
    }
}

/// Has the package's own program measure, so that every queue is compiled alike and in one process.
fn in_package(
    folder: &Path,
    cargo: CargoOptions,
    comparison: &Comparison,
) -> Result<Report, Error> {
    let package = Package::open(folder, cargo)?;
    let features =
        if cfg!(feature = "peers") { "qverify/compare,qverify/peers" } else { "qverify/compare" };
    let executable = package.build_executable("release", [format!("--features={features}")])?;
    let failed = |cause| Error::file(&executable, cause);
    let mut child = Command::new(&executable)
        .args([COMPARE_FLAG, &serde_json::to_string(comparison).expect("a request is plain data")])
        .current_dir(&package.folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    let (mut show, mut outcome) = (show_steps(), None);
    let output = BufReader::new(child.stdout.take().expect("standard output is piped"));
    for progress in wire::answers(output).flatten() {
        match progress {
            Progress::Step(step) => show(step),
            Progress::Done(done) => outcome = Some(done),
        }
    }
    let status = child.wait().map_err(failed)?;
    let outcome = outcome.unwrap_or_else(|| {
        Err(format!(
            "its test program ended ({status}) with no comparison; it must call `qverify::main!` \
             from qverify {}, and if a queue crashed it, `qverify check` will say more",
            env!("CARGO_PKG_VERSION")
        ))
    });
    outcome.map(|report| *report).map_err(|cause| Error::file(folder, cause))
}
