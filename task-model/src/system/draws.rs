//! Costs and arrivals drawn from a system's distributions.

use super::machine::Choices;
use super::model::Distribution;
use super::plan::Plan;
use crate::Time;

/// The generator for one decision. It depends on nothing else that was drawn, so a question can be
/// asked twice, and two designs meet the same arrivals under one seed.
#[inline]
pub(super) fn generator(seed: u64, row: usize, subject: u64, number: u64) -> fastrand::Rng {
    let mut stream = fastrand::Rng::with_seed(seed ^ (subject << 56) ^ ((row as u64) << 40));
    let key = stream.u64(..) ^ number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    fastrand::Rng::with_seed(key).fork()
}

pub(super) struct Draws<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) seed: u64,
}

impl Draws<'_> {
    fn sample(&self, times: &[Time], row: usize, subject: u64, number: u64) -> Option<Time> {
        generator(self.seed, row, subject, number).choice(times).copied()
    }
}

impl Choices for Draws<'_> {
    #[inline]
    fn slack(&self, row: usize, round: i64) -> Time {
        let Some(arrivals) = &self.plan.rows[row].row.arrivals else { return 0 };
        let least = arrivals.pattern.period;
        match &arrivals.distribution {
            Distribution::Fixed | Distribution::Uniform => 0,
            Distribution::Poisson { mean } => {
                let chance = 1.0 - generator(self.seed, row, 0, round as u64).f64();
                (-chance.ln() * (mean - least) as f64).round() as Time
            }
            Distribution::Samples(samples) => {
                self.sample(samples, row, 0, round as u64).map_or(0, |gap| gap - least)
            }
        }
    }

    #[inline]
    fn delay(&self, row: usize, job: u64, _arrival: Time) -> Time {
        match &self.plan.rows[row].row.arrivals {
            Some(arrivals) if matches!(arrivals.distribution, Distribution::Uniform) => {
                generator(self.seed, row, 1, job).i64(0..=arrivals.jitter)
            }
            _ => 0,
        }
    }

    /// A job's pieces share its saving in proportion to their lengths.
    #[inline]
    fn saving(&self, index: usize, job: u64, piece: usize) -> Time {
        let planned = &self.plan.rows[index];
        let row = planned.row;
        let cost = match &row.costs {
            Distribution::Fixed | Distribution::Poisson { .. } => return 0,
            Distribution::Uniform => {
                generator(self.seed, index, 2, job).i64(row.min_cost..=row.cost)
            }
            Distribution::Samples(samples) => {
                self.sample(samples, index, 2, job).unwrap_or(row.cost)
            }
        };
        if planned.pieces.len() == 1 {
            return row.cost - cost;
        }
        let share = |pieces: usize| {
            let work: Time = planned.pieces[..pieces].iter().map(|piece| piece.length).sum();
            i128::from(row.cost - cost) * i128::from(work) / i128::from(planned.cost.max(1))
        };
        (share(piece + 1) - share(piece)) as Time
    }
}
