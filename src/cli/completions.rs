use clap::CommandFactory;
use clap_complete::Shell;
use evidence::Verdict;

use super::{Cli, Error, output};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to write the script for
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(Args { shell }: Args) -> Result<Verdict, Error> {
    // Generating straight to standard output would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "qverify", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Verdict::Pass)
}
