use std::path::PathBuf;

use device_sim::Scenario;
use evidence::{Report, Settings, Verdict};

use super::{Error, files::ResultFile, jobs::Jobs, output::Output, source::Source};

const LIMIT_MIB: u64 = 4;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A scenario in TOML, such as `duration = "100s"`; `-` is standard input
    file: PathBuf,
    /// The source of every random fault [default: the scenario's `seed`, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Do not search for the smallest capacity that meets the scenario's limits
    #[arg(long)]
    no_sweep: bool,
    /// Write everything that the device does to this CSV file
    #[arg(long, value_name = "OUT.csv")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    let source = Source::read(&args.file, LIMIT_MIB)?;
    let mut scenario = Scenario::parse(&source.text).map_err(|fault| source.refuse(&fault))?;
    scenario.seed = args.seed.unwrap_or(scenario.seed);
    args.jobs.apply()?;
    if let Some(path) = &args.trace {
        ResultFile::claim(path, "--trace", device_sim::TRACE_HEADER)?
            .write(|file| device_sim::write_trace(&scenario, file))?;
    }
    let (outcome, sweep) = rayon::join(
        || device_sim::simulate(&scenario),
        || if args.no_sweep { None } else { device_sim::sweep(&scenario) },
    );
    let mut check = outcome.into_check().named(source.name);
    if let Some(sweep) = sweep {
        sweep.add_to(&mut check);
    }
    let mut report = Report::new("simulate", vec![check]);
    report.settings = Some(Settings { seed: scenario.seed, ..Settings::default() });
    args.output.emit(&report)
}
