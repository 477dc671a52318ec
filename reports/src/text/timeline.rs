//! A timeline as a column per lane, with time running down the page.

use anstyle::Style;
use evidence::Timeline;

use super::page::{DIM, MARKED, PLAIN, Page, grid};
use crate::layout::{Line, Listing, Part, Row};
use crate::words::plural;

/// With more lanes than this, even the rails are left out.
const RAIL_LANES: usize = 32;
/// Spans that are open at once on a lane are drawn no deeper than this.
const MOST_DEPTH: usize = 4;

pub(super) fn columns(page: &mut Page, timeline: &Timeline) {
    page.heading(&timeline.title);
    let listing = Listing::of(timeline);
    let mut header = vec![String::new(), listing.clock.to_owned()];
    if listing.has_columns() {
        header.extend(listing.lanes.iter().cloned());
    }
    let (styles, cells): (Vec<Style>, Vec<Vec<String>>) = (listing.lines.iter())
        .map(|line| match line {
            Line::Row(row) => (if row.span.marked { MARKED } else { PLAIN }, cells(&listing, row)),
            Line::LeftOut(rows) => {
                let gap = format!("({} left out)", plural(*rows, "row"));
                (DIM, vec![String::new(), String::new(), gap])
            }
        })
        .unzip();
    for (line, style) in grid(&header, &cells).iter().zip([DIM].into_iter().chain(styles)) {
        page.line(&[(style, line.strip_prefix("  ").unwrap_or(line))]);
    }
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
    cells.extend(row.detail().map(str::to_owned));
    cells
}
