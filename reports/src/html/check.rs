use evidence::{Check, Finding};
use maud::{Markup, html};

use super::{Name, badge, exhibit, lines, timeline};
use crate::{overview, words};

pub(super) fn in_full(position: usize, check: &Check) -> Markup {
    html! {
        article id={ "check-" (position) } {
            h2 { (badge(check.verdict)) " " (Name(&check.id)) }
            (body(check))
        }
    }
}

/// One line that opens. The anchor is inside, so that following a link opens it.
pub(super) fn folded(position: usize, check: &Check) -> Markup {
    html! {
        details.check {
            summary {
                (Name(&check.id)) " " code.quiet { (Name(&words::brief_counts(&check.counts))) }
            }
            div id={ "check-" (position) } { (body(check)) }
        }
    }
}

fn body(check: &Check) -> Markup {
    html! {
        p { (lines(&check.summary)) }
        @if !check.counts.is_empty() {
            p.counts {
                @for (name, &count) in &check.counts {
                    span.loss[count > 0 && words::is_loss(name)] { (Name(name)) " " b { (count) } }
                    " "
                }
            }
        }
        @for found in &check.findings { (finding(found, overview::is_caught(check))) }
        div.exhibits { @for shown in &check.exhibits { (exhibit::any(shown)) } }
        @for note in &check.notes { p.note { (lines(note)) } }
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
                p.replay { span.quiet { "Replay " } code { (Name(replay)) } }
            }
        }
    }
}
