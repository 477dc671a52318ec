use std::ops::RangeInclusive;

use evidence::{Series, TimeChart, grouped};
use indexmap::IndexMap;

use crate::words::time;

/// One row of a time chart, cut into columns of equal time.
pub(crate) struct Strip<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: StripKind,
    /// From 0 to 1: the most within each column's time, so that nothing brief is lost.
    pub(crate) heights: Vec<f64>,
    /// Its peak, time or count, in words.
    pub(crate) total: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum StripKind {
    Series,
    Fault,
    State,
    Event,
}

/// A strip for each series, each injected fault, each state and each kind of event.
pub(crate) fn strips(chart: &TimeChart, columns: usize) -> Vec<Strip<'_>> {
    let axis = Axis { end: chart.end, columns };
    let mut marks = IndexMap::<(&str, StripKind), (Vec<f64>, u64)>::new();
    let mut mark = |key, within: RangeInclusive<usize>, amount: u64| {
        let (heights, total) = marks.entry(key).or_insert_with(|| (vec![0.0; columns], 0));
        heights[within].fill(1.0);
        *total = total.saturating_add(amount);
    };
    for window in &chart.windows {
        mark((&window.name, StripKind::Fault), axis.between(window.start, window.end), 0);
    }
    for (index, (start, name)) in chart.states.iter().enumerate() {
        let end = chart.states.get(index + 1).map_or(chart.end, |(next, _)| *next);
        mark((name, StripKind::State), axis.between(*start, end), end.saturating_sub(*start));
    }
    for event in &chart.events {
        mark((&event.name, StripKind::Event), axis.between(event.time, event.time), event.count);
    }
    let marked = marks.into_iter().map(|((name, kind), (heights, total))| {
        let total = match kind {
            StripKind::Fault => "injected fault".to_owned(),
            StripKind::State => format!("for {}", time(total, chart.unit)),
            StripKind::Series | StripKind::Event => format!("{} in all", grouped(total)),
        };
        Strip { name, kind, heights, total }
    });
    chart.series.iter().map(|series| axis.steps(series)).chain(marked).collect()
}

struct Axis {
    end: u64,
    columns: usize,
}

impl Axis {
    fn column(&self, time: u64) -> usize {
        let column = u128::from(time) * self.columns as u128 / u128::from(self.end.max(1));
        column.min(self.columns as u128 - 1) as usize
    }

    /// The columns that the time from `start` until just before `end` touches.
    fn between(&self, start: u64, end: u64) -> RangeInclusive<usize> {
        let scaled_end = u128::from(end.min(self.end)) * self.columns as u128;
        let past_last = scaled_end.div_ceil(u128::from(self.end.max(1))) as usize;
        let first = self.column(start);
        first..=past_last.saturating_sub(1).max(first)
    }

    fn steps<'a>(&self, series: &'a Series) -> Strip<'a> {
        let peak = series.points.iter().map(|(_, value)| *value).max().unwrap_or(0);
        let full = series.capacity.unwrap_or(0).max(peak).max(1);
        let capacity = series.capacity.map(|it| format!(" of {}", grouped(it))).unwrap_or_default();
        let mut heights = vec![0.0; self.columns];
        for (index, &(start, value)) in series.points.iter().enumerate() {
            let end = series.points.get(index + 1).map_or(self.end, |(next, _)| *next);
            for height in &mut heights[self.between(start, end)] {
                *height = f64::max(*height, value as f64 / full as f64);
            }
        }
        Strip {
            name: &series.name,
            kind: StripKind::Series,
            heights,
            total: format!("peak {}{capacity}", grouped(peak)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_fills_its_whole_time_and_a_brief_peak_survives() {
        let series =
            Series { name: "depth".into(), points: vec![(0, 2), (1, 4), (1, 1)], capacity: None };
        let heights = Axis { end: 2, columns: 4 }.steps(&series).heights;
        assert_eq!(heights, [0.5, 0.5, 1.0, 0.25]);
    }

    #[test]
    fn a_depth_is_drawn_against_the_capacity() {
        let series = Series { name: "depth".into(), points: vec![(0, 1)], capacity: Some(16) };
        let strip = Axis { end: 2, columns: 1 }.steps(&series);
        assert_eq!((strip.heights, strip.total), (vec![0.0625], "peak 1 of 16".to_owned()));
    }
}
