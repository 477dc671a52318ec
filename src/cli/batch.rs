use std::path::{Path, PathBuf};

use device_sim::Batch;
use evidence::Verdict;

use super::{Error, output, source::Source};

const LIMIT_MIB: u64 = 16;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A JSON object with `capacity`, `now_ms` and `messages`; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

pub(super) fn run(Args { file }: Args) -> Result<Verdict, Error> {
    let batch = Source::read(&file, LIMIT_MIB)
        .and_then(|source| Batch::parse(&source.text).map_err(|fault| source.refuse(&fault)));
    match &batch {
        Ok(batch) => output::print(&format!("{}\n", batch.run()))?,
        // INVALID is a verdict on a document, and a wrong path names none.
        Err(Error::Usage(_)) if file != Path::new("-") && !file.is_file() => {}
        Err(_) => output::print("INVALID\n")?,
    }
    batch.map(|_| Verdict::Pass)
}
