//! The command line. Each command has a module with its `Args` and its `run`.

mod batch;
mod check;
mod compare;
mod completions;
mod error;
mod files;
mod folder;
mod history;
mod jobs;
mod new;
mod output;
mod relay_consumer;
mod replay;
mod report;
mod run;
mod schema;
mod simulate;
mod source;
mod table_options;
mod tasks;
mod test;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use evidence::Verdict;

use error::Error;

/// Finds faults in concurrent code, and explains missed deadlines and lost messages.
///
/// With no command, it runs the built-in checks.
#[derive(Parser)]
#[command(
    name = "qverify",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 all passed, 1 a violation or a miss, 2 bad usage or input, \
                  3 inconclusive, 70 a fault in qverify."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run the built-in checks, print the summary and write the report
    Run(run::Args),
    /// List the built-in checks
    List(run::ListArgs),
    /// Run a package's ordinary tests under every schedule, or under many
    Test(Box<test::Args>),
    /// Reproduce a saved failure
    Replay(replay::Args),
    /// Write an adapter package, to check a queue or another object of your own
    New(new::Args),
    /// Build an adapter package, run its checks and write the report
    Check(check::Args),
    /// Judge whether recorded histories are linearizable
    History(history::Args),
    /// Find what can be missed or lost in a task table, a system, a CAN bus or a job set
    Tasks(tasks::Args),
    /// Run the batch message model on a JSON document
    Batch(batch::Args),
    /// Count what a system, a task table or the device misses and loses, in virtual time
    Simulate(simulate::Args),
    /// Measure queues side by side
    Compare(compare::Args),
    /// Merge and render saved JSON reports
    Report(report::Args),
    /// Print the JSON schema of reports
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// The consumer process that the relay's checks start and kill
    #[command(hide = true)]
    RelayConsumer(relay_consumer::Args),
}

pub(crate) fn main() -> ExitCode {
    if let Some(status) = instrument::run_as_tool().or_else(test_runner::serve_if_asked) {
        return status;
    }
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Err(error) = output::prepare(&matches) {
        return ExitCode::from(error.report());
    }
    let command =
        cli.command.unwrap_or(Command::Run(run::Args { filters: Vec::new(), options: cli.run }));
    // The panic has been printed by the time that it is caught.
    let outcome = std::panic::catch_unwind(|| dispatch(command))
        .unwrap_or_else(|_| Err(Error::Internal("it panicked".to_owned())));
    ExitCode::from(outcome.map_or_else(|error| error.report(), Verdict::exit_code))
}

fn dispatch(command: Command) -> Result<Verdict, Error> {
    match command {
        Command::Run(args) => run::run(args),
        Command::List(args) => run::list(args),
        Command::Test(args) => test::run(*args),
        Command::Replay(args) => replay::run(args),
        Command::New(args) => new::run(args),
        Command::Check(args) => check::run(args),
        Command::History(args) => history::run(args),
        Command::Tasks(args) => tasks::run(args),
        Command::Batch(args) => batch::run(args),
        Command::Simulate(args) => simulate::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Report(args) => report::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
        Command::RelayConsumer(args) => relay_consumer::run(args),
    }
}
