//! A timeline as a column per lane, with time running down the page.

use std::collections::{BTreeSet, HashSet};

use anstyle::{AnsiColor, Style};
use evidence::{Span, TimeUnit, Timeline};

use super::page::{DIM, PLAIN, Page, grid};
use crate::words::{interval, plural, time};

/// With more lanes than this, the columns shrink to rails and the labels move to their right.
const WIDE_LANES: usize = 6;
/// With more lanes than this, even the rails are left out.
const RAIL_LANES: usize = 32;
/// A longer timeline shows only the rows nearest to a marked one.
const MOST_ROWS: usize = 1000;
/// Spans that are open at once on a lane are drawn no deeper than this.
const MOST_DEPTH: usize = 4;
const MARKED: Style = AnsiColor::Red.on_default().bold();

/// What a row shows of its span.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Start,
    End,
    /// An instant, or a span during which nothing else happened.
    Whole,
}

struct Row<'a> {
    span: &'a Span,
    part: Part,
}

pub(super) fn columns(page: &mut Page, timeline: &Timeline) {
    page.heading(&timeline.title);
    let rows = rows(timeline);
    let lanes = Lanes::of(timeline);
    let is_shown = nearest_to_marks(&rows);
    let mut open = vec![0; lanes.used.len()];
    let mut cells = Vec::new();
    let mut styles = vec![DIM];
    for (index, row) in rows.iter().enumerate() {
        let own = lanes.column(row.span);
        open[own] -= usize::from(row.part == Part::End);
        if is_shown[index] {
            cells.push(lanes.cells(row, &open));
            styles.push(if row.span.marked { MARKED } else { PLAIN });
        } else if index == 0 || is_shown[index - 1] {
            let hidden = is_shown[index..].iter().take_while(|shown| !**shown).count();
            let gap = format!("({} left out)", plural(hidden, "row"));
            cells.push(vec![String::new(), String::new(), gap]);
            styles.push(DIM);
        }
        open[own] += usize::from(row.part == Part::Start);
    }
    for (line, style) in grid(&lanes.header(), &cells).iter().zip(styles) {
        page.line(&[(style, &line[2.min(line.len())..])]);
    }
}

/// The spans' starts and ends in order of time.
fn rows(timeline: &Timeline) -> Vec<Row<'_>> {
    let lasting = |span: &Span| span.end.filter(|&end| end > span.start);
    let ends: HashSet<(usize, u64)> =
        timeline.spans.iter().filter_map(|span| Some((span.lane, lasting(span)?))).collect();
    // At one time: the last steps of a call, then its end, then whatever begins.
    let mut events = Vec::new();
    for (index, span) in timeline.spans.iter().enumerate() {
        if let Some(end) = lasting(span) {
            events.extend([(span.start, 2, index, Part::Start), (end, 1, index, Part::End)]);
        } else if span.end.is_none() {
            events.push((span.start, 2, index, Part::Start));
        } else {
            let is_last_step =
                timeline.unit == TimeUnit::Steps && ends.contains(&(span.lane, span.start));
            events.push((span.start, if is_last_step { 0 } else { 2 }, index, Part::Whole));
        }
    }
    events.sort_by_key(|&(time, phase, index, _)| (time, phase, index));
    let same_span = |one: &(u64, u8, usize, Part), next: &(u64, u8, usize, Part)| one.2 == next.2;
    let row = |events: &[(u64, u8, usize, Part)]| Row {
        span: &timeline.spans[events[0].2],
        part: if events.len() > 1 { Part::Whole } else { events[0].3 },
    };
    events.chunk_by(same_span).map(row).collect()
}

/// Which rows to show: all, or the [`MOST_ROWS`] that are nearest to a marked one.
fn nearest_to_marks(rows: &[Row]) -> Vec<bool> {
    let marks: Vec<usize> = (0..rows.len()).filter(|&index| rows[index].span.marked).collect();
    let distance = |index: &usize| {
        let after = marks.partition_point(|mark| mark < index);
        let around = &marks[after.saturating_sub(1)..marks.len().min(after + 1)];
        around.iter().map(|mark| mark.abs_diff(*index)).min()
    };
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_cached_key(distance);
    let mut is_shown = vec![false; rows.len()];
    order.iter().take(MOST_ROWS).for_each(|&index| is_shown[index] = true);
    is_shown
}

/// The lanes that have spans, and how a row is laid across them.
struct Lanes<'a> {
    timeline: &'a Timeline,
    used: Vec<usize>,
}

impl<'a> Lanes<'a> {
    fn of(timeline: &'a Timeline) -> Self {
        let used: BTreeSet<usize> = timeline.spans.iter().map(|span| span.lane).collect();
        Self { timeline, used: used.into_iter().collect() }
    }

    fn column(&self, span: &Span) -> usize {
        self.used.partition_point(|&lane| lane < span.lane)
    }

    fn header(&self) -> Vec<String> {
        let clock = if self.timeline.unit == TimeUnit::Steps { "step" } else { "time" };
        let mut header = vec![String::new(), clock.to_owned()];
        if self.used.len() <= WIDE_LANES {
            header.extend(self.used.iter().map(|&lane| self.timeline.lane_name(lane)));
        }
        header
    }

    /// `open` is the number of other spans under way in each column.
    fn cells(&self, &Row { span, part }: &Row, open: &[usize]) -> Vec<String> {
        let unit = self.timeline.unit;
        let own = self.column(span);
        let (when, glyph) = match (part, span.end) {
            (Part::Whole, Some(end)) if end > span.start => (interval(span, unit), "╶"),
            (Part::Whole, _) => (time(span.start, unit), "•"),
            (Part::End, Some(end)) => (time(end, unit), "└"),
            _ => (time(span.start, unit), "┌"),
        };
        let label = match part {
            Part::End if !span.marked && open[own] == 0 => String::new(),
            Part::End => format!("end of {}", span.label),
            _ if span.end.is_none() => format!("{} (never ended)", span.label),
            _ => span.label.clone(),
        };
        let mut cells = vec![if span.marked { ">>" } else { "" }.to_owned(), when];
        let rails = |column: usize| "│ ".repeat(open[column].min(MOST_DEPTH));
        if open.len() <= WIDE_LANES {
            cells.extend((0..open.len()).map(rails));
            cells[2 + own] += &format!("{glyph} {label}");
        } else {
            let rail = |column: usize| match open[column] {
                _ if column == own => glyph,
                0 => " ",
                _ => "│",
            };
            let drawn = if open.len() <= RAIL_LANES { 0..open.len() } else { own..own + 1 };
            let rails = drawn.map(rail).collect::<Vec<_>>().join(" ");
            cells.extend([rails, self.timeline.lane_name(span.lane), label]);
        }
        cells.extend(span.detail.clone().filter(|_| part != Part::End));
        cells
    }
}
