//! `qverify check`: builds an adapter package, and has its test program run the checks.

mod package;
mod program;

use std::path::PathBuf;

use evidence::Verdict;

use super::run::Options;
use super::{Error, output};
pub(super) use package::Package;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of an adapter package, such as `qverify new` writes
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Run only the checks whose id contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Build the package and list its checks, without running them
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(Args { folder, filters, list, options }: Args) -> Result<Verdict, Error> {
    let package = Package::open(&folder)?;
    let program = package.build()?;
    let context = options.context();
    let ids = program.list(context.settings.profile)?;
    let (ids, selected) =
        options.selection.select(ids, String::as_str, &filters, "qverify check --list DIR")?;
    if list {
        output::print(&ids.iter().map(|id| format!("{id}\n")).collect::<String>())?;
        return Ok(Verdict::Pass);
    }

    options.jobs.apply()?;
    let progress = output::progress(ids.len());
    let checks = program.run(&ids, &context, |check| {
        progress.set_message(check.id.clone());
        progress.inc(1);
    })?;
    drop(progress);
    options.report("check", checks, selected, Some(&package.folder))
}
