//! The report as a terminal shows it.

mod exhibit;
mod page;
mod timeline;

use std::path::Path;

use anstyle::{AnsiColor, Style};
use evidence::{Check, Finding, Report, Verdict};

use crate::{overview, words};
use page::{BOLD, DIM, PLAIN, Page};

/// Ids up to this long are padded so that the counts after them line up.
const ID_COLUMN: usize = 56;

/// Renders reports as text. The default is plain text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text<'a> {
    /// Whether to use ANSI colours. Nothing is said by colour alone.
    pub colour: bool,
    /// The HTML page to point the reader to.
    pub html: Option<&'a Path>,
}

impl Text<'_> {
    /// The whole report. It ends with the closing line of each suite.
    pub fn report(&self, report: &Report) -> String {
        let mut page = Page::new(self.colour);
        let (brief, full): (Vec<&Check>, Vec<&Check>) =
            report.checks.iter().partition(|check| overview::is_brief(report, check));
        passes(&mut page, &brief);
        for faults in overview::faults(report) {
            exhibit::table(&mut page, &faults.table());
        }
        // Failures come last, where a terminal leaves them in view.
        let (early, late): (Vec<&Check>, Vec<&Check>) =
            full.iter().partition(|check| check.verdict == Verdict::Pass);
        early.iter().for_each(|check| in_full(&mut page, check));
        if report.checks.len() > 1 {
            overview::loss_tables(report).iter().for_each(|table| exhibit::table(&mut page, table));
        }
        late.iter().for_each(|check| in_full(&mut page, check));
        overview::baseline_tables(report).iter().for_each(|table| exhibit::table(&mut page, table));
        self.closing(&mut page, report);
        page.finish()
    }

    /// One check in full: its counts, notes, exhibits and findings.
    pub fn check(&self, check: &Check) -> String {
        let mut page = Page::new(self.colour);
        in_full(&mut page, check);
        page.finish()
    }

    fn closing(&self, page: &mut Page, report: &Report) {
        page.gap();
        if let Some(html) = self.html {
            page.line(&[(DIM, &format!("Report: {}", html.display()))]);
        }
        let conditions = overview::conditions(report).join(", ");
        let conditions =
            if conditions.is_empty() { conditions } else { format!(" ({conditions})") };
        let (style, word) = badge(report.verdict);
        let tally = format!("  {}", overview::tally(report));
        page.line(&[(style, word), (PLAIN, &tally), (DIM, &conditions)]);
        for suite in report.suites() {
            page.line(&[(PLAIN, &suite.to_string())]);
        }
    }
}

fn badge(verdict: Verdict) -> (Style, &'static str) {
    match verdict {
        Verdict::Pass => (AnsiColor::Green.on_default().bold(), "PASS"),
        Verdict::Inconclusive => (AnsiColor::Yellow.on_default().bold(), "INCONCLUSIVE"),
        Verdict::Fail => (AnsiColor::Red.on_default().bold(), "FAIL"),
    }
}

/// A line for each check but the planted faults, which have their own table.
fn passes(page: &mut Page, checks: &[&Check]) {
    let listed = checks.iter().filter(|check| !overview::is_planted(check));
    let lengths = listed.clone().map(|check| check.id.chars().count());
    let width = lengths.max().unwrap_or(0).min(ID_COLUMN);
    let (style, word) = badge(Verdict::Pass);
    for check in listed {
        let counts = words::brief_counts(&check.counts);
        let facts = format!("  {:width$}  {counts}", check.id);
        let summary = format!("{}{}", if counts.is_empty() { "" } else { "  " }, check.summary);
        page.line(&[(style, word), (PLAIN, &facts), (DIM, &summary)]);
    }
}

fn in_full(page: &mut Page, check: &Check) {
    page.gap();
    page.line(&[badge(check.verdict), (PLAIN, "  "), (BOLD, &check.id)]);
    page.indented(|page| {
        page.paragraph(PLAIN, "", &check.summary);
        page.paragraph(PLAIN, "", &words::counts(&check.counts));
        for note in &check.notes {
            page.paragraph(DIM, "note: ", note);
        }
        for exhibit in &check.exhibits {
            exhibit::any(page, exhibit);
        }
        for found in &check.findings {
            finding(page, found, overview::is_caught(check));
        }
    });
}

fn finding(page: &mut Page, finding: &Finding, is_proof: bool) {
    let (style, label) = if is_proof {
        (BOLD, format!("caught as {}: ", finding.kind))
    } else {
        (badge(Verdict::Fail).0, format!("{}: ", finding.kind))
    };
    page.gap();
    page.paragraph(style, &label, &finding.message);
    if let Some(timeline) = &finding.timeline {
        timeline::columns(page, timeline);
    }
    if let Some(replay) = &finding.replay {
        page.gap();
        page.paragraph(BOLD, "replay: ", replay);
    }
}
