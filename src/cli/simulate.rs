use evidence::Verdict;

use super::Error;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Verdict, Error> {
    Err(Error::Usage("this command is not built yet".to_owned()))
}
