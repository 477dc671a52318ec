//! When a task's jobs come and how long they take.

use num_integer::Integer;

/// An instant or a length of time: nanoseconds in a task table, the file's own unit in a job set.
pub type Time = i64;

/// A part of one nanosecond, in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    numerator: u32,
    denominator: u32,
}

impl Fraction {
    /// Nothing.
    pub const ZERO: Self = Self { numerator: 0, denominator: 1 };

    /// What is left of `dividend / divisor` beside its whole part. It is zero where the
    /// denominator would pass 32 bits, which rounds a period down.
    pub fn left_of(dividend: i128, divisor: i128) -> Self {
        let common = dividend.gcd(&divisor);
        match ((dividend % divisor / common).try_into(), (divisor / common).try_into()) {
            (Ok(numerator), Ok(denominator)) => Self { numerator, denominator },
            _ => Self::ZERO,
        }
    }
}

/// When a task's jobs come and how long they take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The time between arrivals, rounded down.
    pub period: Time,
    /// What that rounding left out: two thirds at 60 Hz. [`Timing::after`] includes it, so that
    /// rates which divide each other do not drift apart.
    pub period_fraction: Fraction,
    /// The longest that a job runs.
    pub cost: Time,
    /// The shortest that a job runs.
    pub min_cost: Time,
    /// The longest that a job masks interrupts, anywhere within its cost. It is zero for a task
    /// whose steps state times: those place their sections themselves.
    pub critical: Time,
    /// How long after its arrival a job must be finished.
    pub deadline: Time,
    /// How long after its arrival a job may be released to the scheduler.
    pub jitter: Time,
    /// The first arrival, if it is known.
    pub offset: Option<Time>,
}

impl Timing {
    /// Any phasing, no jitter, any cost up to `cost`, and the period as the deadline.
    pub fn new(period: Time, cost: Time) -> Self {
        Self {
            period,
            period_fraction: Fraction::ZERO,
            cost,
            min_cost: 0,
            critical: 0,
            deadline: period,
            jitter: 0,
            offset: None,
        }
    }

    /// How long after the first arrival the one `periods` later comes.
    #[inline]
    pub fn after(&self, periods: i64) -> Time {
        if self.period_fraction.numerator == 0 {
            return periods.saturating_mul(self.period);
        }
        let (span, jobs) = self.cycle();
        (i128::from(periods) * span).div_euclid(jobs).try_into().unwrap_or(Time::MAX)
    }

    /// How many arrivals come less than `span` after the first, the first included. No other
    /// `span` instants in a row hold more.
    #[inline]
    pub fn arrivals_within(&self, span: Time) -> i64 {
        if span <= 0 {
            return 0;
        }
        if self.period_fraction.numerator == 0 {
            return (span - 1) / self.period + 1;
        }
        let (cycle, jobs) = self.cycle();
        ((i128::from(span) * jobs - 1) / cycle + 1) as i64
    }

    /// The shortest whole time that is a whole number of periods, and that number.
    pub(crate) fn cycle(&self) -> (i128, i128) {
        let Fraction { numerator, denominator } = self.period_fraction;
        let jobs = i128::from(denominator);
        (i128::from(self.period) * jobs + i128::from(numerator), jobs)
    }

    /// The share of the processor that the task needs, roughly.
    pub(crate) fn load(&self) -> f64 {
        let (span, jobs) = self.cycle();
        self.cost as f64 * jobs as f64 / span as f64
    }
}
