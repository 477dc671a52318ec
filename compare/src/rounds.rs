//! Interleaves the repeats of one measurement, and makes again those that the machine disturbed.

use std::{fmt, time::Duration};

use evidence::Check;

use crate::load::Window;
use crate::ranking::{self, Better, Rank};
use crate::receipts::Account;
use crate::session::Session;
use crate::workers::{self, Conditions};
use crate::{Breakdown, Contestant, Shape};

/// How often in a row a repeat is made before the rounds around it count as disturbed. An idle
/// virtual machine spoils single repeats often, and one more try costs less than a round of every queue.
const TRIES: usize = 10;

/// One repeat's result, what became of its items, and how the machine treated it.
pub(crate) type Sample<R> = (R, Account, Conditions);

/// Every queue's repeats of one measurement.
pub(crate) struct Rounds<'a, R> {
    pub(crate) queues: Vec<Repeats<'a, R>>,
    /// Whether the results are those of a busy machine, and so mean nothing.
    pub(crate) is_disturbed: bool,
}

/// One queue's repeats.
pub(crate) struct Repeats<'a, R> {
    pub(crate) contestant: &'a Contestant,
    pub(crate) results: Vec<R>,
    /// Whether it did no harm to any item.
    pub(crate) is_sound: bool,
}

impl<'a, R> Rounds<'a, R> {
    /// Ranks the sound queues by a figure of each repeat, and none on a busy machine.
    pub(crate) fn rank(&self, figure: impl Fn(&R) -> f64, better: Better) -> Vec<Rank<'a>> {
        let sound = self.queues.iter().filter(|queue| queue.is_sound && !self.is_disturbed);
        let figures =
            sound.map(|queue| (queue.contestant.name, queue.results.iter().map(&figure).collect()));
        ranking::rank(&figures.collect::<Vec<_>>(), better)
    }
}

/// The title of a figure, which says if its threads had to take turns.
pub(crate) fn title(what: impl fmt::Display, shape: Shape) -> String {
    match (shape.threads(), workers::cores()) {
        (threads, 1) => format!("{what} ({threads} threads on 1 core)"),
        (threads, cores) if threads > cores => {
            format!("{what} ({threads} threads on {cores} cores)")
        }
        _ => what.to_string(),
    }
}

impl<'a> Session<'a> {
    /// Runs `repeat` for each queue in turn, round after round, so that a change in the machine's
    /// state falls on all alike. Each round starts with another queue.
    ///
    /// Rounds in which the threads lost their cores are made again while there is time to spare.
    /// After that the measurement ends, and makes `check` inconclusive.
    pub(crate) fn interleave<R>(
        &mut self,
        check: &mut Check,
        what: &str,
        (shape, capacity): (Shape, usize),
        repeat: impl Fn(&Contestant) -> Result<Sample<R>, Breakdown>,
    ) -> Rounds<'a, R> {
        let start = |contestant| Repeats { contestant, results: Vec::new(), is_sound: true };
        let mut queues: Vec<Repeats<R>> =
            self.entrants(shape, capacity).into_iter().map(start).collect();
        let (mut kept, mut is_disturbed) = (0, false);
        while kept < self.plan.repeats && !is_disturbed && queues.iter().any(|queue| queue.is_sound)
        {
            let (window, mut round, mut is_clean) = (Window::open(shape.threads()), kept, true);
            while is_clean
                && round < self.plan.repeats
                && (round == kept || !window.is_long_enough())
            {
                for turn in 0..queues.len() {
                    let index = (turn + round) % queues.len();
                    let tries = if is_clean { TRIES } else { 1 };
                    is_clean &=
                        self.take_turn(check, what, &mut queues[index], tries, shape, &repeat);
                }
                round += 1;
            }
            let (time, had_cores) = window.close();
            if is_clean && had_cores {
                (kept..round).for_each(|_| (self.step)(what));
                kept = round;
            } else if self.spend(time) {
                check.count("rounds_made_again", (round - kept) as u64);
                let sound = queues.iter_mut().filter(|queue| queue.is_sound);
                sound.for_each(|queue| queue.results.truncate(kept));
            } else {
                check.inconclusive(busy(what));
                is_disturbed = true;
            }
        }
        (kept..self.plan.repeats).for_each(|_| (self.step)(what));
        Rounds { queues, is_disturbed }
    }

    /// Adds one repeat to a sound queue. Returns false if its threads lost a core in every try.
    fn take_turn<R>(
        &mut self,
        check: &mut Check,
        what: &str,
        queue: &mut Repeats<'a, R>,
        tries: usize,
        shape: Shape,
        repeat: impl Fn(&Contestant) -> Result<Sample<R>, Breakdown>,
    ) -> bool {
        if !queue.is_sound {
            return true;
        }
        for tried in 1..=tries {
            let sample = repeat(queue.contestant);
            let account = sample.as_ref().map(|sample| sample.1).map_err(|fault| *fault);
            queue.is_sound = self.judge(check, what, queue.contestant, account);
            let Ok((result, _, conditions)) = sample else { break };
            let lost_core = queue.is_sound && conditions.lost_core(shape.mode.polls());
            if !lost_core || tried == tries || !self.spend(self.plan.repeat_time) {
                queue.results.push(result);
                return !lost_core;
            }
        }
        true
    }

    /// Takes time off what is spare, and says whether any is left.
    pub(crate) fn spend(&mut self, time: Duration) -> bool {
        self.spare_time = self.spare_time.saturating_sub(time);
        !self.spare_time.is_zero()
    }
}

/// Why a measurement is inconclusive.
pub(crate) fn busy(what: &str) -> String {
    format!("{what}: other work kept taking the cores; measure on an idle machine")
}
