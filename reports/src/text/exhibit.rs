use evidence::{BarChart, Exhibit, Table, TimeChart};

use super::page::{DIM, MARKED, PLAIN, Page, grid};
use super::timeline;
use crate::layout::{self, StripKind};
use crate::words::{direction, measurement, time};

const BAR_COLUMNS: usize = 30;
const CHART_COLUMNS: usize = 60;
const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub(super) fn any(page: &mut Page, exhibit: &Exhibit) {
    match exhibit {
        Exhibit::Table(rows) => table(page, rows),
        Exhibit::Timeline(lanes) => timeline::columns(page, lanes),
        Exhibit::BarChart(chart) => bar_chart(page, chart),
        Exhibit::TimeChart(chart) => time_chart(page, chart),
    }
}

pub(super) fn table(page: &mut Page, table: &Table) {
    page.heading(&table.title);
    if table.rows.is_empty() {
        return;
    }
    for (index, line) in grid(&table.columns, &table.rows).iter().enumerate() {
        let style = match index.checked_sub(1) {
            None => DIM,
            Some(row) if table.marked.contains(&row) => MARKED,
            Some(_) => PLAIN,
        };
        page.line(&[(style, line)]);
    }
}

fn bar_chart(page: &mut Page, chart: &BarChart) {
    let longest = chart.bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let title = format!("{} ({})", chart.title, direction(chart));
    let mut rows = Table::new(title, &["", &chart.unit, "spread", "", ""]);
    for bar in &chart.bars {
        let length = (bar.value / longest * BAR_COLUMNS as f64).round() as usize;
        rows.rows.push(vec![
            bar.label.clone(),
            measurement(bar.value),
            format!("{}..{}", measurement(bar.low), measurement(bar.high)),
            if length == 0 { "▏".to_owned() } else { "▇".repeat(length) },
            bar.remark.clone().unwrap_or_default(),
        ]);
    }
    table(page, &rows);
}

fn time_chart(page: &mut Page, chart: &TimeChart) {
    let end = time(chart.end, chart.unit);
    let axis = format!("from 0{:>1$}", format!("to {end}"), CHART_COLUMNS - "from 0".len());
    let mut rows = Table::new(&chart.title, &["", &axis, ""]);
    for strip in layout::strips(chart, CHART_COLUMNS) {
        let glyph = |height: &f64| match strip.kind {
            _ if *height == 0.0 => LEVELS[0],
            StripKind::Series => LEVELS[(height * 8.0).ceil() as usize],
            StripKind::Fault => '▒',
            StripKind::State => '━',
            StripKind::Event => '×',
        };
        let drawn = strip.heights.iter().map(glyph).collect();
        rows.rows.push(vec![strip.name.to_owned(), drawn, strip.total]);
    }
    table(page, &rows);
}
