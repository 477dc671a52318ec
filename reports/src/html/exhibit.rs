use evidence::{BarChart, Exhibit, Table, TimeChart};
use maud::{Markup, html};

use super::{Name, percent, timeline};
use crate::layout::{self, Strip, StripKind};
use crate::words::{is_loss, is_numeric_column, measurement};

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
                @for row in &table.rows {
                    tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td.number[is_numeric.get(column) == Some(&true)] { (Name(cell)) }
                        }
                    }
                }
            } }
        }
    }
}

fn bar_chart(chart: &BarChart) -> Markup {
    // One wild repeat must not flatten every bar, so a whisker may run off the scale.
    let most = |of: fn(&evidence::Bar) -> f64| chart.bars.iter().map(of).fold(0.0, f64::max);
    let scale = most(|bar| bar.high.max(bar.value)).min(most(|bar| bar.value) * 1.5);
    html! {
        figure.half {
            figcaption { (Name(&chart.title)) " " span.quiet { (Name(&chart.unit)) } }
            div.bars {
                @for bar in &chart.bars {
                    @let spread = format!("{} to {}", measurement(bar.low), measurement(bar.high));
                    span { (Name(&bar.label)) }
                    div.track title=(spread) {
                        div.bar style={ "width:" (percent(bar.value, scale)) } {}
                        div.whisker style={
                            "left:" (percent(bar.low, scale))
                            ";right:" (percent(scale - bar.high, scale))
                        } {}
                    }
                    b.number { (measurement(bar.value)) }
                    span.quiet { (Name(bar.remark.as_deref().unwrap_or(""))) }
                }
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
                (timeline::axis(0, chart.end, chart.unit))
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
