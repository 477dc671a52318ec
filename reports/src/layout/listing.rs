use std::collections::{BTreeSet, HashSet};

use evidence::{Span, TimeUnit, Timeline};

use crate::words::{interval, time};

/// More lanes than this do not fit side by side with their labels.
const MOST_COLUMNS: usize = 6;
/// A longer timeline keeps only the rows nearest to a marked one.
const MOST_ROWS: usize = 1000;

/// A timeline as rows in order of time, with a column for each lane that has spans.
pub(crate) struct Listing<'a> {
    /// The heading over the times.
    pub(crate) clock: &'static str,
    /// The columns' names.
    pub(crate) lanes: Vec<String>,
    pub(crate) lines: Vec<Line<'a>>,
}

pub(crate) enum Line<'a> {
    Row(Row<'a>),
    /// This many rows are not shown.
    LeftOut(usize),
}

pub(crate) struct Row<'a> {
    pub(crate) span: &'a Span,
    pub(crate) part: Part,
    pub(crate) column: usize,
    /// How many other spans are under way in each column.
    pub(crate) open: Vec<usize>,
    pub(crate) when: String,
    pub(crate) label: String,
}

/// What a row shows of its span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Start,
    End,
    /// All of a span during which nothing else happened.
    Whole,
    Instant,
}

impl<'a> Listing<'a> {
    pub(crate) fn of(timeline: &'a Timeline) -> Self {
        let parts = parts_in_order(timeline);
        let is_shown = nearest_to_marks(&parts);
        let shown = parts.iter().zip(&is_shown).filter(|(_, is_shown)| **is_shown);
        let used: BTreeSet<usize> = shown.map(|((span, _), _)| span.lane).collect();
        let used: Vec<usize> = used.into_iter().collect();

        let mut open = vec![0; used.len()];
        let mut lines = Vec::new();
        for ((span, part), is_shown) in parts.into_iter().zip(is_shown) {
            let column = used.binary_search(&span.lane).ok();
            if let (Some(column), Part::End) = (column, part) {
                open[column] -= 1;
            }
            match (column.filter(|_| is_shown), lines.last_mut()) {
                (Some(column), _) => {
                    lines.push(Line::Row(Row::new(span, part, column, &open, timeline.unit)));
                }
                (None, Some(Line::LeftOut(rows))) => *rows += 1,
                (None, _) => lines.push(Line::LeftOut(1)),
            }
            if let (Some(column), Part::Start) = (column, part) {
                open[column] += 1;
            }
        }
        Self {
            clock: if timeline.unit == TimeUnit::Steps { "step" } else { "time" },
            lanes: used.into_iter().map(|lane| timeline.lane_name(lane)).collect(),
            lines,
        }
    }

    /// Whether the lanes fit side by side with their labels.
    pub(crate) fn has_columns(&self) -> bool {
        self.lanes.len() <= MOST_COLUMNS
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.lines.iter().filter_map(|line| match line {
            Line::Row(row) => Some(row),
            Line::LeftOut(_) => None,
        })
    }
}

impl<'a> Row<'a> {
    fn new(span: &'a Span, part: Part, column: usize, open: &[usize], unit: TimeUnit) -> Self {
        let when = match (part, span.end) {
            (Part::Whole, _) => interval(span, unit),
            (Part::End, Some(end)) => time(end, unit),
            _ => time(span.start, unit),
        };
        let label = match part {
            Part::End if !span.marked && open[column] == 0 => String::new(),
            Part::End => format!("end of {}", span.label),
            _ if span.end.is_none() => format!("{} (unfinished)", span.label),
            _ => span.label.clone(),
        };
        Self { span, part, column, open: open.to_vec(), when, label }
    }

    /// The span's detail, which stands beside its start.
    pub(crate) fn detail(&self) -> Option<&'a str> {
        self.span.detail.as_deref().filter(|_| self.part != Part::End)
    }

    /// The span's line of source, which stands there too.
    pub(crate) fn source(&self) -> Option<&'a str> {
        self.span.source.as_deref().filter(|_| self.part != Part::End)
    }
}

/// The order of what happens at one time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    LastStepOfACall,
    Ending,
    Beginning,
}

fn parts_in_order(timeline: &Timeline) -> Vec<(&Span, Part)> {
    let later_end = |span: &Span| span.end.filter(|&end| end > span.start);
    let ends: HashSet<(usize, u64)> =
        timeline.spans.iter().filter_map(|span| Some((span.lane, later_end(span)?))).collect();
    let mut events = Vec::new();
    for (index, span) in timeline.spans.iter().enumerate() {
        if let Some(end) = later_end(span) {
            events.push((end, Phase::Ending, index, Part::End));
        } else if span.end.is_some() {
            let is_last =
                timeline.unit == TimeUnit::Steps && ends.contains(&(span.lane, span.start));
            let phase = if is_last { Phase::LastStepOfACall } else { Phase::Beginning };
            events.push((span.start, phase, index, Part::Instant));
            continue;
        }
        events.push((span.start, Phase::Beginning, index, Part::Start));
    }
    events.sort_by_key(|&(time, phase, index, _)| (time, phase, index));
    let of_one_span = events.chunk_by(|(.., one, _), (.., next, _)| one == next);
    of_one_span
        .map(|events| {
            let (.., index, part) = events[0];
            (&timeline.spans[index], if events.len() > 1 { Part::Whole } else { part })
        })
        .collect()
}

/// Which rows to show: the [`MOST_ROWS`] that are nearest to a marked one.
fn nearest_to_marks(parts: &[(&Span, Part)]) -> Vec<bool> {
    let marks: Vec<usize> = (0..parts.len()).filter(|&index| parts[index].0.marked).collect();
    let distance = |index: &usize| {
        let after = marks.partition_point(|mark| mark < index);
        let around = &marks[after.saturating_sub(1)..marks.len().min(after + 1)];
        around.iter().map(|mark| mark.abs_diff(*index)).min()
    };
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by_cached_key(distance);
    let mut is_shown = vec![false; parts.len()];
    order.iter().take(MOST_ROWS).for_each(|&index| is_shown[index] = true);
    is_shown
}
