//! What the measures share: the checking of items and the report.

use std::collections::HashSet;
use std::time::Duration;

use evidence::{Check, Finding, FindingKind, Report, Row, Table, measured};

use crate::ranking::{Rank, Standing};
use crate::receipts::Account;
use crate::{Breakdown, Contestant, Plan, Shape};

pub(crate) struct Session<'a> {
    pub(crate) plan: &'a Plan,
    contestants: &'a [Contestant],
    pub(crate) step: &'a mut dyn FnMut(&str),
    /// The queues that have failed, and take no further part.
    out: HashSet<&'a str>,
    /// What is left of the time for repeats that have to be made again.
    pub(crate) spare_time: Duration,
    winners: Table,
    pub(crate) checks: Vec<Check>,
    pub(crate) rows: Vec<Row>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        contestants: &'a [Contestant],
        step: &'a mut dyn FnMut(&str),
    ) -> Self {
        let winners =
            Table::new("The fastest queue", &["measure", "fastest", "tied for it", "next"]);
        let (out, checks, rows) = Default::default();
        Self { plan, contestants, step, out, spare_time: plan.spare_time(), winners, checks, rows }
    }

    /// The queues that can run this.
    pub(crate) fn entrants(&self, shape: Shape, capacity: usize) -> Vec<&'a Contestant> {
        let can_run =
            |queue: &&Contestant| queue.supports(shape, capacity) && !self.out.contains(queue.name);
        self.contestants.iter().filter(can_run).collect()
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
        let Some(best) = ranks.first() else { return };
        let with = |standing| ranks.iter().filter(move |rank| rank.standing == standing);
        let names = |standing| with(standing).map(|rank| rank.name).collect::<Vec<_>>().join(", ");
        let next = with(Standing::Slower)
            .next()
            .map(|rank| format!("{}, {}", rank.name, rank.remark(best)));
        let row = [what, names(Standing::Fastest), names(Standing::Tie), next.unwrap_or_default()];
        self.winners.rows.push(row.into());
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
            let repeat_time = measured(*repeat_time);
            let method = format!(
                "Medians of {repeats} interleaved repeats of {repeat_time}; a spread is the middle \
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
