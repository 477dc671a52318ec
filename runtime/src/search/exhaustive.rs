//! The exhaustive part of a search, in rounds of jobs.

use evidence::{FindingKind, Shard};
use explorer::Script;

use super::budget::MILLISECOND;
use super::{Coverage, LONGEST_SLICE, Mode, Progress, Searching, WIDTH, leaks};
use crate::Tally;
use crate::execution::Exact;
use crate::job::{Plan, Stop};

/// The most parts that one job is given.
const MOST_PARTS: usize = 48;

/// How many paths an estimate follows.
const PROBES: u64 = 48;

/// A search is not tried if its estimate is this many times its budget.
const HOPELESS: f64 = 8.0;

/// A search is shared out once it has this many parts for each shard.
const PARTS_PER_SHARD: usize = 256;

/// Why an exhaustive search did not cover everything.
enum Shortfall {
    /// It would take too long, with about this many executions if that is known.
    TooLarge(Option<f64>),
    Stopped(Stop),
}

/// One attempt, with one set of counts and loops that are followed exactly.
struct Attempt {
    exact: Exact,
    shard: Option<Shard>,
    /// Whether it has left the other shards' parts.
    has_split: bool,
    /// The work that it and the attempts after it may do.
    work: u64,
    tally: Tally,
}

impl Searching<'_> {
    /// The result of the exhaustive search, unless it has none and sampling is to go on.
    pub(super) fn prove(&mut self) -> Option<(Coverage, Tally)> {
        let must_finish = self.search.mode == Mode::Exhaustive;
        let work =
            if must_finish { u64::MAX } else { self.search.budget.exhaustive_ms * MILLISECOND };
        let shard = self.search.shard;
        let mut attempt =
            Attempt { exact: Exact::new(), shard, has_split: false, work, tally: Tally::default() };
        let shortfall = loop {
            match self.attempt(&mut attempt) {
                Err(Shortfall::Stopped(Stop::NeedsExact(address)))
                    if attempt.exact.insert(address) =>
                {
                    // Other shards may not have met it, and their parts would then not fit ours.
                    attempt.shard.take_if(|_| attempt.has_split);
                    attempt.work =
                        attempt.work.saturating_sub(std::mem::take(&mut attempt.tally).work);
                }
                result => break result.err(),
            }
        };
        let mut tally = attempt.tally;
        let reason = match shortfall {
            None if tally.was_cut => "its threads go on after it has returned".to_owned(),
            None if tally.has_unjudged_orders => "its calls can lie in time in too many ways".to_owned(),
            None if tally.has_observed_idle_turn => {
                "a thread saw what another changed and put back while it waited, and such turns are left out".to_owned()
            }
            None => {
                let count = tally.executions;
                return Some((attempt.shard.map_or(Coverage::Proved(count), |it| Coverage::Share(it, count)), tally));
            }
            Some(Shortfall::TooLarge(Some(size))) => format!("it has an estimated {} executions", roughly(size)),
            Some(Shortfall::TooLarge(None)) => "it has too many executions for the budget".to_owned(),
            Some(Shortfall::Stopped(Stop::Fault { kind, has_long_delay: true, .. })) if !must_finish && is_about_time(&kind) => {
                format!("it relies on timing: a {kind} can follow if a thread is held up for longer than a sleep or a timeout")
            }
            Some(Shortfall::Stopped(stop @ (Stop::Fault { .. } | Stop::Doubt(_)))) => {
                tally.stop = Some(stop);
                tally.executions += if must_finish { 0 } else { self.sampled.executions };
                return Some((Coverage::Sampled { executions: tally.executions, bound: None }, tally));
            }
            Some(Shortfall::Stopped(Stop::TooLong)) => {
                "some execution is very long, as when a loop changes something in each turn while it waits".to_owned()
            }
            Some(Shortfall::Stopped(stop)) => self.doubt(stop, 1),
        };
        if must_finish {
            tally.stop = Some(Stop::Doubt(format!("not proved: {reason}")));
            return Some((Coverage::Sampled { executions: tally.executions, bound: None }, tally));
        }
        self.notes.push(format!("not proved: {reason}"));
        self.sampled.absorb(Tally { work: 0, longest_work: 0, rest: Vec::new(), ..tally });
        None
    }

    fn attempt(&mut self, attempt: &mut Attempt) -> Result<(), Shortfall> {
        if attempt.work / 64 < self.sampled.longest_work && self.sampled.most_threads > 1 {
            return Err(Shortfall::TooLarge(None));
        }
        let mut parts = vec![Script::default()];
        let mut slice = (attempt.work / 16).clamp(1, 2 * MILLISECOND);
        if attempt.shard.is_none() {
            self.round(attempt, &mut parts, 1, slice)?;
            if parts.is_empty() {
                return Ok(());
            }
        }
        let (size, work) = self.estimate(attempt)?;
        if work > HOPELESS * attempt.work as f64 && self.search.mode != Mode::Exhaustive {
            return Err(Shortfall::TooLarge(Some(size)));
        }
        if let Some(shard) = attempt.shard {
            self.split(attempt, &mut parts, shard)?;
        }
        // Only a search with no budget may use more cores than every machine has.
        let width =
            if attempt.work > u64::MAX / 2 { 4 * self.runner.cores() as u64 } else { 0 }.max(WIDTH);
        while !parts.is_empty() && leaks::uneven(&attempt.tally.leak_sets).is_none() {
            let Some(left @ 1..) = attempt.work.checked_sub(attempt.tally.work) else {
                return Err(Shortfall::TooLarge(
                    Some(size).filter(|&size| size > 2.0 * attempt.tally.executions as f64),
                ));
            };
            slice = (2 * slice).min(LONGEST_SLICE);
            self.round(attempt, &mut parts, width as usize, slice.min(left.div_ceil(width)))?;
            self.runner
                .report(Progress { executions: attempt.tally.executions, estimate: Some(size) });
        }
        Ok(())
    }

    /// Deals the latest parts out to at most `width` jobs, and puts back what those leave.
    fn round(
        &mut self,
        attempt: &mut Attempt,
        parts: &mut Vec<Script>,
        width: usize,
        work: u64,
    ) -> Result<(), Shortfall> {
        let dealt = parts.split_off(parts.len().saturating_sub(width * MOST_PARTS));
        let mut hands = vec![Vec::new(); width.min(dealt.len())];
        for (hand, part) in (0..hands.len()).cycle().zip(dealt) {
            hands[hand].push(part);
        }
        let job = |parts| self.job(Plan::Exhaustive { parts, exact: attempt.exact.clone() }, work);
        let jobs = hands.into_iter().map(job).collect();
        self.runner.run(jobs).into_iter().for_each(|tally| attempt.tally.absorb(tally));
        parts.append(&mut attempt.tally.rest);
        attempt.tally.stop.take().map_or(Ok(()), |stop| Err(Shortfall::Stopped(stop)))
    }

    /// The executions and the work of the whole search, roughly.
    fn estimate(&mut self, attempt: &mut Attempt) -> Result<(f64, f64), Shortfall> {
        let plan =
            Plan::Estimate { seed: self.search.seed, probes: PROBES, exact: attempt.exact.clone() };
        let tally = self.run_one(self.job(plan, (attempt.work / 16).clamp(1, LONGEST_SLICE)));
        attempt.tally.work += tally.work;
        tally.stop.map_or(Ok(tally.estimate), |stop| Err(Shortfall::Stopped(stop)))
    }

    /// Unfolds the search one execution at a time, the same on every shard, and keeps this one's parts.
    fn split(
        &mut self,
        attempt: &mut Attempt,
        parts: &mut Vec<Script>,
        shard: Shard,
    ) -> Result<(), Shortfall> {
        while !parts.is_empty() && parts.len() < PARTS_PER_SHARD * shard.count {
            self.round(attempt, parts, parts.len(), 1)?;
        }
        if shard.index > 1 {
            (attempt.tally.executions, attempt.tally.outputs) = Default::default();
        }
        fastrand::Rng::with_seed(0).shuffle(parts);
        let own = std::mem::take(parts)
            .into_iter()
            .enumerate()
            .filter(|(position, _)| shard.owns(*position));
        parts.extend(own.map(|(_, part)| part));
        attempt.has_split = true;
        Ok(())
    }
}

/// Whether a test that counts on its sleeps may show this kind of finding, with nothing else wrong.
fn is_about_time(kind: &FindingKind) -> bool {
    matches!(kind, FindingKind::Panic | FindingKind::Deadlock | FindingKind::Livelock)
}

/// A large number, to the one or two digits that an estimate is good for.
pub(crate) fn roughly(number: f64) -> String {
    match number.log10().floor() as i32 {
        digits @ 9.. => format!("10^{digits}"),
        digits => {
            let unit = 10f64.powi((digits - 1).max(0));
            evidence::grouped(((number / unit).round() * unit) as u64)
        }
    }
}
