//! The misses and losses of one run, in words.

use evidence::{Finding, FindingKind, Table, grouped, plural};

use super::show;
use crate::story::list;
use crate::system::model::Cause;
use crate::system::recent::Holder;
use crate::system::tally::Tally;

/// The most findings of one check; its tables have the rest.
pub(super) const MOST_FINDINGS: usize = 5;

impl Tally<'_> {
    /// The row that missed, or the queue that lost.
    pub(super) fn place(&self, (cause, at): (Cause, usize)) -> &str {
        let system = self.plan.system;
        if cause == Cause::Missed { &system.rows[at].name } else { &system.queues[at].name }
    }

    fn holder_name(&self, holder: Holder) -> &str {
        match holder {
            Holder::Row(row) => &self.plan.rows[row].row.name,
            Holder::NoTask => "no task",
            Holder::Forgotten => "work too long before to name",
        }
    }

    /// Who held the processor at the losses of one place and cause, the most often first.
    pub(super) fn holders(&self, key: (Cause, usize)) -> Vec<(&str, u64)> {
        let by_holder = self.losses.get(&key).into_iter().flat_map(|losses| &losses.by_holder);
        let mut holders: Vec<_> =
            by_holder.map(|(&holder, &count)| (self.holder_name(holder), count)).collect();
        holders.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        holders
    }

    fn holders_in_words(&self, key: (Cause, usize)) -> String {
        list(
            self.holders(key)
                .into_iter()
                .map(|(name, count)| format!("{name} ({})", grouped(count))),
        )
    }

    /// What one cause did in one place, with the turns that led to the first time. `opening`
    /// introduces the run.
    pub(super) fn finding(&self, key: (Cause, usize), opening: &str) -> Option<Finding> {
        let (losses, place) = (self.losses.get(&key)?, self.place(key));
        let count: u64 = losses.by_holder.values().sum();
        let (kind, what) = match key {
            (Cause::Missed, row) => {
                let row = &self.rows[row];
                let skipped = if row.skipped > 0 {
                    format!(", {} of them by being skipped", grouped(row.skipped))
                } else {
                    String::new()
                };
                let streak = if count > 1 {
                    format!(", up to {} in a row", grouped(row.most_in_a_row))
                } else {
                    String::new()
                };
                (
                    FindingKind::DeadlineMiss,
                    format!("{place} misses {}{skipped}{streak}", plural(count, "deadline")),
                )
            }
            (cause, queue) => {
                let offered = plural(self.queues[queue].offered, "message");
                (
                    FindingKind::MessageLoss,
                    format!("{place} loses {} of {offered} as {}", grouped(count), cause.name()),
                )
            }
        };
        let held = match losses.first_holder {
            (Holder::Row(row), since) => {
                format!(
                    ", when {} has had the processor since {}",
                    self.plan.rows[row].row.name,
                    show(since)
                )
            }
            (Holder::NoTask, _) => ", when no task has the processor".to_owned(),
            (Holder::Forgotten, _) => String::new(),
        };
        let mut message = match count {
            1 => format!("{opening}, {what}. That is at {}{held}.", show(losses.first)),
            _ => format!("{opening}, {what}. The first is at {}{held}.", show(losses.first)),
        };
        if losses.by_holder.len() > 1 {
            message += &format!(" Over all of them it is held by {}.", self.holders_in_words(key));
        }
        Some(Finding::new(kind, message).with_timeline(losses.timeline.clone()))
    }

    /// A row for each place and cause, in the order in which they first struck.
    pub(super) fn loss_table(&self) -> Table {
        let columns = ["where", "cause", "count", "first at", "the processor was held by"];
        let mut table = Table::new("What was lost or missed", &columns);
        for key in self.loss_keys() {
            let losses = &self.losses[&key];
            let count: u64 = losses.by_holder.values().sum();
            let (place, cause) = (self.place(key).to_owned(), key.0.name().to_owned());
            table.rows.push(vec![
                place,
                cause,
                grouped(count),
                show(losses.first),
                self.holders_in_words(key),
            ]);
        }
        table
    }

    /// The places and causes, in the order in which they first struck.
    pub(super) fn loss_keys(&self) -> Vec<(Cause, usize)> {
        let mut keys: Vec<_> = self.losses.keys().copied().collect();
        keys.sort_by_key(|key| self.losses[key].first);
        keys
    }

    /// The causes whose count in this run is over what the limits allow.
    pub(super) fn causes_over_limit(&self) -> impl Iterator<Item = Cause> {
        Cause::ALL
            .into_iter()
            .filter(|&cause| self.total(cause) > self.plan.system.allowed.count(cause))
    }

    /// The limits other than counts that this run passes.
    pub(super) fn limits_passed(&self) -> Vec<String> {
        let (plan, mut passed) = (self.plan, Vec::new());
        let allowed = &plan.system.allowed;
        for (row, tally) in plan.system.rows.iter().zip(&self.rows) {
            if let Some(limit) = allowed.most_in_a_row.filter(|&limit| tally.most_in_a_row > limit)
            {
                passed.push(format!(
                    "{} misses {} deadlines in a row, over the limit of {limit}",
                    row.name, tally.most_in_a_row
                ));
            }
        }
        let too_old = |age: Option<i64>| {
            age.zip(allowed.age)
                .filter(|(age, limit)| age > limit)
                .map(|(age, limit)| (show(age), show(limit)))
        };
        for (queue, tally) in plan.system.queues.iter().zip(&self.queues) {
            if let Some(limit) = allowed.peak_depth.filter(|&limit| tally.peak_depth as u64 > limit)
            {
                passed.push(format!(
                    "{} holds {} messages, over the limit of {limit}",
                    queue.name, tally.peak_depth
                ));
            }
            if let Some((age, limit)) = too_old(tally.oldest_at_end) {
                passed.push(format!(
                    "a message that is still in {} is {age} old, over the limit of {limit}",
                    queue.name
                ));
            }
        }
        for (&chain, ages) in plan.chains.iter().zip(&self.ages) {
            if let Some((age, limit)) = too_old(ages.max()) {
                passed.push(format!(
                    "a message from {} takes {age}, over the limit of {limit}",
                    plan.chain_name(chain)
                ));
            }
        }
        passed
    }

    /// The findings of a run that is judged by the system's limits.
    pub(super) fn findings(&self, opening: &str) -> Vec<Finding> {
        let over: Vec<Cause> = self.causes_over_limit().collect();
        let keys = self.loss_keys().into_iter().filter(|key| over.contains(&key.0));
        let allowances = over.iter().filter_map(|&cause| {
            let limit = Some(self.plan.system.allowed.count(cause)).filter(|&limit| limit > 0)?;
            let (count, limit) = (grouped(self.total(cause)), grouped(limit));
            Some(format!("{} is {count}, over the limit of {limit}", cause.name()))
        });
        let limits = allowances.chain(self.limits_passed()).take(MOST_FINDINGS);
        let limits =
            limits.map(|passed| Finding::new(FindingKind::Limit, format!("{opening}, {passed}.")));
        limits
            .chain(keys.filter_map(|key| self.finding(key, opening)).take(MOST_FINDINGS))
            .collect()
    }
}
