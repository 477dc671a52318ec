use std::ops::RangeInclusive;

use evidence::{Series, TimeChart};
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StripKind {
    Series,
    State,
    Event,
}

/// A strip for each series, each state and each kind of event.
pub(crate) fn strips(chart: &TimeChart, columns: usize) -> Vec<Strip<'_>> {
    let axis = Axis { end: chart.end, columns };
    let mut marks = IndexMap::<(&str, bool), (Vec<f64>, u64)>::new();
    let mut mark = |key, within: RangeInclusive<usize>, amount: u64| {
        let (heights, total) = marks.entry(key).or_insert_with(|| (vec![0.0; columns], 0));
        heights[within].fill(1.0);
        *total = total.saturating_add(amount);
    };
    for (index, (start, name)) in chart.states.iter().enumerate() {
        let end = chart.states.get(index + 1).map_or(chart.end, |(next, _)| *next);
        mark((name, true), axis.between(*start, end), end.saturating_sub(*start));
    }
    for event in &chart.events {
        mark((&event.name, false), axis.between(event.time, event.time), event.count);
    }
    let marked = marks.into_iter().map(|((name, is_state), (heights, total))| {
        let (kind, total) = if is_state {
            (StripKind::State, format!("for {}", time(total, chart.unit)))
        } else {
            (StripKind::Event, format!("{total} in all"))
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
        let mut heights = vec![0.0; self.columns];
        for (index, &(start, value)) in series.points.iter().enumerate() {
            let end = series.points.get(index + 1).map_or(self.end, |(next, _)| *next);
            for height in &mut heights[self.between(start, end)] {
                *height = f64::max(*height, value as f64 / peak.max(1) as f64);
            }
        }
        Strip {
            name: &series.name,
            kind: StripKind::Series,
            heights,
            total: format!("peak {peak}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_fills_its_whole_time_and_a_brief_peak_survives() {
        let series = Series { name: "depth".into(), points: vec![(0, 2), (1, 4), (1, 1)] };
        let heights = Axis { end: 2, columns: 4 }.steps(&series).heights;
        assert_eq!(heights, [0.5, 0.5, 1.0, 0.25]);
    }
}
