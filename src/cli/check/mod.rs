//! `qverify check`: builds an adapter package, and has its test program run the checks.

mod package;
mod program;

use std::path::PathBuf;

use evidence::{SavedFailure, Verdict};
use instrument::CargoOptions;
use qverify::checks::MUTATE_PREFIX;

use super::run::Options;
use super::{Error, output};
pub(super) use package::Package;

/// The key, in a saved failure's recipe, of the features that its package was built with.
const FEATURES: &str = "build";

/// Those features.
pub(super) fn features_of(saved: &SavedFailure) -> CargoOptions {
    let features = saved.finding.recipe.as_ref().map(|recipe| recipe[FEATURES].clone());
    features.and_then(|features| serde_json::from_value(features).ok()).unwrap_or_default()
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of an adapter package, such as `qverify new` writes
    #[arg(value_name = "DIR", default_value = ".")]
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
    #[command(flatten)]
    cargo: CargoOptions,
}

pub(super) fn run(args: Args) -> Result<Verdict, Error> {
    let Args { folder, filters, list, mutate, options, cargo } = args;
    options.jobs.apply()?;
    let package = Package::open(&folder, cargo)?;
    eprintln!("Building the adapter. The first build takes a few minutes.");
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
    let mut checks = program.run(&ids, &context, |check| {
        progress.set_message(check.id.clone());
        progress.inc(1);
    })?;
    drop(progress);
    let features = CargoOptions {
        packages: Vec::new(),
        locked: false,
        offline: false,
        ..package.cargo.clone()
    };
    if features != CargoOptions::default() {
        let findings = checks.iter_mut().flat_map(|check| &mut check.findings);
        for recipe in findings.filter_map(|finding| finding.recipe.as_mut()) {
            recipe[FEATURES] = serde_json::json!(features);
        }
    }
    options.report("check", checks, selected, Some(&package.folder))
}
