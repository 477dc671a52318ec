//! `qverify simulate`: a user's system, or the device on a scenario, in virtual time.

use std::path::PathBuf;

use device_sim::Scenario;
use evidence::{Check, InputError, Report, Settings, Verdict};
use task_model::input::{self, TimeText};
use task_model::system::{Simulation, TRACE_HEADER};

use super::table_options::{TableOptions, samples_beside};
use super::{Error, files::ResultFile, jobs::Jobs, output::Output, source::Source};

const LIMIT_MIB: u64 = 32;
const SCENARIO_LIMIT_MIB: usize = 4;
const DEFAULT_RUNS: u32 = 8;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A system or task table, a CAN bus (DBC), or a scenario for the device; `-` is standard input
    file: PathBuf,
    /// How long a system runs, such as 1h [default: the file's `duration`]
    #[arg(long, value_name = "TIME")]
    duration: Option<TimeText>,
    /// The source of every random choice [default: the file's `seed`, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many seeds a system with random costs or arrivals is run with [default: 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    runs: Option<u32>,
    /// Do not search for the smallest capacity that meets a device scenario's limits
    #[arg(long)]
    no_sweep: bool,
    /// Write every event to this file: JSON for Perfetto from a system, and CSV from the device
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    table: TableOptions,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    let source = Source::read_table(&args.file, LIMIT_MIB)?;
    args.jobs.apply()?;
    let simulate = if input::has_tasks(&source.text) { simulate_system } else { simulate_device };
    let (check, seed) = simulate(&source, &args)?;
    let mut report = Report::new("simulate", vec![check.named(source.name)]);
    report.settings = Some(Settings { seed, ..Settings::default() });
    args.output.emit(&report)
}

impl Args {
    /// The file for a trace that begins with `header`, if one is wanted.
    fn trace(&self, header: &str) -> Result<Option<ResultFile>, Error> {
        self.trace.as_deref().map(|path| ResultFile::claim(path, "--trace", header)).transpose()
    }
}

fn simulate_system(source: &Source, args: &Args) -> Result<(Check, u64), Error> {
    let refuse = |fault: InputError| source.refuse(&fault);
    let settings = input::Settings {
        duration: args.duration.clone(),
        seed: args.seed,
        ..args.table.settings()
    };
    let (system, notes) =
        input::read_system(&source.text, &settings, &samples_beside(&args.file)).map_err(refuse)?;
    let missing = "duration: is needed; add --duration 1h, or a key such as duration = \"1h\"";
    let duration = system.duration.ok_or_else(|| refuse(InputError::new(missing)))?;
    let trace = args.trace(TRACE_HEADER)?;
    let Simulation { mut check, seed } =
        system.simulate(duration, args.runs.unwrap_or(DEFAULT_RUNS)).map_err(refuse)?;
    check.notes.extend(notes);
    if let Some(trace) = trace {
        trace.write(|file| {
            check.notes.extend(system.write_trace(duration, seed, file)?);
            Ok(())
        })?;
    }
    Ok((check, system.seed))
}

fn simulate_device(source: &Source, args: &Args) -> Result<(Check, u64), Error> {
    if source.text.len() > SCENARIO_LIMIT_MIB << 20 {
        let cause = format!("larger than the limit of {SCENARIO_LIMIT_MIB} MiB");
        return Err(Error::file(&args.file, cause));
    }
    let mut scenario = Scenario::parse(&source.text).map_err(|fault| source.refuse(&fault))?;
    let has_table_options = args.table.settings() != input::Settings::default();
    if args.duration.is_some() || args.runs.is_some() || has_table_options {
        let cause = "this is a scenario for the device; --duration, --runs and the options for a \
                     task table are for a system";
        return Err(Error::file(&args.file, cause));
    }
    scenario.seed = args.seed.unwrap_or(scenario.seed);
    if let Some(trace) = args.trace(device_sim::TRACE_HEADER)? {
        trace.write(|file| device_sim::write_trace(&scenario, file))?;
    }
    let (outcome, sweep) = rayon::join(
        || device_sim::simulate(&scenario),
        || if args.no_sweep { None } else { device_sim::sweep(&scenario) },
    );
    let mut check = outcome.into_check();
    if let Some(sweep) = sweep {
        sweep.add_to(&mut check);
    }
    Ok((check, scenario.seed))
}
