//! A timeline as a column per lane, with time running down the page.

use anstyle::Style;
use evidence::{Timeline, plural};

use super::page::{COLUMNS, DIM, MARKED, PLAIN, Page, grid};
use crate::layout::{Line, Listing, Part, Row};
use crate::words::clipped;

/// With more lanes than this, even the rails are left out.
const RAIL_LANES: usize = 32;
/// Spans that are open at once on a lane are drawn no deeper than this.
const MOST_DEPTH: usize = 4;
/// A line of source is cut to fit the page, but to no less than this.
const LEAST_SOURCE: usize = 48;
/// What a trace's own indent, the gap before its source and an ellipsis take of the page.
const MARGINS: usize = 5;
/// Holds the place of a line of source while the columns are set.
const QUOTE: &str = "@";

pub(super) fn columns(page: &mut Page, timeline: &Timeline) {
    page.heading(&timeline.title);
    let listing = Listing::of(timeline);
    let mut header = vec![String::new(), listing.clock.to_owned()];
    if listing.has_columns() {
        header.extend(listing.lanes.iter().cloned());
    }
    let has_source = listing.rows().any(|row| row.source().is_some());
    let (mut rows, mut finishes) = (Vec::new(), vec![Finish::Styled(DIM)]);
    for line in &listing.lines {
        match line {
            Line::Row(row) => {
                let mut cells = cells(&listing, row);
                cells.extend(row.detail().filter(|_| !has_source).map(str::to_owned));
                rows.push(cells);
                finishes.push(Finish::Styled(if row.span.marked { MARKED } else { PLAIN }));
                if let Some(place) = row.detail().filter(|_| has_source) {
                    rows.push(cells_under(&listing, row));
                    finishes.push(Finish::Quote(place, row.source().unwrap_or("")));
                }
            }
            Line::LeftOut(count) => {
                let gap = format!("({} left out)", plural(*count, "row"));
                rows.push(vec![String::new(), String::new(), gap]);
                finishes.push(Finish::Styled(DIM));
            }
        }
    }
    for (line, finish) in grid(&header, &rows).iter().zip(finishes) {
        let line = line.strip_prefix("  ").unwrap_or(line);
        match finish {
            Finish::Styled(style) => page.line(&[(style, line)]),
            Finish::Quote(place, source) => {
                let rails = line.trim_end_matches(QUOTE);
                let taken = MARGINS + rails.chars().count() + place.chars().count();
                let source = clipped(source, COLUMNS.saturating_sub(taken).max(LEAST_SOURCE));
                page.line(&[(PLAIN, rails), (DIM, &format!("{place}  {source}"))]);
            }
        }
    }
}

/// What is done with a line of the grid.
enum Finish<'a> {
    Styled(Style),
    /// A place and its source go where [`QUOTE`] is. As a cell, they would widen their column.
    Quote(&'a str, &'a str),
}

/// The row under a step, up to where its source begins.
fn cells_under(listing: &Listing, Row { column, open, part, .. }: &Row) -> Vec<String> {
    let mut cells = vec![String::new(); 2];
    if listing.has_columns() {
        cells.extend(open[..=*column].iter().map(|&depth| "│ ".repeat(depth.min(MOST_DEPTH))));
        cells[2 + column] += &format!("{} {QUOTE}", if *part == Part::Start { "│" } else { " " });
    } else {
        cells.extend([String::new(), String::new(), QUOTE.to_owned()]);
    }
    cells
}

fn cells(listing: &Listing, row: &Row) -> Vec<String> {
    let Row { span, column, open, label, .. } = row;
    let glyph = match row.part {
        Part::Start => "┌",
        Part::End => "└",
        Part::Whole => "╶",
        Part::Instant => "•",
    };
    let mut cells = vec![if span.marked { ">>" } else { "" }.to_owned(), row.when.clone()];
    if listing.has_columns() {
        cells.extend(open.iter().map(|&depth| "│ ".repeat(depth.min(MOST_DEPTH))));
        cells[2 + column] += &format!("{glyph} {label}");
    } else {
        // The columns shrink to rails, and the labels move to their right.
        let rail = |other: usize| match open[other] {
            _ if other == *column => glyph,
            0 => " ",
            _ => "│",
        };
        let drawn = if open.len() <= RAIL_LANES { 0..open.len() } else { *column..column + 1 };
        let rails = drawn.map(rail).collect::<Vec<_>>().join(" ");
        cells.extend([rails, listing.lanes[*column].clone(), label.clone()]);
    }
    cells
}
