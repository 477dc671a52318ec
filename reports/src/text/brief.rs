//! A run of many checks in a screen or so: its subjects, its faults, and how far it reached.

use evidence::{Report, Verdict, plural};

use super::page::{BOLD, COLUMNS, DIM, PLAIN, Page};
use super::{ID_COLUMN, badge, exhibit, in_full, with_findings};
use crate::faults::{self, Failure};
use crate::outline::{self, Reach, Subject};
use crate::overview;
use crate::words::listed;

/// Up to this many checks get a line each. More get a line for each subject.
const MOST_CHECKS: usize = 30;
/// A list of what was proved, sampled or noted has no more entries than this.
const MOST_ENTRIES: usize = 10;

pub(super) fn run(page: &mut Page, report: &Report) {
    subjects(page, report);
    let whole = report.checks.iter().filter(|check| overview::is_worth_showing(report, check));
    whole.for_each(|check| in_full(page, check));
    faults::failures(report).iter().for_each(|found| failure(page, found));
    if let Some(table) = overview::loss_table(report, Verdict::Fail) {
        exhibit::table(page, &table);
    }
    outline::reach(report).iter().for_each(|list| reach(page, list));
    notes(page, report);
}

fn subjects(page: &mut Page, report: &Report) {
    let subjects = if report.checks.len() <= MOST_CHECKS {
        let checks = report.checks.iter().enumerate();
        checks.map(|placed| Subject { name: &placed.1.id, checks: vec![placed] }).collect()
    } else {
        outline::subjects(report)
    };
    let names = subjects.iter().map(|subject| subject.name.chars().count());
    let width = names.max().unwrap_or(0).min(ID_COLUMN);
    for subject in subjects {
        let (style, word) = badge(subject.verdict());
        let name = format!("  {:width$}  ", subject.name);
        let outcome = match subject.checks[..] {
            [(_, only)] if overview::is_caught(only) => format!("caught: {}", only.summary),
            [(_, only)] => only.summary.clone(),
            _ => subject.outcome(),
        };
        page.wrapped(&[(style, word), (PLAIN, &name)], &outcome);
    }
}

fn failure(page: &mut Page, failure: &Failure) {
    with_findings(page, failure.shown.1, failure.findings.iter().copied());
    if !failure.others.is_empty() {
        let ids: Vec<&str> = failure.others.iter().map(|(_, other)| other.id.as_str()).collect();
        let lead = format!("Also found by {}", plural(ids.len(), "other check"));
        page.gap();
        page.indented(|page| entry(page, &lead, &ids, 3));
    }
}

fn reach(page: &mut Page, list: &Reach) {
    page.gap();
    let separator = if list.meaning.is_empty() { "" } else { ": " };
    page.line(&[(BOLD, list.title), (PLAIN, separator), (PLAIN, list.meaning)]);
    page.indented(|page| {
        for (lead, names) in list.entries.iter().take(MOST_ENTRIES) {
            entry(page, lead, names, 1);
        }
        rest(page, list.entries.len());
    });
}

fn notes(page: &mut Page, report: &Report) {
    let notes = outline::notes(report);
    if notes.is_empty() {
        return;
    }
    page.heading("Notes");
    page.indented(|page| {
        for (note, ids) in notes.iter().take(MOST_ENTRIES) {
            page.wrapped(&[], &format!("{}: {note}", listed(ids, 0)));
        }
        rest(page, notes.len());
    });
}

/// `lead: a, b and 3 more`, in about this many lines.
fn entry(page: &mut Page, lead: &str, names: &[impl AsRef<str>], lines: usize) {
    let room = (lines * (COLUMNS - 4)).saturating_sub(lead.chars().count());
    let separator = if names.is_empty() { "" } else { ": " };
    page.wrapped(&[], &format!("{lead}{separator}{}", listed(names, room)));
}

fn rest(page: &mut Page, entries: usize) {
    if entries > MOST_ENTRIES {
        page.line(&[(DIM, &format!("and {} more", entries - MOST_ENTRIES))]);
    }
}
