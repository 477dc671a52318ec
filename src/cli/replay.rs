use std::path::{Path, PathBuf};

use evidence::{Report, Verdict};
use qverify::failures::Saved;

use super::{Error, output::Output, source::Source};
use crate::catalogue;

const LIMIT_MIB: u64 = 16;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file from the `failures` folder of a report
    file: PathBuf,
    #[command(flatten)]
    output: Output,
}

/// The command that replays `file`, fit to be pasted into a shell.
pub(super) fn command(file: &Path) -> String {
    let file = file.to_string_lossy();
    format!("qverify replay {}", shlex::try_quote(&file).unwrap_or_default())
}

pub(super) fn run(Args { file, output }: Args) -> Result<Verdict, Error> {
    let source = Source::read(&file, LIMIT_MIB)?;
    let saved = Saved::parse(&source.text).map_err(|fault| source.refuse(&fault))?;
    let target = catalogue::find(saved.target()).ok_or_else(|| {
        Error::file(&file, format!("there is no built-in queue or program '{}'", saved.target()))
    })?;
    let mut check = saved.replay(&target).map_err(|fault| source.refuse(&fault))?;
    check.findings.iter_mut().for_each(|finding| finding.replay = Some(command(&file)));
    output.emit(&Report::new("replay", vec![check]))
}
