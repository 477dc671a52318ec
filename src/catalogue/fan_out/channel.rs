//! The real channel, or the real channel with one fault wrapped around it.

use queue::fan_out::{Cause, FanOut, NothingInProgress, Outcome, Policy, Subscriber};
use queue::primitives::Primitives;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    LatestDropsNewest,
    StopsAtFirstFailure,
    JoinWaitsForEvicted,
}

pub(super) struct Channel<P: Primitives> {
    /// One, except that a broadcast can stop halfway only if each subscriber has its own.
    lanes: Vec<FanOut<u64, P>>,
    /// For the faulty `join`: items queued less items done, with no thought for evictions.
    unfinished: Option<(P::Mutex<isize>, P::Condvar)>,
}

impl<P: Primitives> Channel<P> {
    pub(super) fn with_subscribers<const N: usize>(
        capacity: usize,
        policy: Policy,
        fault: Option<Fault>,
    ) -> (Self, [Subscriber<u64, P>; N]) {
        let policy = if fault == Some(Fault::LatestDropsNewest) { Policy::DropNew } else { policy };
        let lanes = if fault == Some(Fault::StopsAtFirstFailure) { N } else { 1 };
        let lanes: Vec<_> = (0..lanes).map(|_| FanOut::with_primitives(capacity, policy)).collect();
        let subscribers = std::array::from_fn(|index| lanes[index % lanes.len()].subscribe());
        let unfinished =
            (fault == Some(Fault::JoinWaitsForEvicted)).then(|| (P::mutex(0), P::condvar()));
        (Self { lanes, unfinished }, subscribers)
    }

    /// Returns what was handed back.
    pub(super) fn broadcast(&self, item: u64) -> Vec<(Cause, u64)> {
        for lane in &self.lanes {
            let broadcast = lane.broadcast(item).expect("nobody closes this channel");
            self.count_unfinished(broadcast.queued as isize);
            if !broadcast.returned.is_empty() {
                return broadcast.returned.iter().map(|back| (back.cause, back.item)).collect();
            }
        }
        Vec::new()
    }

    pub(super) fn task_done(
        &self,
        subscriber: &Subscriber<u64, P>,
        outcome: Outcome,
    ) -> Result<(), NothingInProgress> {
        subscriber.task_done(outcome).inspect(|()| self.count_unfinished(-1))
    }

    pub(super) fn join(&self) {
        self.lanes.iter().for_each(FanOut::join);
        if let Some((unfinished, changed)) = &self.unfinished {
            drop(P::wait_while(changed, P::lock(unfinished), None, |&unfinished| unfinished > 0));
        }
    }

    fn count_unfinished(&self, change: isize) {
        if let Some((unfinished, changed)) = &self.unfinished {
            *P::lock(unfinished) += change;
            P::notify_all(changed);
        }
    }
}
