//! Messages into queues and out of them.

use super::{Choices, Machine, Observer};
use crate::system::model::{Cause, WhenFull};

impl Machine<'_> {
    /// Pushes what a job has yet to push. Says whether it got through without having to wait.
    #[inline]
    pub(super) fn send(&mut self, index: usize, seen: &mut impl Observer) -> bool {
        let (plan, now) = (self.plan, self.now);
        let count = self.rows[index].messages.len();
        for (position, &queue) in plan.rows[index].row.sends.iter().enumerate() {
            let (rules, first) = (&plan.system.queues[queue], position * count);
            while self.rows[index].pushed < first + count {
                let (sender, state) = (&mut self.rows[index], &mut self.queues[queue]);
                let message = sender.messages[sender.pushed - first];
                match rules.when_full {
                    _ if state.messages.len() < rules.capacity => state.messages.push_back(message),
                    WhenFull::DropNew => seen.lost(now, queue, Cause::DropNew, message),
                    WhenFull::Latest => {
                        let oldest = state.messages.pop_front().unwrap_or(message);
                        state.messages.push_back(message);
                        seen.dequeued(now, queue, oldest);
                        seen.lost(now, queue, Cause::DropOld, oldest);
                    }
                    WhenFull::Wait => {
                        // One that got some of its messages in keeps its place at the front.
                        if !state.waiters.contains(&index) {
                            state.waiters.push_back(index);
                            seen.waits(now, queue);
                        }
                        return false;
                    }
                }
                sender.pushed += 1;
                seen.offered(now, queue, state.messages.len());
                for &taker in &plan.takers[queue] {
                    if plan.rows[taker].row.arrivals.is_none() {
                        self.trigger(taker);
                    }
                }
            }
            self.queues[queue].waiters.pop_front_if(|waiter| *waiter == index);
        }
        true
    }

    /// Pops a job's batch of fresh messages, and returns how many it got.
    #[inline]
    pub(super) fn take(
        &mut self,
        index: usize,
        queue: usize,
        choices: &impl Choices,
        seen: &mut impl Observer,
    ) -> i64 {
        let (plan, now) = (self.plan, self.now);
        let freshness = plan.system.queues[queue].freshness;
        let (taken, waiting) = (&mut self.rows[index].messages, &mut self.queues[queue].messages);
        while taken.len() < plan.rows[index].row.batch
            && let Some(message) = waiting.pop_front()
        {
            seen.dequeued(now, queue, message);
            match freshness {
                Some(freshness) if now - message.birth >= freshness => {
                    seen.lost(now, queue, Cause::Stale, message);
                }
                _ => taken.push(message),
            }
        }
        let count = taken.len();
        seen.taken(now, queue, count, waiting.len());
        if plan.takers[queue].len() > 1 || !self.queues[queue].waiters.is_empty() {
            self.after_take(queue, choices, seen);
        }
        count as i64
    }

    /// Lets in the senders that wait, and withdraws the jobs that are left with nothing to take.
    fn after_take(&mut self, queue: usize, choices: &impl Choices, seen: &mut impl Observer) {
        let plan = self.plan;
        while self.queues[queue].messages.len() < plan.system.queues[queue].capacity
            && let Some(&waiter) = self.queues[queue].waiters.front()
        {
            self.finish(waiter, choices, seen);
        }
        if self.queues[queue].messages.is_empty() {
            let takers = plan.takers[queue].iter();
            for &taker in takers.filter(|&&row| plan.rows[row].row.arrivals.is_none()) {
                self.withdraw(taker, seen);
            }
        }
    }
}
