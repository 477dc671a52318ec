use evidence::Verdict;

use super::{Error, output};

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(Args {}: Args) -> Result<Verdict, Error> {
    output::print(&reports::schema())?;
    Ok(Verdict::Pass)
}
