use evidence::{Bar, BarChart, Exhibit, Table, TimeChart, grouped};
use maud::{Markup, html};

use super::{Name, axis, percent, timeline};
use crate::layout::{self, Strip, StripKind};
use crate::words::{direction, is_loss, is_numeric_column, measurement};

/// About a pixel each.
const CHART_COLUMNS: usize = 1000;

pub(super) fn any(exhibit: &Exhibit) -> Markup {
    match exhibit {
        Exhibit::Table(table) => html! {
            figure { figcaption { (Name(&table.title)) } (rows(table)) }
        },
        Exhibit::Timeline(lanes) => timeline::figure(lanes),
        Exhibit::BarChart(chart) => bar_chart(chart),
        Exhibit::TimeChart(chart) => time_chart(chart),
    }
}

pub(super) fn rows(table: &Table) -> Markup {
    let is_numeric: Vec<bool> =
        (0..table.columns.len()).map(|column| is_numeric_column(&table.rows, column)).collect();
    html! {
        @if !table.rows.is_empty() {
            div.scroll { table {
                tr {
                    @for (name, &numeric) in table.columns.iter().zip(&is_numeric) {
                        th.number[numeric] { (Name(name)) }
                    }
                }
                @for (index, row) in table.rows.iter().enumerate() {
                    tr.marked[table.marked.contains(&index)] {
                        @for (column, cell) in row.iter().enumerate() {
                            @let is_figure = is_numeric.get(column) == Some(&true);
                            td.number[is_figure] {
                                // The first column names its row, even if with a number.
                                @match cell.parse() {
                                    Ok(count @ 1000..) if is_figure && column > 0 => (grouped(count)),
                                    _ => (Name(cell)),
                                }
                            }
                        }
                    }
                }
            } }
        }
    }
}

fn bar_chart(chart: &BarChart) -> Markup {
    // One wild repeat must not flatten every bar, so a whisker may run off the scale, as an arrow.
    let most = |of: fn(&Bar) -> f64| chart.bars.iter().map(of).fold(0.0, f64::max);
    let scale = most(|bar| bar.high.max(bar.value)).min(most(|bar| bar.value) * 2.0);
    html! {
        figure {
            figcaption {
                (Name(&chart.title)) " "
                span.quiet {
                    (Name(&chart.unit)) ", " (direction(chart)) "; the median, then its spread"
                }
            }
            div.bars {
                @for bar in &chart.bars {
                    span.label { (Name(&bar.label)) }
                    div.track {
                        div.bar style={ "width:" (percent(bar.value, scale)) } {}
                        div.whisker.cut[bar.high > scale] style={
                            "left:" (percent(bar.low, scale))
                            ";right:" (percent(scale - bar.high, scale))
                        } {}
                    }
                    span.number {
                        b { (measurement(bar.value)) }
                        " (" (measurement(bar.low)) " to " (measurement(bar.high)) ")"
                    }
                    span.remark.quiet { (Name(bar.remark.as_deref().unwrap_or(""))) }
                }
                span {}
                (axis::of_measurements(scale))
            }
        }
    }
}

fn time_chart(chart: &TimeChart) -> Markup {
    html! {
        figure {
            figcaption { (Name(&chart.title)) }
            div.lanes {
                @for strip in layout::strips(chart, CHART_COLUMNS) {
                    @let class = match strip.kind {
                        StripKind::Series => "series",
                        StripKind::Fault => "fault",
                        StripKind::State => "state",
                        StripKind::Event if is_loss(strip.name) => "event loss",
                        StripKind::Event => "event",
                    };
                    span { (Name(strip.name)) " " span.quiet { (strip.total) } }
                    svg class=(class) viewBox={ "0 0 " (CHART_COLUMNS) " 100" }
                        preserveAspectRatio="none" role="img" aria-label=(Name(strip.name)) {
                        path d=(outline(&strip)) {}
                    }
                }
                span {}
                (axis::of_times(0, chart.end, chart.unit))
            }
        }
    }
}

/// The SVG path of a rectangle for each run of columns of one height.
fn outline(strip: &Strip) -> String {
    let mut left = 0;
    let mut path = String::new();
    for run in strip.heights.chunk_by(|one, next| one == next) {
        if run[0] > 0.0 {
            path += &format!("M{left} 100v-{:.0}h{}V100z", (run[0] * 100.0).ceil(), run.len());
        }
        left += run.len();
    }
    path
}
