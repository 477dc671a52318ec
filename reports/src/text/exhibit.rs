use evidence::{BarChart, Exhibit, Series, Table, TimeChart};
use indexmap::IndexMap;

use super::page::{DIM, PLAIN, Page, grid};
use super::timeline;
use crate::words::{measurement, time};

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
    for (index, line) in grid(&table.columns, &table.rows).iter().enumerate() {
        page.line(&[(if index == 0 { DIM } else { PLAIN }, line)]);
    }
}

fn bar_chart(page: &mut Page, chart: &BarChart) {
    let longest = chart.bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let mut rows = Table::new(&chart.title, &["", &chart.unit, "spread", "", ""]);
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

/// A strip for each series, state and kind of event. A column shows the most within its time.
fn time_chart(page: &mut Page, chart: &TimeChart) {
    let end = time(chart.end, chart.unit);
    let axis = format!("from 0{:>1$}", format!("to {end}"), CHART_COLUMNS - "from 0".len());
    let mut rows = Table::new(&chart.title, &["", &axis, ""]);
    for series in &chart.series {
        let peak = series.points.iter().map(|(_, value)| *value).max().unwrap_or(0);
        rows.rows.push(vec![
            series.name.clone(),
            steps(chart, series, peak),
            format!("peak {peak}"),
        ]);
    }

    let mut states = IndexMap::<&str, ([bool; CHART_COLUMNS], u64)>::new();
    for (index, (start, name)) in chart.states.iter().enumerate() {
        let end = chart.states.get(index + 1).map_or(chart.end, |(next, _)| *next);
        let (strip, total) = states.entry(name).or_insert(([false; CHART_COLUMNS], 0));
        strip[columns_between(chart, *start, end)].fill(true);
        *total = total.saturating_add(end.saturating_sub(*start));
    }
    for (name, (strip, total)) in states {
        let total = format!("for {}", time(total, chart.unit));
        rows.rows.push(vec![name.to_owned(), marks(&strip, '━'), total]);
    }

    let mut events = IndexMap::<&str, ([bool; CHART_COLUMNS], u64)>::new();
    for event in &chart.events {
        let (strip, total) = events.entry(&event.name).or_insert(([false; CHART_COLUMNS], 0));
        strip[column(chart, event.time)] = true;
        *total = total.saturating_add(event.count);
    }
    for (name, (strip, total)) in events {
        rows.rows.push(vec![name.to_owned(), marks(&strip, '×'), format!("{total} in all")]);
    }
    table(page, &rows);
}

fn column(chart: &TimeChart, time: u64) -> usize {
    let column = u128::from(time) * CHART_COLUMNS as u128 / u128::from(chart.end.max(1));
    column.min(CHART_COLUMNS as u128 - 1) as usize
}

fn columns_between(chart: &TimeChart, start: u64, end: u64) -> std::ops::RangeInclusive<usize> {
    column(chart, start)..=column(chart, end.saturating_sub(1).max(start))
}

fn marks(strip: &[bool], mark: char) -> String {
    strip.iter().map(|&is_set| if is_set { mark } else { LEVELS[0] }).collect()
}

fn steps(chart: &TimeChart, series: &Series, peak: u64) -> String {
    let mut highest = [0; CHART_COLUMNS];
    for (index, &(start, value)) in series.points.iter().enumerate() {
        let end = series.points.get(index + 1).map_or(chart.end, |(next, _)| *next);
        for most in &mut highest[columns_between(chart, start, end)] {
            *most = value.max(*most);
        }
    }
    let level = |value: u64| (u128::from(value) * 8).div_ceil(u128::from(peak.max(1))) as usize;
    highest.iter().map(|&value| LEVELS[level(value)]).collect()
}
