//! `qverify check`: builds an adapter package, and has its test program run the checks.

mod package;
mod program;

use std::path::PathBuf;

use evidence::Verdict;
use qverify::checks::MUTATE_PREFIX;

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
    /// Also weaken each memory ordering in turn, and list those that are shown to be needed
    #[arg(long)]
    mutate: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(Args { folder, filters, list, mutate, options }: Args) -> Result<Verdict, Error> {
    options.jobs.apply()?;
    let package = Package::open(&folder)?;
    let mut program = package.build()?;
    let context = options.context();
    let mut ids = program.list(context.settings.profile)?;
    ids.retain(|id| mutate || !id.starts_with(MUTATE_PREFIX));
    let (ids, selected) =
        options.selection.select(ids, String::as_str, &filters, "qverify check --list DIR")?;
    if list {
        output::print(&ids.iter().map(|id| format!("{id}\n")).collect::<String>())?;
        return Ok(Verdict::Pass);
    }

    if !ids
        .iter()
        .all(|id| id.starts_with("stress/") || id.contains("/shuttle-") || id.ends_with("/loom"))
    {
        program.instrument();
    }
    let progress = output::progress(ids.len());
    let checks = program.run(&ids, &context, |check| {
        progress.set_message(check.id.clone());
        progress.inc(1);
    })?;
    drop(progress);
    options.report("check", checks, selected, Some(&package.folder))
}
