//! Splits a history into parts, and chooses the method for each.

use super::cells::{Cell, Presence, Register, Text};
use super::collection::Collection;
use super::recorded::{About, Entry};
use super::replay::replays;
use super::{Action, Object, Value, distinct, excerpt, fifo, membership, ties};
use crate::parts::judge_parts;
use crate::search::{ByKey, Model, Outcome, ThreadOrder, Timed, search};
use crate::{Budget, Judgement};

impl About {
    pub(super) fn judge(&self, entries: &mut [Entry], budget: Budget) -> Judgement {
        let mut tied = None;
        if self.has_threads() {
            entries.sort_unstable_by_key(Entry::rank);
            tied = ties::broken(entries, &self.thread_order(entries));
        }
        let Some(mut untied) = tied else { return self.judge_keys(entries, budget) };

        // The log-linear methods, and the split into parts, need times that give the whole order.
        if self.judge_keys(&mut untied, budget) == Judgement::Linearizable {
            return Judgement::Linearizable;
        }
        drop(untied);
        let judgement = self.judge_keys(entries, budget);
        let part = |entry: &Entry| (self.key(entry), entry.action.element());
        if judgement != Judgement::Linearizable
            || entries.iter().all(|e| part(e) == part(&entries[0]))
        {
            return judgement;
        }
        // Each part has an order, but those may not fit together in the threads' own.
        entries.sort_unstable_by_key(Entry::rank);
        match self.object {
            Object::Register => {
                let register = Register::new(&self.values, entries);
                self.search_all_keys(&register, &Some(register.initial()), entries, budget)
            }
            Object::KeyValue => {
                let text = Text::new(&self.values, entries);
                self.search_all_keys(&text, &Some(text.initial()), entries, budget)
            }
            _ => self.search_all_keys(&Collection(self), &Vec::new(), entries, budget),
        }
    }

    fn key(&self, entry: &Entry) -> Option<Value> {
        self.origin(entry).key
    }

    fn judge_keys(&self, entries: &mut [Entry], budget: Budget) -> Judgement {
        // Reads of a whole set come first, and then the calls about each of its values.
        entries
            .sort_unstable_by_key(|entry| (self.key(entry), entry.action.element(), entry.rank()));
        let same_key = |a: &Entry, b: &Entry| self.key(a) == self.key(b);
        judge_parts(entries, same_key, budget, |part, budget| match self.object {
            Object::Register => self.judge_cell(&Register::new(&self.values, part), part, budget),
            Object::KeyValue => self.judge_cell(&Text::new(&self.values, part), part, budget),
            Object::Set => self.judge_set(part, budget),
            Object::Queue if let Some(judgement) = fifo::judge(self, part, budget) => judgement,
            Object::Queue | Object::Stack | Object::PriorityQueue => {
                distinct::judge(self, part, budget.total(part.len())).unwrap_or_else(|obstacle| {
                    match self.judge_collection(part, budget) {
                        Judgement::Inconclusive(reason) => {
                            Judgement::Inconclusive(format!("{reason}; {obstacle}"))
                        }
                        judgement => judgement,
                    }
                })
            }
        })
    }

    /// Judges each value by itself, with each read of the whole set as a question about it.
    fn judge_set(&self, entries: &[Entry], budget: Budget) -> Judgement {
        let whole_reads = entries.partition_point(|entry| entry.action.element().is_none());
        let (reads, singles) = entries.split_at(whole_reads);
        let members = |read: &Entry| match read.action {
            Action::Members(members) => self.values.list(members),
            _ => &[],
        };
        let judge_value = |value: Value, calls: &[Entry], budget| {
            let asked = reads.iter().map(|read| {
                let is_there = members(read).binary_search(&value).is_ok();
                Entry { action: Action::Contains(value, is_there), ..*read }
            });
            let mut calls: Vec<Entry> = asked.chain(calls.iter().copied()).collect();
            calls.sort_by_key(Entry::rank);
            self.judge_element(&calls, budget)
        };
        let is_unknown = |value: &&Value| {
            singles.binary_search_by_key(&Some(**value), |entry| entry.action.element()).is_err()
        };
        if let Some(&stranger) = reads.iter().flat_map(members).find(is_unknown) {
            return judge_value(stranger, &[], budget);
        }
        let same_value = |a: &Entry, b: &Entry| a.action.element() == b.action.element();
        let judgement = judge_parts(singles, same_value, budget, |calls, budget| {
            match calls[0].action.element().filter(|_| !reads.is_empty()) {
                Some(value) => judge_value(value, calls, budget),
                None => self.judge_element(calls, budget),
            }
        });
        if judgement != Judgement::Linearizable || reads.is_empty() {
            return judgement;
        }

        // A read must also see all the values at one instant, which it can if it runs alone.
        let mut calls = entries.to_vec();
        calls.sort_unstable_by_key(Entry::rank);
        let is_read = |entry: &Entry| entry.action.element().is_none();
        let (mut latest_end, mut latest_read_end) = (None, None);
        let overlaps = calls.iter().filter(|call| !call.is_pending()).any(|call| {
            let rival_end = if is_read(call) { latest_end } else { latest_read_end };
            latest_end = latest_end.max(Some(call.end));
            latest_read_end = latest_read_end.max(is_read(call).then_some(call.end));
            rival_end >= Some(call.start)
        });
        if overlaps { self.judge_collection(&calls, budget) } else { judgement }
    }

    fn judge_element(&self, entries: &[Entry], budget: Budget) -> Judgement {
        match membership::order(entries) {
            Some(order) if replays(self, entries, &self.thread_order(entries), &order) => {
                Judgement::Linearizable
            }
            // The search explains a violation, and knows the cases that the sweep does not.
            _ => self.judge_cell(&Presence, entries, budget),
        }
    }

    fn judge_cell(&self, cell: &impl Cell, entries: &[Entry], budget: Budget) -> Judgement {
        let explain = |stuck| excerpt::explain(self, cell, entries, stuck);
        self.search_part(cell, &Some(cell.initial()), entries, budget, explain)
    }

    fn judge_collection(&self, entries: &[Entry], budget: Budget) -> Judgement {
        let explain = |stuck| self.dead_end(entries, stuck);
        self.search_part(&Collection(self), &Vec::new(), entries, budget, explain)
    }

    fn search_part<M: Model<Call = Entry>>(
        &self,
        model: &M,
        initial: &M::State,
        entries: &[Entry],
        budget: Budget,
        explain: impl FnOnce(u32) -> Judgement,
    ) -> Judgement {
        let threads = self.thread_order(entries);
        let outcome = search(model, initial, entries, &threads, &mut budget.total(entries.len()));
        if let Outcome::Found(order) = &outcome {
            let replays = replays(self, entries, &threads, order);
            assert!(replays, "the order that was found does not replay on {}", self.object);
        }
        self.conclude(outcome, entries, explain)
    }

    fn search_all_keys<M: Model<Call = Entry>>(
        &self,
        model: &M,
        initial: &M::State,
        entries: &[Entry],
        budget: Budget,
    ) -> Judgement {
        let all = ByKey { model, initial, key: |entry: &Entry| self.key(entry) };
        let (threads, steps): (ThreadOrder, _) =
            (self.thread_order(entries), &mut budget.total(entries.len()));
        let outcome = search(&all, &Default::default(), entries, &threads, steps);
        match self.conclude(outcome, entries, |stuck| self.dead_end(entries, stuck)) {
            Judgement::Inconclusive(reason) => Judgement::Inconclusive(format!(
                "{reason}; calls of one thread share times, so its keys or values cannot be judged \
                 apart, as they are with a finer clock"
            )),
            judgement => judgement,
        }
    }

    fn conclude<S>(
        &self,
        outcome: Outcome<S>,
        entries: &[Entry],
        explain: impl FnOnce(u32) -> Judgement,
    ) -> Judgement {
        match outcome {
            Outcome::Found(_) => Judgement::Linearizable,
            Outcome::Refuted { call, .. } => explain(call),
            Outcome::GaveUp { call, lacking } => {
                let entry = &entries[call as usize];
                let reason = lacking.near(&format!("line {}", self.origin(entry).line));
                Judgement::Inconclusive(format!("{}{reason}", self.key_prefix(entry)))
            }
        }
    }
}
