//! What the measures share: the interleaving of repeats, the checking of items and the report.

use std::collections::HashSet;

use evidence::{Check, Finding, FindingKind, Report, Row, Table};

use crate::ranking::{Rank, Standing};
use crate::receipts::Account;
use crate::{Breakdown, Contestant, Plan, Shape};

pub(crate) struct Session<'a> {
    pub(crate) plan: &'a Plan,
    contestants: &'a [Contestant],
    pub(crate) step: &'a mut dyn FnMut(&str),
    /// The queues that have failed, and take no further part.
    out: HashSet<&'a str>,
    winners: Table,
    pub(crate) checks: Vec<Check>,
    pub(crate) rows: Vec<Row>,
}

/// One queue's repeats of one measurement.
pub(crate) struct Repeats<'a, R> {
    pub(crate) contestant: &'a Contestant,
    pub(crate) results: Vec<R>,
    /// Whether all went well, so that it can be ranked.
    pub(crate) is_sound: bool,
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        contestants: &'a [Contestant],
        step: &'a mut dyn FnMut(&str),
    ) -> Self {
        let winners = Table::new("The fastest queue", &["measure", "fastest", "tied with", "next"]);
        let (out, checks, rows) = Default::default();
        Self { plan, contestants, step, out, winners, checks, rows }
    }

    /// The queues that can run this.
    pub(crate) fn entrants(&self, shape: Shape, capacity: usize) -> Vec<&'a Contestant> {
        let can_run =
            |queue: &&Contestant| queue.supports(shape, capacity) && !self.out.contains(queue.name);
        self.contestants.iter().filter(can_run).collect()
    }

    /// Runs `repeat` for each entrant in turn, round after round, so that a change in the machine's
    /// state falls on all alike. Each round starts with another entrant.
    pub(crate) fn interleave<R>(
        &mut self,
        check: &mut Check,
        what: &str,
        entrants: Vec<&'a Contestant>,
        repeat: impl Fn(&Contestant) -> Result<(R, Account), Breakdown>,
    ) -> Vec<Repeats<'a, R>> {
        let start = |contestant| Repeats { contestant, results: Vec::new(), is_sound: true };
        let mut all: Vec<Repeats<R>> = entrants.into_iter().map(start).collect();
        for round in 0..self.plan.repeats {
            (self.step)(what);
            for turn in 0..all.len() {
                let index = (turn + round) % all.len();
                let Repeats { contestant, results, is_sound: is_sound @ true } = &mut all[index]
                else {
                    continue;
                };
                let account = repeat(contestant).map(|(result, account)| {
                    results.push(result);
                    account
                });
                *is_sound = self.judge(check, what, contestant, account);
            }
        }
        all
    }

    /// Adds one run's items to the check's counts, and says whether the queue did no harm.
    pub(crate) fn judge(
        &mut self,
        check: &mut Check,
        what: &str,
        contestant: &'a Contestant,
        account: Result<Account, Breakdown>,
    ) -> bool {
        let faults: Vec<Finding> = match account {
            Ok(account) => {
                for (name, count) in account.counts() {
                    check.count(&name, count);
                }
                let harms = account.harms().into_iter().filter(|(_, count)| *count > 0);
                harms
                    .map(|(harm, count)| Finding::new(harm.clone(), format!("{count} {harm}")))
                    .collect()
            }
            Err(Breakdown::Panic) => vec![Finding::new(FindingKind::Panic, "a call panicked")],
            Err(Breakdown::Hang) => {
                vec![Finding::new(FindingKind::Hang, "a thread never stopped waiting")]
            }
        };
        for fault in &faults {
            let name = contestant.name;
            let message = format!("{name}: {} ({what}); it is not measured further", fault.message);
            check.fail(Finding::new(fault.kind.clone(), message));
            self.out.insert(name);
        }
        faults.is_empty()
    }

    /// Enters a ranking in the table that the report opens with.
    pub(crate) fn crown(&mut self, what: String, ranks: &[Rank]) {
        let [best, others @ ..] = ranks else { return };
        let with = |standing| others.iter().filter(move |rank| rank.standing == standing);
        let tied: Vec<&str> = with(Standing::Tie).map(|rank| rank.name).collect();
        let next = with(Standing::Slower).next().map_or("", |rank| rank.name);
        self.winners.rows.push(vec![what, best.name.to_owned(), tied.join(", "), next.to_owned()]);
    }

    /// Adds a check, which is inconclusive if it had no queue to measure.
    pub(crate) fn add(&mut self, mut check: Check) {
        if check.counts.is_empty() && check.findings.is_empty() {
            check.inconclusive("none of the queues could be measured in this way");
        }
        self.checks.push(check);
    }

    pub(crate) fn finish(mut self) -> Report {
        if !self.winners.rows.is_empty() {
            let Plan { repeats, repeat_time, .. } = self.plan;
            let method = format!(
                "Medians of {repeats} interleaved repeats of {repeat_time:?}; a spread is the middle \
                 half of them, and a difference within the noise is a tie"
            );
            let mut check = Check::new(method).named("compare/fastest");
            if cfg!(debug_assertions) {
                check.note(
                    "this is a debug build; only a release build ranks the queues as they ship",
                );
            }
            check.exhibit(self.winners);
            self.checks.insert(0, check);
        }
        Report { rows: self.rows, ..Report::new("compare", self.checks) }
    }
}

/// The figure of each repeat, for the queues that can be ranked.
pub(crate) fn figures<'a, R>(
    all: &[Repeats<'a, R>],
    figure: impl Fn(&R) -> f64,
) -> Vec<(&'a str, Vec<f64>)> {
    let sound = all.iter().filter(|repeats| repeats.is_sound);
    sound.map(|one| (one.contestant.name, one.results.iter().map(&figure).collect())).collect()
}
