//! The report as one page, which loads nothing and runs no script.

mod axis;
mod check;
mod exhibit;
mod summary;
mod timeline;

use evidence::{Report, Verdict};
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use crate::faults::{self, Failure};
use crate::{overview, visible};

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// The report as a self-contained HTML page.
pub fn html(report: &Report) -> String {
    let failures = faults::failures(report);
    let mut sections =
        if overview::is_long(report) { long_run(report, &failures) } else { few_checks(report) };
    let changes = html! {
        @for table in overview::baseline_tables(report) {
            h2 { (Name(&table.title)) } (exhibit::rows(&table))
        }
    };
    sections.insert(0, ("Since the baseline".to_owned(), changes));
    sections.retain(|(_, contents)| !contents.0.is_empty());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "qverify " (Name(&report.command)) ": " (report.verdict) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                (summary::answer(report, &failures))
                @if sections.len() > 2 {
                    nav {
                        @for (index, (name, _)) in sections.iter().enumerate() {
                            a href={ "#part-" (index) } { (Name(name)) } " "
                        }
                    }
                }
                @for (index, (_, contents)) in sections.iter().enumerate() {
                    section id={ "part-" (index) } { (contents) }
                }
            }
        }
    };
    page.into_string() + "\n"
}

/// A part of the page, with its name in the index.
type Section = (String, Markup);

fn long_run(report: &Report, failures: &[Failure]) -> Vec<Section> {
    let mut shown: Vec<usize> = failures.iter().map(|failure| failure.shown.0).collect();
    let failed = html! {
        @for Failure { shown: (position, check), others, .. } in failures {
            (check::in_full(*position, check, &check.notes))
            @if !others.is_empty() {
                p {
                    "Also found by:"
                    @for (position, other) in others { " " (link(*position, &other.id)) }
                }
            }
        }
        (summary::losses(report, |verdict| verdict != Verdict::Pass))
    };
    let mut whole = Vec::new();
    for (position, check) in report.checks.iter().enumerate() {
        if overview::is_worth_showing(report, check) {
            shown.push(position);
            whole.push(check::in_full(position, check, &check.notes));
        }
    }
    let provoked = summary::losses(report, |verdict| verdict == Verdict::Pass);
    let sections = [
        ("What went wrong", failed),
        ("Checks", html! { h2 { "Checks" } (summary::subjects(report, &shown)) }),
        ("What was covered", summary::reach(report)),
        ("Other results", html! { @for check in whole { (check) } }),
        ("Planted faults", summary::faults(report)),
        ("Losses", html! { (provoked) (summary::absent_losses(report)) }),
    ];
    sections.map(|(name, contents)| (name.to_owned(), contents)).into()
}

fn few_checks(report: &Report) -> Vec<Section> {
    let losses = html! { (summary::losses(report, |_| true)) (summary::absent_losses(report)) };
    let mut sections = Vec::new();
    let mut checks: Vec<_> = report.checks.iter().enumerate().collect();
    checks.sort_by_key(|(_, check)| std::cmp::Reverse(check.verdict));
    for (position, check) in checks {
        let notes = if report.checks.len() == 1 { &[][..] } else { &check.notes };
        sections.push((check.id.clone(), check::in_full(position, check, notes)));
    }
    // Losses are the answer for one file, but a comparison only provokes them.
    let place = if report.checks.len() == 1 { 0 } else { sections.len() };
    sections.insert(place, ("Losses".to_owned(), losses));
    sections.push(("Planted faults".to_owned(), summary::faults(report)));
    sections
}

/// A line of a user's text.
struct Name<'a>(&'a str);

impl Render for Name<'_> {
    fn render_to(&self, page: &mut String) {
        visible(self.0).render_to(page);
    }
}

/// A user's text that may have several lines.
fn lines(text: &str) -> Markup {
    html! { @for (index, line) in text.lines().enumerate() { @if index > 0 { br; } (Name(line)) } }
}

fn badge(verdict: Verdict) -> Markup {
    html! { span.badge.(verdict) { (verdict) } }
}

/// A link to the check at this position of the report.
fn link(position: usize, text: &str) -> Markup {
    html! { a href={ "#check-" (position) } { (Name(text)) } }
}

/// `part` of `whole` as a CSS length.
fn percent(part: f64, whole: f64) -> String {
    let share = if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 };
    format!("{:.2}%", share * 100.0)
}
