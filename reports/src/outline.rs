//! A long run in outline: its subjects, and how far its checks reached.

use evidence::{Check, Engine, Report, Verdict, plural};
use indexmap::{IndexMap, IndexSet};

use crate::overview::{self, is_planted};

const ENGINES: [Engine; 5] =
    [Engine::Threads, Engine::ShuttleRandom, Engine::ShuttlePct, Engine::Loom, Engine::Explorer];

/// A check with its position in the report.
pub(crate) type Placed<'a> = (usize, &'a Check);

/// What an id such as `model-check/ring/transfer/loom` is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Id<'a> {
    /// What was checked: `ring`.
    pub(crate) subject: &'a str,
    /// What was done to it, on whichever engine: `transfer`.
    pub(crate) case: &'a str,
    /// Whether the subject is one queue or object, so that a fault in it shows in many cases.
    pub(crate) is_of_an_object: bool,
}

impl<'a> Id<'a> {
    pub(crate) fn of(check: &'a Check) -> Self {
        let split = |path: &'a str| path.split_once('/').unwrap_or((path, ""));
        let (head, rest) = split(&check.id);
        let is_of_an_object = matches!(head, "stress" | "model-check") && !rest.is_empty();
        let (subject, case) = match head {
            _ if is_planted(check) => ("planted faults", rest),
            _ if is_of_an_object => split(rest),
            "test" if rest.contains('/') => {
                let name = split(rest).1;
                (&check.id[..check.id.len() - name.len() - 1], name)
            }
            _ => (head, rest),
        };
        let case = case.rsplit_once("/seeds-").map_or(case, |(case, _)| case);
        let without = |engine: &Engine| case.strip_suffix(engine.name())?.strip_suffix('/');
        Self { subject, case: ENGINES.iter().find_map(without).unwrap_or(case), is_of_an_object }
    }
}

/// The checks of one queue, object, test target or suite.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) checks: Vec<Placed<'a>>,
}

impl Subject<'_> {
    pub(crate) fn verdict(&self) -> Verdict {
        self.checks.iter().map(|(_, check)| check.verdict).max().unwrap_or(Verdict::Pass)
    }

    /// How its checks came out.
    pub(crate) fn outcome(&self) -> String {
        let checks = self.checks.iter().map(|(_, check)| *check);
        if checks.clone().all(is_planted) {
            let caught = checks.filter(|check| overview::is_caught(check)).count();
            return format!("{caught} of {} deliberate bugs caught", self.checks.len());
        }
        match self.checks[..] {
            [(_, only)] => only.summary.clone(),
            _ => overview::tally(checks),
        }
    }
}

/// The subjects in the order of their first checks, with the planted faults last.
pub(crate) fn subjects(report: &Report) -> Vec<Subject<'_>> {
    let mut subjects = IndexMap::<&str, Vec<Placed>>::new();
    for (position, check) in report.checks.iter().enumerate() {
        subjects.entry(Id::of(check).subject).or_default().push((position, check));
    }
    let mut subjects: Vec<_> =
        subjects.into_iter().map(|(name, checks)| Subject { name, checks }).collect();
    subjects.sort_by_key(|subject| is_planted(subject.checks[0].1));
    subjects
}

/// One of the lists that say how far a run reached.
pub(crate) struct Reach {
    pub(crate) title: &'static str,
    /// What the title means.
    pub(crate) meaning: &'static str,
    /// A subject or a reason, and the names that belong to it.
    pub(crate) entries: Vec<(String, Vec<String>)>,
}

/// What was proved, what was only sampled and what was not covered. Empty lists are left out.
pub(crate) fn reach(report: &Report) -> Vec<Reach> {
    let (mut proved, mut sampled) = (IndexSet::new(), IndexSet::new());
    let mut failed = IndexSet::new();
    for check in report.checks.iter().filter(|check| !is_planted(check)) {
        match (check.verdict, check.is_complete()) {
            (Verdict::Fail, _) => _ = failed.insert(Id::of(check)),
            (Verdict::Pass, Some(true)) => _ = proved.insert(Id::of(check)),
            (Verdict::Pass, Some(false)) => _ = sampled.insert(Id::of(check)),
            _ => {}
        }
    }
    // A case that failed on any engine is in neither list.
    sampled.retain(|id| !proved.contains(id) && !failed.contains(id));
    proved.retain(|id| !failed.contains(id));
    let proof = "no fault in any execution that the memory model allows, of the tests or scripts that were run";
    let doubt = "no fault in the schedules that were tried; another could still show one";
    let lists = [
        Reach { title: "Proved", meaning: proof, entries: by_subject(&proved) },
        Reach { title: "Only sampled", meaning: doubt, entries: by_subject(&sampled) },
        Reach { title: "Not covered", meaning: "", entries: gaps(report) },
    ];
    lists.into_iter().filter(|list| !list.entries.is_empty()).collect()
}

fn by_subject(ids: &IndexSet<Id>) -> Vec<(String, Vec<String>)> {
    let mut subjects = IndexMap::<String, Vec<String>>::new();
    for id in ids {
        let cases = subjects.entry(id.subject.to_owned()).or_default();
        cases.extend((!id.case.is_empty()).then(|| id.case.to_owned()));
    }
    subjects.into_iter().collect()
}

fn gaps(report: &Report) -> Vec<(String, Vec<String>)> {
    let mut gaps = IndexMap::<String, Vec<String>>::new();
    for check in report.checks.iter().filter(|check| check.verdict == Verdict::Inconclusive) {
        let reason = check.notes.last().unwrap_or(&check.summary).trim_end_matches('.');
        gaps.entry(format!("Inconclusive ({reason})")).or_default().push(check.id.clone());
    }
    let mut is_scheduled = IndexMap::<&str, bool>::new();
    for check in &report.checks {
        let id = Id::of(check);
        if id.is_of_an_object && !is_planted(check) {
            *is_scheduled.entry(id.subject).or_default() |= !check.id.starts_with("stress/");
        }
    }
    let has_objects = !is_scheduled.is_empty();
    for (subject, _) in is_scheduled.into_iter().filter(|(_, is_scheduled)| !is_scheduled) {
        let reason = "Run on real threads only, with no search of schedules";
        gaps.entry(reason.to_owned()).or_default().push(subject.to_owned());
    }
    let lacks_calls = |check: &&Check| check.counts.get("undeclared").is_some_and(|&it| it > 0);
    for check in report.checks.iter().filter(lacks_calls).filter(|_| report.command != "run") {
        gaps.insert(format!("{}: {}", Id::of(check).subject, check.summary), Vec::new());
    }
    if has_objects {
        let limit = "Faults that need more threads or other calls than the generated scripts have";
        gaps.insert(limit.to_owned(), Vec::new());
    }
    if let Some(shard) = report.shard.filter(|shard| shard.count > 1) {
        gaps.insert(
            format!("The checks of {}", plural(shard.count - 1, "other shard")),
            Vec::new(),
        );
    }
    gaps.into_iter().collect()
}

/// The notes of the passes that are not shown in full, each once, with the ids that have it. Those
/// of the built-in suite only describe its checks, and are left out.
pub(crate) fn notes(report: &Report) -> Vec<(&str, Vec<&str>)> {
    let mut notes = IndexMap::<&str, Vec<&str>>::new();
    let is_the_users = |check: &&Check| match check.suite.as_deref() {
        None => true,
        Some(suite) => suite == "queue" && !is_planted(check),
    };
    let passes = report.checks.iter().filter(|check| overview::is_brief(report, check));
    let passes = passes.filter(|check| !overview::is_worth_showing(report, check));
    for check in passes.filter(|check| report.command == "check" || is_the_users(check)) {
        check.notes.iter().for_each(|note| notes.entry(note).or_default().push(&check.id));
    }
    notes.into_iter().collect()
}
