use evidence::{Profile, Report, Settings, Shard, Verdict};
use qverify::{Context, Entry};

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
    #[arg(long, value_name = "N", default_value_t = 10_000,
          value_parser = clap::value_parser!(u32).range(1..=i64::from(stress::Delivery::MAX_MESSAGES)))]
    deliveries: u32,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    jobs: Jobs,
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
struct Selection {
    /// How far the searches go: quick, ci or deep
    #[arg(long, default_value_t)]
    profile: Profile,
    /// Take only the Kth of N shares of the checks
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

impl Selection {
    /// This shard's entries, and the ids of all shards' entries.
    fn select(
        &self,
        mut entries: Vec<Entry>,
        filters: &[String],
    ) -> Result<(Vec<Entry>, Vec<String>), Error> {
        let matches = |entry: &Entry, filter: &String| entry.id.contains(filter.as_str());
        if let Some(idle) =
            filters.iter().find(|filter| !entries.iter().any(|entry| matches(entry, filter)))
        {
            return Err(Error::Usage(format!(
                "no check's id contains '{idle}'; `qverify list` shows them"
            )));
        }
        entries.retain(|entry| {
            filters.is_empty() || filters.iter().any(|filter| matches(entry, filter))
        });
        let ids = entries.iter().map(|entry| entry.id.clone()).collect();
        let owned = |position| self.shard.is_none_or(|shard| shard.owns(position));
        let entries = entries.into_iter().enumerate().filter(|(position, _)| owned(*position));
        Ok((entries.map(|(_, entry)| entry).collect(), ids))
    }
}

pub(super) fn run(Args { filters, options }: Args) -> Result<Verdict, Error> {
    let Options { seed, deliveries, selection, jobs, output } = options;
    let (entries, selected) = selection.select(catalogue::entries(selection.profile), &filters)?;
    jobs.apply()?;
    let settings = Settings { seed, profile: selection.profile };
    let progress = output::progress(entries.len());
    let mut checks = qverify::run_entries(&entries, &Context { settings, deliveries }, |check| {
        progress.set_message(check.id.clone());
        progress.inc(1);
    });
    drop(progress);

    let folder = output.out.join("failures");
    let saved = checks
        .iter_mut()
        .try_for_each(|check| qverify::failures::save(check, &folder, replay::command));

    let mut report = Report::new("run", checks);
    report.settings = Some(settings);
    report.shard = selection.shard;
    if selection.shard.is_some() {
        report.selected = selected;
    }
    let verdict = output.emit(&report)?;
    saved.map(|()| verdict).map_err(|cause| Error::file(&folder, cause))
}

pub(super) fn list(ListArgs { filters, selection }: ListArgs) -> Result<Verdict, Error> {
    let (entries, _) = selection.select(catalogue::entries(selection.profile), &filters)?;
    output::print(&entries.iter().map(|entry| format!("{}\n", entry.id)).collect::<String>())?;
    Ok(Verdict::Pass)
}
