use std::path::{Path, PathBuf};

use evidence::{Report, Verdict};

use super::output::{self, Output};
use super::{Error, folder::Folder, source::Source};

const LIMIT_MIB: u64 = 512;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Saved reports, such as each shard's report.json or its folder; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Show which counts rose since this earlier report
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(Args { files, baseline, output }: Args) -> Result<Verdict, Error> {
    let in_folder = |path: PathBuf| if path.is_dir() { path.join("report.json") } else { path };
    let (files, baseline): (Vec<_>, _) =
        (files.into_iter().map(in_folder).collect(), baseline.map(in_folder));
    let inputs: Vec<PathBuf> = files.iter().chain(&baseline).cloned().collect();
    match merge(&files, baseline.as_deref()) {
        Ok(report) => output.emit_sparing(&report, &inputs),
        Err(error) => {
            // The bad input is what the user needs to hear of first.
            let _ = Folder::new(&output.out, &inputs).clear();
            Err(error)
        }
    }
}

fn merge(files: &[PathBuf], baseline: Option<&Path>) -> Result<Report, Error> {
    let saved = files.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    let mut report = reports::merge(saved)
        .map_err(|cause| Error::Usage(reports::visible(&cause.to_string())))?;
    if let Some(path) = baseline {
        let (name, old) = read(path)?;
        report.baseline = Some(reports::baseline(&report, &old, &name));
    }
    let gaps = report.checks.iter().filter(|check| check.id == reports::MISSING_SHARDS);
    gaps.flat_map(|gap| &gap.notes).for_each(|note| output::warn(note));
    Ok(report)
}

fn read(path: &Path) -> Result<(String, Report), Error> {
    let source = Source::read(path, LIMIT_MIB)?;
    let report = reports::parse(&source.text).map_err(|fault| source.refuse(&fault))?;
    Ok((source.name, report))
}
