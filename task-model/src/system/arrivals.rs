//! When a row's jobs arrive, and how close together they can come.

use super::model::Distribution;
use crate::Time;

/// Stands for a time or a count that has no bound. Sums of a few do not overflow.
pub(super) const UNBOUNDED: i64 = 1 << 60;

/// The arrivals of a row that has a period.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Arrivals {
    pub(crate) pattern: Pattern,
    /// The first arrival, if it is known.
    pub(crate) offset: Option<Time>,
    pub(crate) jitter: Time,
    pub(crate) distribution: Distribution,
}

impl Arrivals {
    /// Whether the gaps are drawn at random, so that the period is only the least of them.
    pub(crate) fn has_random_gaps(&self) -> bool {
        matches!(self.distribution, Distribution::Poisson { .. } | Distribution::Samples(_))
    }

    /// Arrivals in a nanosecond of a simulation.
    pub(super) fn mean_rate(&self) -> f64 {
        let gap = match &self.distribution {
            Distribution::Poisson { mean } => *mean as f64,
            Distribution::Samples(gaps) => {
                gaps.iter().map(|&gap| gap as f64).sum::<f64>() / gaps.len() as f64
            }
            _ => return self.pattern.rate(),
        };
        self.pattern.burst as f64 / gap.max(1.0)
    }
}

/// A burst of arrivals in each period. The burst ends before the next period begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pattern {
    /// The whole nanoseconds of the period.
    pub(crate) period: Time,
    /// The rest of it as a numerator and a denominator, so that 60 Hz keeps step with 10 Hz.
    pub(crate) fraction: (i64, i64),
    pub(crate) burst: i64,
    pub(crate) burst_gap: Time,
}

impl Pattern {
    pub(crate) fn every(period: Time) -> Self {
        Self { period, fraction: (0, 1), burst: 1, burst_gap: 0 }
    }

    /// The length of so many periods, rounded down.
    #[inline]
    pub(super) fn periods(&self, count: i64) -> Time {
        let whole = count.saturating_mul(self.period).min(UNBOUNDED);
        match self.fraction {
            (0, _) => whole,
            (part, of) => whole + (i128::from(count) * i128::from(part) / i128::from(of)) as Time,
        }
    }

    /// From the last arrival of a burst to the first of the next, rounded down.
    pub(super) fn pause(&self) -> Time {
        self.period - (self.burst - 1) * self.burst_gap
    }

    /// The least time from an arrival to the one `steps` after it.
    pub(super) fn least_span(&self, steps: i64) -> Time {
        self.span(steps, self.burst_gap.min(self.pause()))
    }

    /// The greatest time from an arrival to the one `steps` after it, if none comes late.
    pub(super) fn greatest_span(&self, steps: i64) -> Time {
        self.span(steps, self.burst_gap.max(self.pause())) + self.fraction.0.min(2)
    }

    /// Steps that are left over after whole periods cross from one burst to the next at most once.
    fn span(&self, steps: i64, odd_step: Time) -> Time {
        let rest = steps % self.burst;
        self.periods(steps / self.burst)
            + if rest == 0 { 0 } else { (rest - 1) * self.burst_gap + odd_step }
    }

    /// The most arrivals from one instant up to and including another, `length` later.
    #[inline]
    pub(super) fn most_in(&self, length: Time) -> i64 {
        if length >= UNBOUNDED {
            return UNBOUNDED;
        }
        let whole = match self.fraction {
            (0, _) => length / self.period,
            (_, of) => ((i128::from(length + 1) * i128::from(of) - 1) / self.repeat()) as i64,
        };
        if self.burst == 1 {
            return whole + 1;
        }
        let rest = length - self.periods(whole) - self.burst_gap.min(self.pause());
        let more = match rest {
            ..0 => 0,
            _ => rest.checked_div(self.burst_gap).map_or(self.burst, |steps| steps + 1),
        };
        whole.saturating_mul(self.burst).saturating_add(1 + more.min(self.burst - 1)).min(UNBOUNDED)
    }

    /// A whole number of nanoseconds that is also a whole number of periods.
    fn repeat(&self) -> i128 {
        i128::from(self.period) * i128::from(self.fraction.1) + i128::from(self.fraction.0)
    }

    /// The most arrivals in a nanosecond, in the long run.
    pub(super) fn rate(&self) -> f64 {
        self.burst as f64 * self.fraction.1 as f64 / self.repeat() as f64
    }
}

/// The time after which all the patterns repeat, or [`UNBOUNDED`] if that is less.
pub(super) fn hyperperiod<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) -> Time {
    let unbounded = i128::from(UNBOUNDED);
    let lcm = |multiple: i128, pattern: &Pattern| {
        num_integer::lcm(multiple, pattern.repeat().clamp(1, unbounded)).min(unbounded)
    };
    patterns.into_iter().fold(1, lcm) as Time
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_spans_cover_the_listed_arrivals() {
        for (period, fraction, burst, burst_gap) in
            [(10, (0, 1), 1, 0), (10, (0, 1), 3, 0), (10, (0, 1), 3, 4), (16, (2, 3), 2, 3)]
        {
            let pattern = Pattern { period, fraction, burst, burst_gap };
            let times: Vec<Time> =
                (0..60).map(|n| pattern.periods(n / burst) + n % burst * burst_gap).collect();
            for steps in 0..20 {
                let spans = times.windows(steps + 1).map(|run| run[steps] - run[0]);
                assert_eq!(spans.clone().min(), Some(pattern.least_span(steps as i64)));
                assert!(spans.max() <= Some(pattern.greatest_span(steps as i64)));
            }
            for length in 0..50 {
                let within =
                    |from| times.iter().filter(|&&t| t >= from && t <= from + length).count();
                let most = times.iter().map(|&from| within(from) as i64).max();
                assert_eq!(most, Some(pattern.most_in(length)), "{pattern:?} in {length}");
            }
        }
    }
}
