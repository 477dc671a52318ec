//! Judges a run by the identities of its items, as they were seen from outside the channel.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use evidence::{Finding, FindingKind};
use queue::fan_out::{
    Broadcast, Cause, Counts, Delivery, Outcome, Policy, RecvError, SubscriberId,
};

use super::scenario::Role;

pub(super) fn expect<T: PartialEq + Debug>(
    what: &str,
    got: T,
    want: T,
) -> Result<(), Box<Finding>> {
    rule(got == want, FindingKind::Mismatch, || format!("{what}: got {got:?}, expected {want:?}"))
}

fn rule(
    holds: bool,
    kind: FindingKind,
    message: impl FnOnce() -> String,
) -> Result<(), Box<Finding>> {
    if holds { Ok(()) } else { Err(Box::new(Finding::new(kind, message()))) }
}

/// How the work on an item ends, so that both outcomes occur.
pub(super) fn outcome_of(item: u64) -> Outcome {
    if item.is_multiple_of(2) { Outcome::Succeeded } else { Outcome::Failed }
}

/// All that was seen of one subscriber.
#[derive(Clone)]
pub(super) struct Account {
    id: SubscriberId,
    pub(super) role: Role,
    /// From the broadcasts that had ended before it subscribed, to those begun once it had.
    joined: RangeInclusive<u64>,
    /// What each of its workers took.
    pub(super) received: Vec<Vec<Delivery<u64>>>,
    /// What could still be taken once every thread had ended, and why no more could.
    pub(super) left_over: Vec<Delivery<u64>>,
    pub(super) end: RecvError,
    pub(super) cancelled: Vec<u64>,
    /// Whether items were still queued after that.
    pub(super) had_stranded: bool,
    /// The channel's own figures.
    pub(super) counts: Counts,
}

impl Account {
    pub(super) fn new(id: SubscriberId, role: Role, joined: RangeInclusive<u64>) -> Self {
        let (received, left_over, cancelled) = (Vec::new(), Vec::new(), Vec::new());
        let (end, counts) = (RecvError::Empty, Counts::default());
        Self { id, role, joined, received, left_over, end, cancelled, had_stranded: false, counts }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.received.extend(other.received);
        self.cancelled.extend(other.cancelled);
        self
    }

    fn deliveries(&self) -> Vec<Delivery<u64>> {
        self.received.iter().flatten().chain(&self.left_over).copied().collect()
    }
}

pub(super) struct Ledger {
    pub(super) policy: Policy,
    /// Each item that the channel took, with what became of it.
    pub(super) broadcasts: Vec<(u64, Broadcast<u64>)>,
    pub(super) accounts: Vec<Account>,
    pub(super) unfinished_at_join: u64,
}

impl Ledger {
    pub(super) fn audit(mut self) -> Result<(), Box<Finding>> {
        self.broadcasts.sort_by_key(|(_, broadcast)| broadcast.seq);
        let seqs = Vec::from_iter(self.broadcasts.iter().map(|(_, broadcast)| broadcast.seq));
        expect("the broadcasts' numbers", &seqs, &Vec::from_iter(0..seqs.len() as u64))?;
        rule(self.unfinished_at_join == 0, FindingKind::EarlyJoin, || {
            format!("join returned with {} items unfinished", self.unfinished_at_join)
        })?;
        self.accounts.iter().try_for_each(|account| {
            let first_seq = self.audit_coverage(account)?;
            self.audit_order(account, first_seq)?;
            self.audit_policy(account)?;
            self.audit_counts(account)
        })
    }

    fn seq_of(&self, item: u64) -> Option<u64> {
        self.broadcasts.iter().find(|(sent, _)| *sent == item).map(|(_, broadcast)| broadcast.seq)
    }

    /// What was offered to a subscriber and handed back: the broadcast's number, cause and item.
    fn handed_back(&self, account: &Account) -> Vec<(u64, Cause, u64)> {
        let all = self
            .broadcasts
            .iter()
            .flat_map(|(_, broadcast)| broadcast.returned.iter().map(|back| (broadcast.seq, back)));
        all.filter(|(_, back)| back.subscriber == account.id && back.cause != Cause::Gone)
            .map(|(seq, back)| (seq, back.cause, back.item))
            .collect()
    }

    /// Each broadcast from its joining to its end met exactly one fate. Returns the first of them.
    fn audit_coverage(&self, account: &Account) -> Result<u64, Box<Finding>> {
        let received = account.deliveries().into_iter().map(|delivery| delivery.item);
        let handed_back = self.handed_back(account).into_iter().map(|(_, _, item)| item);
        let items = received.chain(handed_back).chain(account.cancelled.iter().copied());
        let mut seqs = Vec::from_iter(items.map(|item| self.seq_of(item)));
        seqs.sort_unstable();

        let total = self.broadcasts.len() as u64;
        let may_end_early = matches!(account.role, Role::Leaves | Role::IsRemoved | Role::Closes)
            || account.end == RecvError::FullQueue;
        let covers = |first: u64| {
            let end = first + seqs.len() as u64;
            seqs.iter().copied().eq((first..end).map(Some)) && (end == total || may_end_early)
        };
        let newest = u64::from(self.policy == Policy::Latest);
        let mut firsts = account.joined.clone().map(|joined| joined.saturating_sub(newest));
        firsts.find(|&first| covers(first)).ok_or_else(|| {
            let (id, joined, seqs) =
                (account.id, &account.joined, Vec::from_iter(seqs.iter().flatten()));
            let message = format!(
                "{id} joined after {joined:?} of {total} broadcasts, but what it received, lost \
                 and cancelled is {seqs:?}"
            );
            Box::new(Finding::new(FindingKind::Unaccounted, message))
        })
    }

    fn audit_order(&self, account: &Account, mut next_seq: u64) -> Result<(), Box<Finding>> {
        for taken in account.received.iter().chain([&account.left_over]) {
            rule(taken.is_sorted_by_key(|delivery| delivery.seq), FindingKind::Reordered, || {
                format!("{} received {taken:?}", account.id)
            })?;
        }
        let mut deliveries = account.deliveries();
        deliveries.sort_by_key(|delivery| delivery.seq);
        for Delivery { seq, gap, item } in deliveries {
            expect("a delivery's number", Some(seq), self.seq_of(item))?;
            expect("a delivery's gap", gap, seq - next_seq)?;
            next_seq = seq + 1;
        }
        Ok(())
    }

    fn audit_policy(&self, account: &Account) -> Result<(), Box<Finding>> {
        let handed_back = self.handed_back(account);
        for &(seq, cause, item) in &handed_back {
            let allowed = match (self.policy, cause) {
                (Policy::DropNew, Cause::DropNew) | (Policy::Disconnect, Cause::Disconnected) => {
                    self.seq_of(item) == Some(seq)
                }
                (Policy::Latest, Cause::DropOld) => self.seq_of(item) < Some(seq),
                _ => false,
            };
            rule(allowed, FindingKind::WrongPolicy, || {
                format!("under {}, broadcast {seq} handed back {item} as {cause:?}", self.policy)
            })?;
        }
        let end = match account.role {
            _ if handed_back.iter().any(|back| back.1 == Cause::Disconnected) => {
                RecvError::FullQueue
            }
            Role::Leaves | Role::IsRemoved => RecvError::Removed,
            _ => RecvError::Closed,
        };
        expect("why the subscription ended", account.end, end)?;
        let keeps_its_queue = end != RecvError::Closed && account.role != Role::Leaves;
        rule(keeps_its_queue || !account.had_stranded, FindingKind::Stranded, || {
            format!("{} was left with items that nobody could take", account.id)
        })?;
        let stopped_early = !account.received.is_empty() && !account.left_over.is_empty();
        rule(!stopped_early, FindingKind::FalseClose, || {
            format!("the workers of {} were sent away with items still queued", account.id)
        })
    }

    fn audit_counts(&self, account: &Account) -> Result<(), Box<Finding>> {
        let cancel = account.cancelled.len() as u64;
        let mut counts = Counts { offered: cancel, cancel, ..Counts::default() };
        for delivery in account.deliveries() {
            counts.offered += 1;
            match outcome_of(delivery.item) {
                Outcome::Succeeded => counts.succeeded += 1,
                Outcome::Failed => counts.failed += 1,
            }
        }
        for (_, cause, _) in self.handed_back(account) {
            counts.offered += 1;
            match cause {
                Cause::DropOld => counts.drop_old += 1,
                _ => counts.drop_new += 1,
            }
        }
        expect("the channel's own counts", account.counts, counts)
    }
}
