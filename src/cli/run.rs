use std::path::Path;

use evidence::{Check, Profile, Report, Settings, Shard, Verdict};
use qverify::{CheckDef, Context};

use super::output::{self, Output};
use super::{Error, jobs::Jobs, replay};
use crate::catalogue;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run only the checks whose id contains one of these
    #[arg(value_name = "FILTER")]
    pub(super) filters: Vec<String>,
    #[command(flatten)]
    pub(super) options: Options,
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// The source of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Messages in each delivery run
    #[arg(long, value_name = "N", default_value_t = Context::DELIVERIES,
          value_parser = clap::value_parser!(u32).range(1..=i64::from(stress::Delivery::MAX_MESSAGES)))]
    deliveries: u32,
    #[command(flatten)]
    pub(super) selection: Selection,
    #[command(flatten)]
    pub(super) jobs: Jobs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// List only the checks whose id contains one of these
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
pub(super) struct Selection {
    /// How far the searches go: quick, ci or deep
    #[arg(long, default_value_t)]
    profile: Profile,
    /// Take only the Kth of N shares of the checks
    #[arg(long, value_name = "K/N")]
    pub(super) shard: Option<Shard>,
}

impl Selection {
    /// This shard's entries, and the ids of all shards' entries. `lister` is the command that
    /// shows what there is.
    pub(super) fn select<T>(
        &self,
        mut entries: Vec<T>,
        id: fn(&T) -> &str,
        filters: &[String],
        lister: &str,
    ) -> Result<(Vec<T>, Vec<String>), Error> {
        let matches = |entry: &T, filter: &String| id(entry).contains(filter.as_str());
        if let Some(idle) =
            filters.iter().find(|filter| !entries.iter().any(|entry| matches(entry, filter)))
        {
            return Err(Error::Usage(format!(
                "no check's id contains '{idle}'; `{lister}` shows them"
            )));
        }
        entries.retain(|entry| {
            filters.is_empty() || filters.iter().any(|filter| matches(entry, filter))
        });
        let ids = entries.iter().map(|entry| id(entry).to_owned()).collect();
        let owned = |position| self.shard.is_none_or(|shard| shard.owns(position));
        let entries = entries.into_iter().enumerate().filter(|(position, _)| owned(*position));
        Ok((entries.map(|(_, entry)| entry).collect(), ids))
    }

    fn built_in(&self, filters: &[String]) -> Result<(Vec<CheckDef>, Vec<String>), Error> {
        self.select(catalogue::entries(self.profile), |entry| &entry.id, filters, "qverify list")
    }
}

impl Options {
    pub(super) fn context(&self) -> Context {
        let settings = Settings { seed: self.seed, profile: self.selection.profile };
        Context { settings, deliveries: self.deliveries }
    }

    /// Saves the failures, which belong to `package` if there is one, and writes the report.
    pub(super) fn report(
        &self,
        command: &str,
        mut checks: Vec<Check>,
        selected: Vec<String>,
        package: Option<&Path>,
    ) -> Result<Verdict, Error> {
        let folder = self.output.out.join("failures");
        let saved = checks
            .iter_mut()
            .try_for_each(|check| qverify::failures::save(check, &folder, package));

        if let Some(package) = package.filter(|package| !replay::is_in_workspace(package)) {
            let findings = checks.iter_mut().flat_map(|check| &mut check.findings);
            for command in findings.filter_map(|finding| finding.replay.as_mut()) {
                *command += &qverify::failures::package_option(package);
            }
        }

        let mut report = Report::new(command, checks);
        report.settings = Some(self.context().settings);
        report.shard = self.selection.shard;
        if report.shard.is_some() {
            (report.selected, report.deliveries) = (selected, Some(self.deliveries));
        }
        let verdict = self.output.emit(&report)?;
        saved.map(|()| verdict).map_err(|cause| Error::file(&folder, cause))
    }
}

pub(super) fn run(Args { filters, options }: Args) -> Result<Verdict, Error> {
    let (entries, selected) = options.selection.built_in(&filters)?;
    options.jobs.apply()?;
    let progress = output::progress(entries.len());
    let checks = qverify::run_checks(&entries, &options.context(), |check| {
        progress.set_message(check.id.clone());
        progress.inc(1);
    });
    drop(progress);
    options.report("run", checks, selected, None)
}

pub(super) fn list(ListArgs { filters, selection }: ListArgs) -> Result<Verdict, Error> {
    let (entries, _) = selection.built_in(&filters)?;
    output::print(&entries.iter().map(|entry| format!("{}\n", entry.id)).collect::<String>())?;
    Ok(Verdict::Pass)
}
