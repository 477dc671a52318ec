//! How often something happens, from its counts in several independent runs.

use crate::Time;

const NANOSECONDS_IN_AN_HOUR: f64 = 3.6e12;

/// Events in an hour, with a 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rate {
    pub(super) mean: f64,
    pub(super) low: f64,
    pub(super) high: f64,
}

pub(super) fn per_hour(count: u64, duration: Time) -> f64 {
    count as f64 * NANOSECONDS_IN_AN_HOUR / duration as f64
}

impl Rate {
    /// Losses come in clusters, so the interval is Student's over the runs and not Poisson's over
    /// the losses. That is too narrow when clusters are rare, so the upper end is at least
    /// Poisson's with each run that saw any loss as one event.
    pub(super) fn of(counts: &[u64], duration: Time) -> Self {
        let runs = counts.len() as f64;
        let rates = || counts.iter().map(|&count| per_hour(count, duration));
        let mean = rates().sum::<f64>() / runs;
        let struck = counts.iter().filter(|&&count| count > 0).count() as f64;
        if struck == 0.0 {
            // At a higher rate than this, no event at all has a chance below 5%.
            return Self { mean, low: 0.0, high: 20f64.ln() * per_hour(1, duration) / runs };
        }
        let variance =
            rates().map(|rate| (rate - mean).powi(2)).sum::<f64>() / (runs - 1.0).max(1.0);
        let margin = student(counts.len().saturating_sub(1)) * (variance / runs).sqrt();
        let rare = if struck < runs { mean * poisson_upper(struck) / struck } else { 0.0 };
        Self { mean, low: (mean - margin).max(0.0), high: (mean + margin).max(rare) }
    }
}

/// The 97.5% point of the normal distribution.
const NORMAL: f64 = 1.959_964;

/// The 97.5% point of Student's t: listed for few degrees of freedom, and beyond those from the
/// first terms of its series.
fn student(freedom: usize) -> f64 {
    let series =
        || 1.0 + (NORMAL.powi(2) + 1.0) / (4.0 * freedom as f64) + 1.6 / (freedom as f64).powi(2);
    let listed = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365];
    listed.get(freedom.saturating_sub(1)).copied().unwrap_or_else(|| NORMAL * series())
}

/// The 97.5% upper limit on the mean of a Poisson count, by Byar's approximation.
fn poisson_upper(count: f64) -> f64 {
    let next = count + 1.0;
    next * (1.0 - 1.0 / (9.0 * next) + NORMAL / (3.0 * next.sqrt())).powi(3)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Time = 3_600_000_000_000;

    #[test]
    fn the_points_agree_with_the_tables() {
        for (freedom, point) in [(7, 2.365), (8, 2.306), (15, 2.131), (120, 1.980)] {
            assert!((student(freedom) - point).abs() < 0.003, "{freedom}");
        }
        for (count, limit) in [(1.0, 5.572), (5.0, 11.668)] {
            assert!((poisson_upper(count) - limit).abs() < 0.02, "{count}");
        }
    }

    #[test]
    fn none_seen_in_ten_hours_bounds_the_rate_by_three_in_ten() {
        let rate = Rate::of(&[0; 10], HOUR);
        assert_eq!((rate.mean, (rate.high * 100.0).round()), (0.0, 30.0));
    }

    #[test]
    fn the_interval_holds_the_true_rate_of_clustered_losses_19_times_in_20() {
        let mut random = fastrand::Rng::with_seed(1);
        for chance in [0.003, 0.01, 0.3] {
            let mut run = || (0..100).filter(|_| random.f64() < chance).count() as u64 * 7;
            let rates = (0..1000).map(|_| Rate::of(&[(); 8].map(|()| run()), HOUR));
            // With none seen, the bound is on clusters and not on losses.
            let truth = |rate: &Rate| chance * if rate.mean == 0.0 { 100.0 } else { 700.0 };
            let hits = rates.filter(|rate| (rate.low..=rate.high).contains(&truth(rate))).count();
            assert!(hits >= 930, "{hits} at {chance}");
        }
    }
}
