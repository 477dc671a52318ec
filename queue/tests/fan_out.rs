//! Fan-out on one thread, against a plain model. The built-in `fan-out/` checks cover its races.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use queue::PushError;
use queue::fan_out::{
    Cause, Counts, Delivery, FanOut, NothingInProgress, Outcome, Policy, RecvError, Returned,
    Subscriber,
};

/// A subscriber, and what should be true of it. Each item is its own `seq`.
struct Model {
    real: Subscriber<u64>,
    queue: VecDeque<u64>,
    next_seq: u64,
    cut: Option<RecvError>,
    counts: Counts,
}

impl Model {
    fn offer(&mut self, item: u64, capacity: usize, policy: Policy) -> Option<Returned<u64>> {
        self.counts.offered += 1;
        self.queue.push_back(item);
        if self.queue.len() <= capacity {
            return None;
        }
        let (cause, item) = if policy == Policy::Latest {
            self.counts.drop_old += 1;
            (Cause::DropOld, self.queue.pop_front()?)
        } else {
            self.counts.drop_new += 1;
            self.cut = (policy == Policy::Disconnect).then_some(RecvError::FullQueue);
            (self.cut.map_or(Cause::DropNew, |_| Cause::Disconnected), self.queue.pop_back()?)
        };
        Some(Returned { subscriber: self.real.id(), cause, item })
    }

    fn take(&mut self) -> Result<Delivery<u64>, RecvError> {
        self.cut.map_or(Ok(()), Err)?;
        let seq = self.queue.pop_front().ok_or(RecvError::Empty)?;
        self.counts.in_progress += 1;
        Ok(Delivery { seq, gap: seq - std::mem::replace(&mut self.next_seq, seq + 1), item: seq })
    }

    fn finish(&mut self, outcome: Outcome) -> Result<(), NothingInProgress> {
        self.counts.in_progress =
            self.counts.in_progress.checked_sub(1).ok_or(NothingInProgress)?;
        self.counts.succeeded += u64::from(outcome == Outcome::Succeeded);
        self.counts.failed += u64::from(outcome == Outcome::Failed);
        Ok(())
    }
}

fn follow(policy: Policy, capacity: usize, calls: Vec<(u8, usize)>) {
    let channel = FanOut::new(capacity, policy);
    let (mut models, mut published) = (Vec::<Model>::new(), 0);
    for (call, who) in calls {
        let blocked = |model: &Model| model.cut.is_none() && model.queue.len() == capacity;
        let would_block = policy == Policy::Wait && models.iter().any(blocked);
        let who = who % models.len().max(1);
        match (call, models.get_mut(who)) {
            (0..6, _) if !would_block => {
                let members = models.iter_mut().filter(|model| model.cut.is_none());
                let returned = members.filter_map(|model| model.offer(published, capacity, policy));
                let returned: Vec<_> = returned.collect();
                let queued = models.iter().filter(|model| model.queue.back() == Some(&published));
                let got = channel.broadcast(published).unwrap();
                assert_eq!(
                    (got.seq, got.queued, got.returned),
                    (published, queued.count(), returned)
                );
                published += 1;
            }
            (6 | 7, _) | (_, None) => {
                let next_seq = published.saturating_sub(u64::from(policy == Policy::Latest));
                let counts = Counts { offered: published - next_seq, ..Counts::default() };
                let (real, queue) = (channel.subscribe(), (next_seq..published).collect());
                models.push(Model { real, queue, next_seq, cut: None, counts });
            }
            (8, Some(model)) => {
                assert_eq!(channel.remove(model.real.id()), model.cut.is_none());
                model.cut.get_or_insert(RecvError::Removed);
            }
            (9, Some(model)) => {
                model.cut.get_or_insert(RecvError::Removed);
                model.counts.cancel += model.queue.len() as u64;
                assert_eq!(model.real.cancel(), Vec::from_iter(model.queue.drain(..)));
            }
            (10..14, Some(model)) => {
                let outcome = if call == 10 { Outcome::Failed } else { Outcome::Succeeded };
                assert_eq!(model.real.task_done(outcome), model.finish(outcome));
            }
            (_, Some(model)) => assert_eq!(model.real.try_recv(), model.take()),
        }
        for model in &mut models {
            model.counts.queued = model.queue.len() as u64;
            assert!(model.counts.add_up());
            assert_eq!(model.real.counts(), model.counts);
        }
        let members = models.iter().filter(|model| model.cut.is_none());
        let members: Vec<_> = members.map(|model| (model.real.id(), model.counts)).collect();
        assert_eq!(channel.counts(), members);
        if call == 19 {
            let finished = members.iter().all(|(_, counts)| counts.unfinished() == 0);
            assert_eq!(channel.join_timeout(Duration::ZERO), finished);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_call_agrees_with_a_plain_model(
        policy in prop::sample::select(&Policy::ALL[..]),
        capacity in 1..4_usize,
        calls in prop::collection::vec((0..20_u8, 0..60_usize), 0..80),
    ) {
        follow(policy, capacity, calls);
    }
}

#[test]
fn a_closed_channel_refuses_broadcasts_and_can_still_be_drained() {
    let channel = FanOut::new(2, Policy::Wait);
    let subscriber = channel.subscribe();
    assert_eq!(subscriber.recv_timeout(Duration::ZERO), Err(RecvError::TimedOut));
    channel.broadcast('a').unwrap();
    channel.close();
    assert_eq!(channel.broadcast('b'), Err(PushError::Closed('b')));
    assert_eq!(channel.subscribe().recv(), Err(RecvError::Closed));
    assert_eq!(subscriber.recv_timeout(Duration::MAX).unwrap().item, 'a');
    assert_eq!(subscriber.recv(), Err(RecvError::Closed));
}

#[test]
fn dropping_either_side_frees_the_other_and_every_item() {
    let item = Arc::new(());
    let channel = FanOut::new(2, Policy::Latest);
    let (leaver, stayer) = (channel.subscribe(), channel.subscribe());
    (0..3).for_each(|_| drop(channel.broadcast(item.clone())));
    drop(leaver);
    assert_eq!(channel.counts().len(), 1);
    drop(channel);
    assert_eq!(std::iter::from_fn(|| stayer.recv().ok()).count(), 2);
    drop(stayer);
    assert_eq!(Arc::strong_count(&item), 1);
}

#[test]
#[should_panic(expected = "capacity of at least 1")]
fn a_capacity_of_zero_is_refused() {
    FanOut::<u8>::new(0, Policy::Wait);
}
