use std::time::Duration;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use compare::{ITEM_BYTES, Measure, Plan, Shape};
use evidence::{Profile, Verdict};

use super::Error;
use super::output::{self, Output};

/// Each list may be given with commas, or by repeating its option.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The queues to measure [default: all]
    #[arg(long = "queue", value_name = "NAME", value_delimiter = ',', ignore_case = true,
          value_parser = queue_names())]
    queues: Vec<String>,
    /// throughput, latency, round-trip, cost or overload [default: all]
    #[arg(long = "measure", value_name = "NAME", value_delimiter = ',')]
    measures: Vec<Measure>,
    /// Calls and threads [default: try-1-to-1,blocking-1-to-1,blocking-4-to-4]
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
    /// How long one repeat lasts [default: 3, 12 or 60, by profile]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..=1000))]
    repeat_ms: Option<u64>,
    /// Items a second from the paced producer of latency and overload [default: 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(100..=5_000_000))]
    rate: Option<u32>,
    #[command(flatten)]
    output: Output,
}

fn queue_names() -> impl TypedValueParser<Value = String> {
    let names = compare::contestants().into_iter().map(|queue| queue.name);
    PossibleValuesParser::new(names).map(|name| name.to_ascii_lowercase())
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
    let mut contestants = compare::contestants();
    contestants.retain(|queue| {
        args.queues.is_empty() || args.queues.iter().any(|name| name == queue.name)
    });
    let is_runnable = |shape: &Shape| contestants.iter().any(|queue| queue.supports(*shape, 1));
    if let Some(shape) = args.shapes.iter().find(|shape| !is_runnable(shape)) {
        return Err(Error::Usage(format!("none of the chosen queues can run {shape}")));
    }
    let usual = Plan::of(args.profile);
    let plan = Plan {
        measures: chosen(args.measures, usual.measures),
        shapes: chosen(args.shapes, usual.shapes.into_iter().filter(is_runnable).collect()),
        capacities: chosen(args.capacities, usual.capacities),
        item_bytes: chosen(args.item_bytes, usual.item_bytes),
        repeats: args.repeats.unwrap_or(usual.repeats),
        repeat_time: args.repeat_ms.map_or(usual.repeat_time, Duration::from_millis),
        rate_per_s: args.rate.unwrap_or(usual.rate_per_s),
    };
    let progress = output::progress(plan.steps());
    let report = plan.run(&contestants, |step| {
        progress.set_message(step.to_owned());
        progress.inc(1);
    });
    drop(progress);
    args.output.emit(&report)
}
