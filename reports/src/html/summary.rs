//! What the page opens with.

use evidence::{Check, Report, Verdict, grouped};
use maud::{Markup, html};

use super::{Name, badge, lines, link};
use crate::faults::Failure;
use crate::outline;
use crate::overview::{self, Loss};
use crate::words;

/// The header tells of no more faults than this.
const MOST_FAULTS: usize = 8;
/// A longer message is cut in the header. Its check has all of it.
const MESSAGE_CHARACTERS: usize = 300;

/// The verdict, what went wrong, and the notes of a report's only check, which hold its cure.
pub(super) fn answer(report: &Report, failures: &[Failure]) -> Markup {
    let only = if let [only] = &report.checks[..] { Some(only) } else { None };
    html! {
        header.(report.verdict) {
            h1 {
                span.word { (report.verdict) } " "
                @match only {
                    Some(check) => (Name(&check.id)),
                    None => (overview::tally(report.checks.iter())),
                }
            }
            @for failure in failures.iter().take(MOST_FAULTS) { (fault(failure, only.is_none())) }
            @if failures.len() > MOST_FAULTS {
                p { "and " (failures.len() - MOST_FAULTS) " more below" }
            }
            @for note in only.iter().flat_map(|check| &check.notes) { p.note { (lines(note)) } }
            p.quiet {
                "qverify " (Name(&report.command))
                @for condition in overview::conditions(report) { " · " (Name(&condition)) }
            }
        }
    }
}

fn fault(failure: &Failure, is_one_of_many: bool) -> Markup {
    let (position, Check { id, .. }) = failure.shown;
    html! {
        @for finding in failure.findings.iter().take(MOST_FAULTS) {
            p.message {
                b { (Name(finding.kind.name())) } " "
                @if is_one_of_many { (link(position, id)) ": " }
                (lines(&words::clipped(&finding.message, MESSAGE_CHARACTERS)))
            }
        }
    }
}

/// What was proved, what was only sampled and what was not covered.
pub(super) fn reach(report: &Report) -> Markup {
    html! {
        @for list in outline::reach(report) {
            h2 { (list.title) " " span.quiet { (list.meaning) } }
            ul {
                @for (lead, names) in &list.entries {
                    li { b { (Name(lead)) } " " (Name(&names.join(", "))) }
                }
            }
        }
        @let notes = outline::notes(report);
        @if !notes.is_empty() {
            h2 { "Notes" }
            ul { @for (note, ids) in notes { li { b { (Name(&words::listed(&ids, 80))) } " " (lines(note)) } } }
        }
    }
}

/// A line for each subject, which opens to its checks. Those at `shown` are on the page in full.
pub(super) fn subjects(report: &Report, shown: &[usize]) -> Markup {
    html! {
        @for subject in outline::subjects(report) {
            details.subject {
                summary {
                    (badge(subject.verdict())) " " b { (Name(subject.name)) } " "
                    span.quiet { (Name(&subject.outcome())) }
                }
                @for &(position, check) in &subject.checks {
                    @if shown.contains(&position) {
                        p.check { (badge(check.verdict)) " " (link(position, &check.id)) }
                    } @else {
                        (super::check::folded(position, check))
                    }
                }
            }
        }
    }
}

/// Tiles for the losses of the checks whose verdict is chosen.
pub(super) fn losses(report: &Report, is_chosen: impl Fn(Verdict) -> bool) -> Markup {
    let mut losses = overview::losses(report);
    losses.retain(|loss| is_chosen(loss.verdict));
    html! {
        @for alike in losses.chunk_by(|one, next| one.verdict == next.verdict) {
            h2 { (overview::loss_heading(report, alike[0].verdict)) }
            div.tiles {
                @for cause in alike.chunk_by(|one, next| one.cause == next.cause) {
                    (tile(report, cause))
                }
            }
        }
    }
}

/// The causes of loss that were counted and did not occur.
pub(super) fn absent_losses(report: &Report) -> Markup {
    let absent = overview::absent_causes(report);
    html! {
        @if !absent.is_empty() {
            @if overview::losses(report).is_empty() && report.verdict == Verdict::Pass {
                h2 { "Nothing was missed or lost" }
            }
            p.quiet { "Zero in every check that counts them: " code { (absent.join(", ")) } }
        }
    }
}

/// One cause, with a figure for each suite or check that counted it.
fn tile(report: &Report, losses: &[Loss]) -> Markup {
    html! {
        div.tile.(losses[0].verdict) {
            h3 { code { (losses[0].cause) } }
            p.quiet { (losses[0].meaning) }
            @for loss in losses {
                @if report.checks.len() == 1 {
                    div.figure { b { (grouped(loss.count)) } }
                } @else if let [(only, _)] = loss.checks[..] {
                    div.figure { b { (grouped(loss.count)) } " " (link(only, &loss.source(report))) }
                } @else {
                    details {
                        summary.figure { b { (grouped(loss.count)) } " " (Name(&loss.source(report))) }
                        @for &(position, count) in &loss.checks {
                            @let check = &report.checks[position];
                            div.share { (grouped(count)) " " (link(position, &check.id)) }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn faults(report: &Report) -> Markup {
    html! {
        @for faults in overview::faults(report) {
            details.subject {
                summary { (Name(&faults.title)) }
                div.scroll { table.faults {
                    tr {
                        th { "fault" }
                        @for engine in &faults.engines { th { (Name(engine)) } }
                        th {}
                    }
                    @for (position, check) in &faults.checks {
                        tr.marked[check.verdict == Verdict::Fail] {
                            td { (link(*position, &check.id)) }
                            @for word in faults.row(check).map(words::catch) {
                                td { span.catch.(word.replace(['/', ' '], "")) { (word) } }
                            }
                            td.quiet { (Name(&check.summary)) }
                        }
                    }
                } }
            }
        }
    }
}
