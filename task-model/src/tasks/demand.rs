//! How much work falls into a window of time.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::model::Periodic;
use crate::budget::{Budget, Exhausted};
use crate::{Time, Timing};

/// No window is followed past this, 18 years, which keeps every sum far from overflow.
pub(super) const HORIZON: Time = 1 << 59;

/// Work that can get in ahead of the job under analysis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rival<'a> {
    pub(super) timing: &'a Timing,
    /// How long before the window opens a job may have arrived; negative if the first comes later.
    pub(super) lead: Time,
    pub(super) cost: Time,
    /// The most of its work that can go first, however long the window.
    pub(super) cap: Time,
    /// How far the job under analysis has come when it last lets this rival in.
    pub(super) entry: Time,
}

impl<'a> Rival<'a> {
    pub(super) fn new(timing: &'a Timing, entry: Time) -> Self {
        Self { timing, lead: timing.jitter, cost: timing.cost, cap: HORIZON, entry }
    }

    /// `rival` as seen by a job of `victim`.
    pub(super) fn of(victim: &Periodic, rival: &'a Periodic) -> Self {
        Self::new(&rival.timing, victim.last_entry(rival.level))
    }

    /// The work released up to and including `instant`.
    fn work(&self, instant: Time) -> Time {
        self.timing.arrivals_within(instant + self.lead + 1).saturating_mul(self.cost).min(self.cap)
    }
}

/// The first instant from `from` at which `own` work and all that `rivals` have released is done,
/// or some instant at or past `enough` if that comes first.
pub(super) fn drain(
    own: Time,
    rivals: &[Rival<'_>],
    from: Time,
    enough: Time,
    budget: &mut Budget,
) -> Result<Time, Exhausted> {
    let mut instant = from.max(own);
    while instant < enough {
        budget.spend(1 + rivals.len())?;
        let work = rivals.iter().fold(own, |sum, rival| sum.saturating_add(rival.work(instant)));
        if work <= instant {
            break;
        }
        if work >= HORIZON {
            return Err(Exhausted);
        }
        instant = work;
    }
    Ok(instant)
}

/// When a job of `cost` finishes at the latest, behind `ahead` and `rivals`, which are sorted by
/// entry. Each rival counts up to the instant at which the job passes that rival's entry.
pub(super) fn finish(
    ahead: Time,
    cost: Time,
    mut rivals: &[Rival<'_>],
    budget: &mut Budget,
) -> Result<Time, Exhausted> {
    let (mut settled, mut instant, mut done) = (ahead, ahead, 0);
    while let Some(&Rival { entry, .. }) = rivals.first() {
        instant = drain(settled + entry, rivals, instant + entry - done, HORIZON, budget)?;
        let (shut_out, rest) = rivals.split_at(rivals.partition_point(|r| r.entry == entry));
        settled += shut_out.iter().map(|rival| rival.work(instant)).sum::<Time>();
        (rivals, done) = (rest, entry);
    }
    Ok(instant + cost - done)
}

/// The share of the processor that the tasks need, roughly.
pub(super) fn load<'a>(timings: impl Iterator<Item = &'a Timing>) -> f64 {
    timings.map(Timing::load).sum()
}

/// How that share compares with the whole processor, exactly.
pub(super) fn compare_load<'a>(timings: impl Iterator<Item = &'a Timing> + Clone) -> Ordering {
    let rough = load(timings.clone());
    if (rough - 1.0).abs() > 1e-12 {
        return rough.total_cmp(&1.0);
    }
    let add = |(work, span): (BigInt, BigInt), timing: &Timing| {
        let (cycle, jobs) = timing.cycle();
        (work * cycle + &span * timing.cost * jobs, span * cycle)
    };
    let (work, span) = timings.fold((0.into(), 1.into()), add);
    work.cmp(&span)
}

/// The shortest whole time after which the arrivals repeat, or [`HORIZON`] if that is less.
pub(super) fn hyperperiod<'a>(mut timings: impl Iterator<Item = &'a Timing>) -> Time {
    let lcm = |multiple: Time, timing: &Timing| {
        let cycle = Time::try_from(timing.cycle().0).ok()?;
        let factor = cycle / num_integer::gcd(multiple, cycle);
        multiple.checked_mul(factor).filter(|&lcm| lcm < HORIZON)
    };
    timings.try_fold(1, lcm).unwrap_or(HORIZON)
}
