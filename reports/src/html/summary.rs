//! What the page opens with.

use evidence::{Report, Verdict};
use maud::{Markup, html};

use super::{Name, badge, link};
use crate::overview::{self, Loss};
use crate::words;

/// The header links to no more of the checks that did not pass than this.
const MOST_LINKS: usize = 8;

pub(super) fn verdict(report: &Report) -> Markup {
    let mut bad: Vec<_> =
        report.checks.iter().enumerate().filter(|(_, c)| c.verdict != Verdict::Pass).collect();
    bad.sort_by_key(|(_, check)| std::cmp::Reverse(check.verdict));
    html! {
        header.(report.verdict) {
            h1 { span.word { (report.verdict) } " " (overview::tally(report.checks.iter())) }
            p.quiet {
                "qverify " (Name(&report.command))
                @for condition in overview::conditions(report) { " · " (Name(&condition)) }
            }
            div.suites { @for suite in report.suites() { code { (Name(&suite.to_string())) } } }
            @if report.checks.len() > 1 && !bad.is_empty() {
                ul {
                    @for (position, check) in bad.iter().take(MOST_LINKS) {
                        @let why = check.findings.first().map(|finding| &finding.message);
                        li {
                            (badge(check.verdict)) " " (link(*position, &check.id)) " "
                            @if let Some(why) = why.or(check.notes.last()) {
                                span.quiet { (Name(&words::clipped(why, 140))) }
                            }
                        }
                    }
                    @if bad.len() > MOST_LINKS {
                        li.quiet { "and " (bad.len() - MOST_LINKS) " more below" }
                    }
                }
            }
        }
    }
}

pub(super) fn losses(report: &Report) -> Markup {
    let losses = overview::losses(report);
    let absent = overview::absent_causes(report);
    html! {
        @for alike in losses.chunk_by(|one, next| one.verdict == next.verdict) {
            section {
                h2 { (overview::loss_heading(report, alike[0].verdict)) }
                div.tiles {
                    @for cause in alike.chunk_by(|one, next| one.cause == next.cause) {
                        (tile(report, cause))
                    }
                }
            }
        }
        @if !absent.is_empty() {
            section {
                @if losses.is_empty() && report.verdict == Verdict::Pass {
                    h2 { "Nothing was missed or lost" }
                }
                p.quiet { "Zero in every check that counts them: " code { (absent.join(", ")) } }
            }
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
                    div.figure { b { (loss.count) } }
                } @else if let [only] = loss.checks[..] {
                    div.figure { b { (loss.count) } " " (link(only, &loss.source(report))) }
                } @else {
                    details {
                        summary.figure { b { (loss.count) } " " (Name(&loss.source(report))) }
                        @for &position in &loss.checks {
                            @let check = &report.checks[position];
                            div.share { (check.counts[loss.cause]) " " (link(position, &check.id)) }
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
            section {
                h2 { (Name(&faults.title)) }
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
                                td { span.catch.(word.replace('/', "")) { (word) } }
                            }
                            td.quiet { (Name(&check.summary)) }
                        }
                    }
                } }
            }
        }
    }
}
