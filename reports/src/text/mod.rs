//! The report as a terminal shows it.

mod brief;
mod exhibit;
mod page;
mod timeline;

use std::path::Path;

use anstyle::{AnsiColor, Style};
use evidence::{Check, Finding, Report, Verdict};

use crate::{overview, phrases, words};
use page::{BOLD, DIM, PLAIN, Page};

/// Ids up to this long are padded so that the counts after them line up.
const ID_COLUMN: usize = 56;

/// Renders reports as text. The default is plain text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text<'a> {
    /// Whether to use ANSI colours. Nothing is said by colour alone.
    pub colour: bool,
    /// Whether a long run shows every check and failure, and counts go by their names.
    pub verbose: bool,
    /// The HTML page to point the reader to.
    pub html: Option<&'a Path>,
}

impl Text<'_> {
    /// The whole report. It ends with the closing line of each suite.
    pub fn report(&self, report: &Report) -> String {
        let mut page = Page::new(self.colour, self.verbose);
        if self.is_brief(report) {
            brief::run(&mut page, report);
        } else {
            every_check(&mut page, report);
        }
        overview::baseline_tables(report).iter().for_each(|table| exhibit::table(&mut page, table));
        self.closing(&mut page, report);
        page.finish()
    }

    /// One check in full: its counts, notes, exhibits and findings.
    pub fn check(&self, check: &Check) -> String {
        let mut page = Page::new(self.colour, self.verbose);
        in_full(&mut page, check);
        page.finish()
    }

    fn is_brief(&self, report: &Report) -> bool {
        !self.verbose && overview::is_long(report)
    }

    fn closing(&self, page: &mut Page, report: &Report) {
        page.gap();
        if let Some(html) = self.html {
            let more = if self.is_brief(report) { " (--verbose prints every check)" } else { "" };
            page.line(&[(DIM, &format!("Report: {}{more}", html.display()))]);
        }
        let conditions = overview::conditions(report).join(", ");
        let conditions =
            if conditions.is_empty() { conditions } else { format!(" ({conditions})") };
        let (style, word) = badge(report.verdict);
        let tally = format!("  {}", overview::tally(report.checks.iter()));
        page.line(&[(style, word), (PLAIN, &tally), (DIM, &conditions)]);
        for suite in report.suites() {
            page.line(&[(PLAIN, &suite.to_string())]);
        }
    }
}

fn every_check(page: &mut Page, report: &Report) {
    let (brief, full): (Vec<&Check>, Vec<&Check>) =
        report.checks.iter().partition(|check| overview::is_brief(report, check));
    passes(page, &brief);
    for faults in overview::faults(report) {
        exhibit::table(page, &faults.table());
    }
    // Failures come last, where a terminal leaves them in view.
    let (early, late): (Vec<&Check>, Vec<&Check>) =
        full.iter().partition(|check| check.verdict == Verdict::Pass);
    early.iter().for_each(|check| in_full(page, check));
    if report.checks.len() > 1 {
        overview::loss_tables(report).iter().for_each(|table| exhibit::table(page, table));
    }
    late.iter().for_each(|check| in_full(page, check));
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
        page.indented(|page| check.notes.iter().for_each(|it| page.paragraph(DIM, "note: ", it)));
    }
}

fn in_full(page: &mut Page, check: &Check) {
    with_findings(page, check, &check.findings);
}

fn with_findings<'a>(
    page: &mut Page,
    check: &Check,
    findings: impl IntoIterator<Item = &'a Finding>,
) {
    page.gap();
    page.line(&[badge(check.verdict), (PLAIN, "  "), (BOLD, &check.id)]);
    page.indented(|page| {
        page.paragraph(PLAIN, "", &check.summary);
        // The summary of a search says in words how far it went.
        if check.is_complete().is_none() {
            page.paragraph(PLAIN, "", &phrases::counts(check));
        }
        if page.is_verbose {
            page.paragraph(PLAIN, "", &words::counts(&check.counts));
        }
        for note in &check.notes {
            page.paragraph(BOLD, "note: ", note);
        }
        for exhibit in &check.exhibits {
            exhibit::any(page, exhibit);
        }
        for found in findings {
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
        page.line(&[(BOLD, "replay: "), (PLAIN, replay)]);
    }
}
