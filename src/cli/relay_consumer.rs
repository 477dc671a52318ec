use std::path::PathBuf;

use evidence::Verdict;

use super::Error;
use crate::catalogue::relay::{Commit, consume};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The publisher's port on 127.0.0.1
    port: u16,
    /// The consumer's database
    file: PathBuf,
    /// Plant a fault: commit each effect apart from its completion
    #[arg(long)]
    split_commit: bool,
}

/// Runs until standard input closes, which ends the process.
pub(super) fn run(Args { port, file, split_commit }: Args) -> Result<Verdict, Error> {
    let commit = if split_commit { Commit::Split } else { Commit::Together };
    let Err(cause) = consume(port, &file, commit);
    Err(Error::Usage(format!("the consumer stopped: {cause}")))
}
