//! The report as one page, which loads nothing and runs no script.

mod check;
mod exhibit;
mod summary;
mod timeline;

use evidence::{Check, Report, Verdict};
use indexmap::IndexMap;
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use crate::{overview, visible};

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// The report as a self-contained HTML page.
pub fn html(report: &Report) -> String {
    let (brief, mut full): (Vec<_>, Vec<_>) =
        report.checks.iter().enumerate().partition(|(_, check)| overview::is_brief(report, check));
    full.sort_by_key(|(_, check)| std::cmp::Reverse(check.verdict));
    let mut suites = IndexMap::<&str, Vec<(usize, &Check)>>::new();
    for (position, check) in brief {
        let suite = check.suite.as_deref().unwrap_or(&report.command);
        suites.entry(suite).or_default().push((position, check));
    }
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
                (summary::verdict(report))
                (summary::losses(report))
                @for table in overview::baseline_tables(report) {
                    section { h2 { (Name(&table.title)) } (exhibit::rows(&table)) }
                }
                (summary::faults(report))
                @for (position, check) in full { (check::in_full(position, check)) }
                @for (suite, checks) in suites {
                    section {
                        h2 { "Passed in " (Name(suite)) }
                        @for (position, check) in checks { (check::folded(position, check)) }
                    }
                }
            }
        }
    };
    page.into_string() + "\n"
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
