use std::collections::{BTreeMap, HashMap, HashSet};

use evidence::{Check, Report, Shard};

/// The id of the inconclusive check that stands in for shards that did not come.
pub const MISSING_SHARDS: &str = "report/missing-shards";

/// Past this many, missing shards are counted and not named.
const MOST_NAMED: usize = 256;

/// Why reports cannot be merged. `first` and `second` are the names of their files.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum MergeError {
    /// Its counts would be doubled.
    #[error("shard {shard} came twice, in {first} and in {second}")]
    ShardTwice { shard: Shard, first: String, second: String },
    /// Its counts would be doubled.
    #[error("the check {id} came twice, in {first} and in {second}; to compare, use --baseline")]
    CheckTwice { id: String, first: String, second: String },
    /// Together they would not be one run.
    #[error("{first} and {second} are shards of different runs: {difference}")]
    OtherRun { first: String, second: String, difference: String },
}

/// Joins reports, each given with the name of its file. The shards of a run become the report of
/// the whole run; if any is missing, that gains the inconclusive check [`MISSING_SHARDS`].
pub fn merge(reports: Vec<(String, Report)>) -> Result<Report, MergeError> {
    let (shards, mut wholes): (Vec<_>, Vec<_>) =
        reports.into_iter().partition(|(_, report)| report.shard.is_some());
    let gap = missing(&shards)?;
    refuse_repeats(shards.iter().chain(&wholes))?;
    if let Some((name, first)) = shards.first().cloned() {
        let order: HashMap<&String, usize> = first.selected.iter().zip(0..).collect();
        let mut run = concatenate(shards);
        run.checks.sort_by_key(|check| order.get(&check.id).copied());
        run.checks = crate::shares::join(&run.checks);
        if let Some(gap) = gap {
            run.verdict = run.verdict.max(gap.verdict);
            run.checks.push(gap);
        }
        wholes.insert(0, (name, run));
    }
    Ok(if wholes.len() == 1 { wholes.remove(0).1 } else { concatenate(wholes) })
}

/// Makes sure that the shards are of one run, and says what of that run is not there.
fn missing(shards: &[(String, Report)]) -> Result<Option<Check>, MergeError> {
    let Some((first, run)) = shards.first() else { return Ok(None) };
    let mut seen = BTreeMap::new();
    for (name, report) in shards {
        if let Some(difference) = difference(run, report) {
            let (first, second) = (first.clone(), name.clone());
            return Err(MergeError::OtherRun { first, second, difference });
        }
        let Some(shard) = report.shard else { continue };
        if let Some(first) = seen.insert(shard.index, name) {
            let (first, second) = (first.clone(), name.clone());
            return Err(MergeError::ShardTwice { shard, first, second });
        }
    }

    let count = run.shard.map_or(0, |shard| shard.count);
    let checks = shards.iter().flat_map(|(_, report)| &report.checks);
    let ids: HashSet<&String> = checks.map(|check| &check.id).collect();
    let absent: Vec<&String> = run.selected.iter().filter(|id| !ids.contains(id)).collect();
    let absent_shards = count.saturating_sub(seen.len());
    let indices = (1..=count).filter(|index| !seen.contains_key(index)).take(MOST_NAMED);
    let names: Vec<String> = indices.map(|index| Shard { index, count }.to_string()).collect();
    let names = names.join(", ");
    let reason = match (absent_shards, absent.first()) {
        (0, None) => return Ok(None),
        (0, Some(id)) => format!("the check {id} is missing from its shard"),
        (1, _) => format!("shard {names} is missing"),
        (..=MOST_NAMED, _) => format!("shards {names} are missing"),
        _ => format!("shards {names} and {} more are missing", absent_shards - MOST_NAMED),
    };
    let mut gap = Check::new("Every shard of the run is here").named(MISSING_SHARDS);
    gap.count("shards_missing", absent_shards as u64).count("checks_missing", absent.len() as u64);
    gap.inconclusive(reason);
    Ok(Some(gap))
}

fn difference(one: &Report, other: &Report) -> Option<String> {
    let traits = |report: &Report| {
        let settings = report.settings.unwrap_or_default();
        [
            format!("command {}", report.command),
            format!("{} shards", report.shard.map_or(0, |shard| shard.count)),
            format!("seed {}", settings.seed),
            format!("profile {}", settings.profile),
            format!("{} deliveries", report.deliveries.unwrap_or(0)),
        ]
    };
    let mut pairs = traits(one).into_iter().zip(traits(other));
    let unlike = pairs.find(|(one, other)| one != other);
    unlike.map(|(one, other)| format!("{one} against {other}")).or_else(|| {
        let cause = "they selected different checks, by other filters or another release";
        (one.selected != other.selected).then(|| cause.to_owned())
    })
}

fn refuse_repeats<'a>(
    reports: impl Iterator<Item = &'a (String, Report)>,
) -> Result<(), MergeError> {
    let mut homes = HashMap::new();
    for (position, (name, report)) in reports.enumerate() {
        for check in &report.checks {
            let (home, first) = *homes.entry(&check.id).or_insert((position, name));
            if home != position {
                let (id, first, second) = (check.id.clone(), first.clone(), name.clone());
                return Err(MergeError::CheckTwice { id, first, second });
            }
        }
    }
    Ok(())
}

/// All checks and rows in one report, which keeps the conditions that none contradicts.
fn concatenate(reports: Vec<(String, Report)>) -> Report {
    fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }
    let all = || reports.iter().map(|(_, report)| report);
    let command = agreed(all().map(|report| report.command.as_str())).unwrap_or("report");
    let mut merged = Report::new(command, Vec::new());
    merged.settings = agreed(all().filter_map(|report| report.settings));
    merged.machine = agreed(all().filter_map(|report| report.machine.clone()));
    for (_, report) in reports {
        merged.verdict = merged.verdict.max(report.verdict);
        merged.checks.extend(report.checks);
        merged.rows.extend(report.rows);
    }
    merged
}
