use evidence::{Check, Finding, Verdict};
use maud::{Markup, html};

use super::{Name, badge, exhibit, lines, timeline};
use crate::{overview, phrases};

/// `notes` are those that the page has not shown already.
pub(super) fn in_full(position: usize, check: &Check, notes: &[String]) -> Markup {
    html! {
        article id={ "check-" (position) } {
            h2 { (badge(check.verdict)) " " (Name(&check.id)) }
            (body(check, notes))
        }
    }
}

/// One line that opens. The anchor is inside, so that following a link opens it.
pub(super) fn folded(position: usize, check: &Check) -> Markup {
    html! {
        details.check {
            summary {
                @if check.verdict != Verdict::Pass { (badge(check.verdict)) " " }
                (Name(&check.id)) " " span.quiet { (Name(&check.summary)) }
            }
            div id={ "check-" (position) } { (body(check, &check.notes)) }
        }
    }
}

fn body(check: &Check, notes: &[String]) -> Markup {
    html! {
        p { (lines(&check.summary)) }
        @for note in notes { p.note { (lines(note)) } }
        @for found in &check.findings { (finding(found, overview::is_caught(check))) }
        @for shown in &check.exhibits { (exhibit::any(shown)) }
        @let counts = phrases::counts(check);
        @if !counts.is_empty() { p.quiet { (Name(&counts)) } }
    }
}

fn finding(finding: &Finding, is_proof: bool) -> Markup {
    html! {
        div.finding.proof[is_proof] {
            p.message {
                b { @if is_proof { "caught as " } (Name(finding.kind.name())) } " "
                (lines(&finding.message))
            }
            @if let Some(shown) = &finding.timeline { (timeline::figure(shown)) }
            @if let Some(replay) = &finding.replay {
                p.quiet { "To run it again:" }
                code.replay {
                    @if let Some(change_folder) = &finding.replay_from { (Name(change_folder)) br; }
                    (Name(replay))
                }
            }
        }
    }
}
