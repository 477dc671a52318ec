//! A timeline in two views: lanes across the page to scale, and a column per lane in order.

use std::cmp::Reverse;
use std::collections::HashSet;

use evidence::{Span, TimeUnit, Timeline, plural};
use maud::{Markup, html};

use super::{Name, axis, percent};
use crate::layout::{Line, Listing, Part, Row};
use crate::words::interval;

/// Under the lanes, a listing with more rows than this starts folded.
const MOST_UNFOLDED_ROWS: usize = 16;
/// The share of a lane's width that one character of a label takes, about.
const CHARACTER_SHARE: f64 = 0.009;

pub(super) fn figure(timeline: &Timeline) -> Markup {
    let listing = Listing::of(timeline);
    html! {
        figure {
            figcaption { (Name(&timeline.title)) }
            // Between steps there is no distance to draw.
            @if timeline.unit == TimeUnit::Steps && listing.has_columns() {
                (columns(&listing))
            } @else {
                (lanes(&listing, timeline.unit))
                details open[listing.lines.len() <= MOST_UNFOLDED_ROWS] {
                    summary.quiet { "In order of time" }
                    (columns(&listing))
                }
            }
            (legend(&listing))
        }
    }
}

/// The terms that a step's label may hold, each with what it means.
const TERMS: [(&str, &str, &str); 6] = [
    (", stale", "stale", "the load read an older value than the latest, as its ordering allows"),
    ("ordering at fault", "the ordering at fault", "this memory ordering is too weak"),
    ("plain ", "plain", "an ordinary access to memory, not an atomic one"),
    ("#2", "name#2", "a second atomic that the source calls by the same name"),
    ("spurious", "spuriously", "without cause, as the standard library allows"),
    ("(unfinished)", "unfinished", "the call had not returned when the run stopped"),
];

/// Explains the mark and the terms that this listing uses.
fn legend(listing: &Listing) -> Markup {
    let is_used = |text: &str| listing.rows().any(|row| row.label.contains(text));
    let is_numbered = |lane: &String| {
        lane.strip_prefix(['p', 'c']).is_some_and(|number| number.parse::<u8>().is_ok())
    };
    html! {
        ul.legend {
            @if listing.rows().any(|row| row.span.marked) { li { b { "▶" } " what went wrong" } }
            @if listing.lanes.iter().any(is_numbered) {
                li { b { "p0, c0" } " the first producer and the first consumer" }
            }
            @for (text, term, meaning) in TERMS {
                @if is_used(text) { li { b { (term) } " " (meaning) } }
            }
        }
    }
}

fn columns(listing: &Listing) -> Markup {
    let width = if listing.has_columns() { listing.lanes.len() } else { 2 };
    html! {
        div.scroll { table.listing {
            tr.wide {
                th.number { (listing.clock) }
                @if listing.has_columns() {
                    @for lane in &listing.lanes { th { (Name(lane)) } }
                } @else {
                    th colspan="2" {}
                }
                th {}
            }
            @for line in &listing.lines {
                @match line {
                    Line::Row(row) => (columns_row(listing, row)),
                    Line::LeftOut(rows) => tr {
                        td {} td.quiet colspan=(width + 1) { (plural(*rows, "row")) " left out" }
                    },
                }
            }
        } }
    }
}

fn columns_row(listing: &Listing, row: &Row) -> Markup {
    let class = match row.part {
        _ if row.open[row.column] > 0 => "open step",
        Part::Start => "open start",
        Part::End => "open end",
        Part::Whole | Part::Instant => "open start end",
    };
    let own = html! { td.own.(class).marked[row.span.marked] { (Name(&row.label)) } };
    let lane = Name(&listing.lanes[row.column]);
    html! {
        tr.closing[row.label.is_empty()] {
            td.when.number.quiet { (row.when) span.narrow { " · " (lane) } }
            @if listing.has_columns() {
                @for (column, &depth) in row.open.iter().enumerate() {
                    @if column == row.column { (own) }
                    @else if depth > 0 { td.wide.open {} }
                    @else { td.wide {} }
                }
            } @else {
                td.wide { (lane) } (own)
            }
            td.place {
                @if let Some(source) = row.source() { code { (Name(source)) } " " }
                @if let Some(detail) = row.detail() { span.quiet { (Name(detail)) } }
            }
        }
    }
}

/// The part of the time axis that is drawn.
#[derive(Clone, Copy)]
struct Window {
    start: u64,
    end: u64,
    unit: TimeUnit,
}

impl Window {
    fn share(self, time: u64) -> f64 {
        (time - self.start) as f64 / (self.end - self.start).max(1) as f64
    }

    fn end_of(self, span: &Span) -> u64 {
        span.end.unwrap_or(self.end).max(span.start)
    }
}

fn lanes(listing: &Listing, unit: TimeUnit) -> Markup {
    let mut lanes: Vec<Vec<&Span>> = vec![Vec::new(); listing.lanes.len()];
    let mut seen = HashSet::new();
    for row in listing.rows().filter(|row| seen.insert(std::ptr::from_ref(row.span))) {
        lanes[row.column].push(row.span);
    }
    let spans = || lanes.iter().flatten();
    let start = spans().map(|span| span.start).min().unwrap_or(0);
    let last = spans().map(|span| span.end.unwrap_or(0).max(span.start)).max().unwrap_or(0);
    // The margin leaves room for a span that starts last and never ends.
    let window = Window { start, end: last.saturating_add(((last - start) / 25).max(1)), unit };
    let is_partial = listing.rows().count() < listing.lines.len();
    html! {
        div.lanes {
            @for (name, spans) in listing.lanes.iter().zip(lanes) {
                span { (Name(name)) }
                div.lane { (lane(spans, window)) }
            }
            span {}
            (axis::of_times(window.start, window.end, unit))
        }
        @if is_partial { p.quiet { "Only a part is drawn; report.trace.json holds all of it." } }
    }
}

fn lane(mut spans: Vec<&Span>, window: Window) -> Markup {
    spans.sort_by_key(|span| (span.start, Reverse(window.end_of(span))));
    let (instants, lasting): (Vec<&Span>, Vec<&Span>) =
        spans.iter().partition(|span| window.end_of(span) == span.start);
    let mut levels: Vec<Vec<&Span>> = Vec::new();
    for span in lasting {
        let is_free = |level: &&mut Vec<&Span>| {
            level.last().is_none_or(|last| window.end_of(last) <= span.start)
        };
        match levels.iter_mut().find(is_free) {
            Some(level) => level.push(span),
            None => levels.push(vec![span]),
        }
    }
    let is_cramped = |span: &Span| {
        let width = window.share(window.end_of(span)) - window.share(span.start);
        width < (span.label.chars().count() + 2) as f64 * CHARACTER_SHARE
    };
    let unlabelled_mark = spans.iter().find(|span| span.marked && is_cramped(span));
    html! {
        @for level in levels { div.level { @for span in level { (bar(span, window)) } } }
        @if !instants.is_empty() { div.instants { @for span in instants { (bar(span, window)) } } }
        @if let Some(span) = unlabelled_mark {
            @let (from, to) = (window.share(span.start), window.share(window.end_of(span)));
            @let place = if from < 0.6 {
                format!("padding-left:{}", percent(from, 1.0))
            } else {
                format!("text-align:right;padding-right:{}", percent(1.0 - to, 1.0))
            };
            div.callout style=(place) { (Name(&span.label)) }
        }
    }
}

fn bar(span: &Span, window: Window) -> Markup {
    let (from, to) = (window.share(span.start), window.share(window.end_of(span)));
    let detail = span.detail.as_ref().map(|detail| format!(", {detail}")).unwrap_or_default();
    let tip = format!("{}, {}{detail}", span.label, interval(span, window.unit));
    html! {
        div.span.marked[span.marked].endless[span.end.is_none()] title=(Name(&tip))
            style={ "left:" (percent(from, 1.0)) ";width:" (percent(to - from, 1.0)) } {
            @if to - from > 4.0 * CHARACTER_SHARE { (Name(&span.label)) }
        }
    }
}
