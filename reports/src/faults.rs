//! The distinct faults of a run. Many checks and engines may find one fault, and it is shown once.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use evidence::{Finding, FindingKind, Report, Span, Verdict};
use indexmap::IndexMap;

use crate::outline::{Id, Placed};

/// A failed check, with the faults that it stands for.
pub(crate) struct Failure<'a> {
    pub(crate) shown: Placed<'a>,
    /// Its findings, without those that another check shows better.
    pub(crate) findings: Vec<&'a Finding>,
    /// The other checks that found one of these.
    pub(crate) others: Vec<Placed<'a>>,
}

/// The failed checks that it takes to show each distinct fault once.
pub(crate) fn failures(report: &Report) -> Vec<Failure<'_>> {
    let checks = report.checks.iter().enumerate();
    let failed: Vec<Placed> = checks.filter(|(_, it)| it.verdict == Verdict::Fail).collect();
    let mut subjects = IndexMap::<&str, Vec<Vec<Sighting>>>::new();
    for sighting in failed.iter().flat_map(|&placed| sightings(placed)) {
        let faults = subjects.entry(sighting.id.subject).or_default();
        match faults.iter_mut().find(|fault| fault.iter().all(|it| it.is_like(&sighting))) {
            Some(fault) => fault.push(sighting),
            None => faults.push(vec![sighting]),
        }
    }
    let bare = |shown| Failure { shown, findings: Vec::new(), others: Vec::new() };
    let mut failures: IndexMap<usize, Failure> =
        failed.iter().map(|&it| (it.0, bare(it))).collect();
    for fault in subjects.values().flatten() {
        let best = fault.iter().rev().max_by_key(|it| it.clarity()).expect("no fault is empty");
        let failure = &mut failures[&best.check.0];
        failure.findings.push(best.finding);
        failure.others.extend(fault.iter().map(|it| it.check).filter(|it| it.0 != best.check.0));
        failure.others.sort_by_key(|other| other.0);
        failure.others.dedup_by_key(|other| other.0);
    }
    let is_shown = |it: &Failure| !it.findings.is_empty() || it.shown.1.findings.is_empty();
    failures.into_values().filter(is_shown).collect()
}

/// One finding, with what tells its fault from another of its kind.
struct Sighting<'a> {
    check: Placed<'a>,
    id: Id<'a>,
    finding: &'a Finding,
    /// The lines of a panic or of a fault of memory.
    places: BTreeSet<&'a str>,
    /// The lines of the Relaxed orderings that let a data race happen.
    too_weak: BTreeSet<&'a str>,
    /// The names of the calls that shrinking has left.
    calls: BTreeSet<&'a str>,
}

/// A check's findings, without those from real threads that the next one repeats with a trace.
fn sightings(check: Placed<'_>) -> impl Iterator<Item = Sighting<'_>> {
    let findings = &check.1.findings;
    let is_repeated = |index: usize| {
        findings.get(index + 1).is_some_and(|next| next.message.starts_with(Finding::RETRIED))
            && findings[index].allowed_by.is_empty()
    };
    let kept = (0..findings.len()).filter(move |&index| !is_repeated(index));
    kept.map(move |index| Sighting::of(check, &findings[index]))
}

impl<'a> Sighting<'a> {
    fn of(check: Placed<'a>, finding: &'a Finding) -> Self {
        Self {
            check,
            id: Id::of(check.1),
            finding,
            places: finding.places(),
            too_weak: finding.weak_orderings(),
            calls: spans(finding).filter_map(call).collect(),
        }
    }

    /// Whether the two may have one cause. The most telling sign that both have decides.
    fn is_like(&self, other: &Self) -> bool {
        let agree = |ours: &BTreeSet<&str>, theirs: &BTreeSet<&str>| {
            (!ours.is_empty() && !theirs.is_empty()).then(|| ours == theirs)
        };
        let by_source =
            agree(&self.too_weak, &other.too_weak).or(agree(&self.places, &other.places));
        let (ours, theirs) = (self.finding, other.finding);
        if !is_one_kind(&ours.kind, &theirs.kind) {
            false
        } else if self.id.is_of_an_object {
            let has_calls = !self.calls.is_empty() && !other.calls.is_empty();
            let nest = self.calls.is_subset(&other.calls) || other.calls.is_subset(&self.calls);
            by_source.unwrap_or(if has_calls { nest } else { self.check.0 != other.check.0 })
        } else if self.id.case == other.id.case {
            let are_two_engines = self.check.1.id != other.check.1.id;
            are_two_engines && by_source.unwrap_or(true)
        } else {
            // Two tests may fail one helper's assertion for different reasons.
            ours.kind != FindingKind::Panic && by_source.unwrap_or(false)
        }
    }

    /// A trace with its source is the best to show. Next is one that replays exactly, then one that
    /// needs no stale load, and then the one with the fewest kinds of call.
    fn clarity(&self) -> impl Ord {
        let has_source = spans(self.finding).any(|span| span.source.is_some());
        let fewest = (!self.calls.is_empty()).then_some(Reverse(self.calls.len()));
        (has_source, self.check.1.is_complete().is_some(), !self.finding.after_stale_load, fewest)
    }
}

/// Real threads see a hang where a scheduler can tell a deadlock from a livelock. An access that races
/// with a free comes after it in some schedules.
fn is_one_kind(one: &FindingKind, other: &FindingKind) -> bool {
    use FindingKind::{DataRace, Deadlock, Hang, Livelock, UseAfterFree};
    one == other
        || matches!((one, other), (Hang, Deadlock | Livelock) | (Deadlock | Livelock, Hang))
        || matches!((one, other), (DataRace, UseAfterFree) | (UseAfterFree, DataRace))
}

fn spans(finding: &Finding) -> impl Iterator<Item = &Span> {
    finding.timeline.iter().flat_map(|timeline| &timeline.spans)
}

/// `try_push`, of the call `p0.try_push(1) -> ok`. A step within a call has a line of source instead.
fn call(span: &Span) -> Option<&str> {
    let is_a_step = span.detail.as_ref().is_some_and(|detail| detail.contains(".rs:"));
    let (handle, name) = span.label.split_once('(')?.0.rsplit_once('.')?;
    (!is_a_step && handle.ends_with(|last: char| last.is_ascii_digit())).then_some(name)
}
