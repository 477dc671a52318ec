//! What every format says about a report as a whole.

use evidence::{Catch, Check, FindingKind, LOSS_CAUSES, Report, Table, Verdict};
use indexmap::{IndexMap, IndexSet};

use crate::words;

/// A run with no more checks than this shows each in full.
const FEW_CHECKS: usize = 3;

/// Whether the check is one of a run's many, unlike the one check that judges a file.
pub(crate) fn is_of_a_run(report: &Report, check: &Check) -> bool {
    match report.command.as_str() {
        "run" | "check" | "test" => true,
        "report" => check.suite.is_some() || check.is_complete().is_some(),
        _ => false,
    }
}

/// Whether a check that did not fail is shown in full even in a long report: one that judges a file,
/// or one with a table about the user's code, such as the atomics that no race reached.
pub(crate) fn is_worth_showing(report: &Report, check: &Check) -> bool {
    let has_a_table = report.command == "check" && !check.exhibits.is_empty();
    check.verdict != Verdict::Fail && (has_a_table || !is_of_a_run(report, check))
}

/// Whether the report has too many of a run's checks to show each in full.
pub(crate) fn is_long(report: &Report) -> bool {
    report.checks.len() > FEW_CHECKS && report.checks.iter().any(|it| is_of_a_run(report, it))
}

/// Whether the check is one of a long run's passes, which are shown in a line each.
pub(crate) fn is_brief(report: &Report, check: &Check) -> bool {
    is_of_a_run(report, check) && check.verdict == Verdict::Pass && report.checks.len() > FEW_CHECKS
}

/// Whether the check's findings are the proof that a planted fault was caught.
pub(crate) fn is_caught(check: &Check) -> bool {
    check.verdict == Verdict::Pass && is_planted(check)
}

/// Whether the check is of a deliberate fault.
pub(crate) fn is_planted(check: &Check) -> bool {
    check.caught_by.is_some()
}

/// `3 checks: 2 passed, 1 failed`.
pub(crate) fn tally<'a>(checks: impl Iterator<Item = &'a Check> + Clone) -> String {
    let named = [
        (Verdict::Pass, "passed"),
        (Verdict::Fail, "failed"),
        (Verdict::Inconclusive, "inconclusive"),
    ];
    let parts = named.iter().filter_map(|(verdict, word)| {
        let count = checks.clone().filter(|check| check.verdict == *verdict).count();
        let reach = if *verdict == Verdict::Pass { reach(checks.clone()) } else { String::new() };
        (count > 0).then(|| format!("{count} {word}{reach}"))
    });
    let total = evidence::plural(checks.clone().count(), "check");
    let parts = parts.collect::<Vec<_>>().join(", ");
    if parts.is_empty() { total } else { format!("{total}: {parts}") }
}

/// How many of the searches of schedules that passed covered every execution, and how many did not.
fn reach<'a>(checks: impl Iterator<Item = &'a Check>) -> String {
    let passes = checks.filter(|check| check.verdict == Verdict::Pass);
    let (proved, sampled): (Vec<bool>, Vec<bool>) =
        passes.filter_map(Check::is_complete).partition(|&it| it);
    match (proved.len(), sampled.len()) {
        (0, 0) => String::new(),
        (proved, sampled) => format!(" ({proved} proved, {sampled} sampled)"),
    }
}

/// What the results hold for: seed, profile, shard and machine.
pub(crate) fn conditions(report: &Report) -> Vec<String> {
    let mut conditions = Vec::new();
    if let Some(settings) = report.settings {
        conditions.push(format!("seed {}", settings.seed));
        conditions.push(format!("profile {}", settings.profile));
    }
    conditions.extend(report.shard.map(|shard| format!("shard {shard}")));
    if let Some(machine) = &report.machine {
        conditions.push(machine.cpu.clone());
        conditions.push(evidence::plural(machine.cores, "core"));
        conditions.push(format!("{} build", machine.build));
    }
    conditions
}

/// What the checks of one suite that share a verdict counted under one cause.
pub(crate) struct Loss<'a> {
    pub(crate) cause: &'static str,
    pub(crate) meaning: &'static str,
    pub(crate) count: u64,
    pub(crate) verdict: Verdict,
    group: &'a str,
    /// The positions in the report of the checks that counted it, each with its count.
    pub(crate) checks: Vec<(usize, u64)>,
}

impl Loss<'_> {
    /// The check that counted it, or the suite if several did.
    pub(crate) fn source(&self, report: &Report) -> String {
        match self.checks[..] {
            [(only, _)] => report.checks[only].id.clone(),
            _ => format!("{} ({} checks)", self.group, self.checks.len()),
        }
    }
}

/// The one loss that a check reports in findings, and not in a count.
const LOST_UPDATE: (&str, &str) = ("lost-update", "ways found for one write to undo another");

fn counted(check: &Check, cause: &str) -> Option<u64> {
    if cause != LOST_UPDATE.0 {
        return check.counts.get(cause).copied();
    }
    let found = check.findings.iter().filter(|finding| finding.kind == FindingKind::LostUpdate);
    (check.verdict == Verdict::Fail).then(|| found.count() as u64)
}

/// Everything missed or lost, worst verdict first. Checks that pass provoke losses on purpose, so
/// figures are added up only within one cause, one suite and one verdict.
pub(crate) fn losses(report: &Report) -> Vec<Loss<'_>> {
    let mut losses = IndexMap::new();
    for (cause, meaning) in LOSS_CAUSES.into_iter().chain([LOST_UPDATE]) {
        for (position, check) in report.checks.iter().enumerate() {
            let Some(count @ 1..) = counted(check, cause) else { continue };
            let group = check.suite.as_deref().unwrap_or(&check.id);
            let verdict = check.verdict;
            let loss = losses.entry((cause, group, verdict)).or_insert_with(|| Loss {
                cause,
                meaning,
                count: 0,
                verdict,
                group,
                checks: Vec::new(),
            });
            loss.count = loss.count.saturating_add(count);
            loss.checks.push((position, count));
        }
    }
    let mut losses: Vec<Loss> = losses.into_values().collect();
    losses.sort_by_key(|loss| std::cmp::Reverse(loss.verdict));
    losses
}

/// The heading over the losses of checks with this verdict.
pub(crate) fn loss_heading(report: &Report, verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Fail => "Missed and lost in checks that failed",
        Verdict::Inconclusive => "Missed and lost in checks that were inconclusive",
        Verdict::Pass if matches!(report.command.as_str(), "run" | "compare") => {
            "Missed and lost on purpose, in checks that passed"
        }
        Verdict::Pass => "Missed and lost in checks that passed",
    }
}

/// The losses as a table for each verdict.
pub(crate) fn loss_tables(report: &Report) -> Vec<Table> {
    let verdicts = [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass];
    verdicts.into_iter().filter_map(|verdict| loss_table(report, verdict)).collect()
}

/// The losses of the checks with this verdict, if they have any.
pub(crate) fn loss_table(report: &Report, verdict: Verdict) -> Option<Table> {
    let heading = loss_heading(report, verdict);
    let mut table = Table::new(heading, &["cause", "count", "counted by", "meaning"]);
    for loss in losses(report).iter().filter(|loss| loss.verdict == verdict) {
        let Loss { cause, count, meaning, .. } = *loss;
        let count = evidence::grouped(count);
        table.rows.push(vec![cause.to_owned(), count, loss.source(report), meaning.to_owned()]);
    }
    (!table.rows.is_empty()).then_some(table)
}

/// The planted faults of one suite, and the engines that were set on them.
#[derive(Default)]
pub(crate) struct Faults<'a> {
    pub(crate) title: String,
    pub(crate) engines: IndexSet<&'a str>,
    /// Each fault's check, with its position in the report.
    pub(crate) checks: Vec<(usize, &'a Check)>,
}

impl Faults<'_> {
    /// What each engine made of one fault.
    pub(crate) fn row(&self, check: &Check) -> impl Iterator<Item = Catch> {
        let catch = |engine: &&str| check.engines.get(*engine).copied();
        self.engines.iter().map(move |engine| catch(engine).unwrap_or(Catch::NotApplicable))
    }

    pub(crate) fn table(&self) -> Table {
        let columns: Vec<&str> = ["fault"].iter().chain(&self.engines).copied().collect();
        let mut table = Table::new(&self.title, &columns);
        for (_, check) in &self.checks {
            let cells = self.row(check).map(|catch| words::catch(catch).to_owned());
            table.rows.push([check.id.clone()].into_iter().chain(cells).collect());
        }
        table
    }
}

/// The table of fault by engine, for each suite.
pub(crate) fn faults(report: &Report) -> Vec<Faults<'_>> {
    let mut suites = IndexMap::<Option<&str>, Faults>::new();
    for (position, check) in report.checks.iter().enumerate().filter(|(_, c)| is_planted(c)) {
        let faults = suites.entry(check.suite.as_deref()).or_default();
        faults.engines.extend(check.engines.keys().map(String::as_str));
        faults.checks.push((position, check));
    }
    for (suite, faults) in &mut suites {
        let caught = faults.checks.iter().filter(|(_, check)| {
            check.caught_by.as_ref().is_some_and(|engines| !engines.is_empty())
        });
        let suite = suite.map(|suite| format!(" in {suite}")).unwrap_or_default();
        faults.title =
            format!("Planted faults{suite}: {} of {} caught", caught.count(), faults.checks.len());
    }
    suites.into_values().collect()
}

/// The causes that some check counted, and none found.
pub(crate) fn absent_causes(report: &Report) -> Vec<&'static str> {
    let most = |cause| report.checks.iter().filter_map(|check| check.counts.get(cause)).max();
    LOSS_CAUSES.iter().map(|(cause, _)| *cause).filter(|cause| most(*cause) == Some(&0)).collect()
}

/// What changed since the baseline: a table of the counts that rose, and one of the verdicts that
/// changed if any did.
pub(crate) fn baseline_tables(report: &Report) -> Vec<Table> {
    let Some(baseline) = &report.baseline else { return Vec::new() };
    let title = match baseline.rose.len() {
        0 => format!("No count rose since {}", baseline.file),
        rises => format!("{} rose since {}", evidence::plural(rises, "count"), baseline.file),
    };
    let mut rose = Table::new(title, &["check", "count", "before", "now", "rise"]);
    for rise in &baseline.rose {
        let by = rise.now.saturating_sub(rise.before.unwrap_or(0));
        let before = rise.before.map_or("-".to_owned(), |before| before.to_string());
        let (check, count) = (rise.check.clone(), rise.count.clone());
        rose.rows.push(vec![check, count, before, rise.now.to_string(), format!("+{by}")]);
    }
    let title = format!("Checks that differ from {}", baseline.file);
    let mut changed = Table::new(title, &["check", "before", "now"]);
    let word = |verdict: Option<Verdict>| verdict.map_or("not run".to_owned(), |v| v.to_string());
    for change in &baseline.changed {
        changed.rows.push(vec![change.check.clone(), word(change.before), word(change.now)]);
    }
    if changed.rows.is_empty() { vec![rose] } else { vec![rose, changed] }
}
