use std::sync::Arc;

use evidence::Finding;
use queue::fan_out::{Cause, Counts, Outcome, Policy, RecvError, Subscriber};
use qverify::{Program, Threads};

use super::channel::{Channel, Fault};
use super::ledger::expect;

/// A slow subscriber is working on item 0 and has 1 and 2 in its queue of two, when 3 arrives. A
/// healthy subscriber comes after it.
pub(super) struct WorkedExample {
    pub(super) policy: Policy,
    pub(super) fault: Option<Fault>,
}

/// What the policy promises for the slow subscriber.
struct Promise {
    handed_back: Vec<(Cause, u64)>,
    /// Each item after 0, with the gap before it.
    received: Vec<(u64, u64)>,
    then: RecvError,
    cancelled: Vec<u64>,
    counts: Counts,
}

impl Program for WorkedExample {
    fn run<P: Threads>(&self) -> Result<(), Box<Finding>> {
        let (channel, [slow, healthy]) = Channel::<P>::with_subscribers(2, self.policy, self.fault);
        let channel = Arc::new(channel);
        for item in 0..3 {
            expect("what a broadcast with room hands back", channel.broadcast(item), vec![])?;
            expect(
                "what the healthy subscriber gets",
                drain(&channel, &healthy).0,
                vec![(item, 0)],
            )?;
            if item == 0 {
                expect("the item in progress", slow.try_recv().map(|got| got.item), Ok(0))?;
            }
        }

        let publisher = P::spawn({
            let channel = Arc::clone(&channel);
            move || channel.broadcast(3)
        });
        let mut received = Vec::new();
        let mut early = Err(RecvError::Empty);
        if self.policy == Policy::Wait {
            early = healthy.try_recv();
            received.extend(take(&channel, &slow));
        }
        let handed_back = publisher.join();
        let promise = promise(self.policy);
        expect("the healthy subscriber while the publisher waits", early, Err(RecvError::Empty))?;
        expect("what the broadcast of 3 hands back", handed_back, promise.handed_back)?;
        expect("what the healthy subscriber gets of 3", drain(&channel, &healthy).0, vec![(3, 0)])?;
        expect("the slow subscriber's items in progress", slow.counts().in_progress, 1)?;

        let joiner = P::spawn({
            let channel = Arc::clone(&channel);
            move || channel.join()
        });
        let (rest, then) = drain(&channel, &slow);
        let failure = channel.task_done(&slow, Outcome::Failed);
        joiner.join();
        received.extend(rest);
        expect("settling item 0", failure, Ok(()))?;
        expect(
            "what the slow subscriber gets",
            (received, then),
            (promise.received, promise.then),
        )?;
        expect("what it cancels", slow.cancel(), promise.cancelled)?;
        expect("its counts", slow.counts(), promise.counts)
    }
}

fn promise(policy: Policy) -> Promise {
    let counts = Counts { offered: 4, failed: 1, ..Counts::default() };
    let (handed_back, received, counts) = match policy {
        Policy::Wait => (None, vec![(1, 0), (2, 0), (3, 0)], Counts { succeeded: 3, ..counts }),
        Policy::DropNew => (
            Some((Cause::DropNew, 3)),
            vec![(1, 0), (2, 0)],
            Counts { succeeded: 2, drop_new: 1, ..counts },
        ),
        Policy::Latest => (
            Some((Cause::DropOld, 1)),
            vec![(2, 1), (3, 0)],
            Counts { succeeded: 2, drop_old: 1, ..counts },
        ),
        Policy::Disconnect => {
            (Some((Cause::Disconnected, 3)), vec![], Counts { drop_new: 1, cancel: 2, ..counts })
        }
    };
    let (then, cancelled) = match policy {
        Policy::Disconnect => (RecvError::FullQueue, vec![1, 2]),
        _ => (RecvError::Empty, vec![]),
    };
    Promise { handed_back: Vec::from_iter(handed_back), received, then, cancelled, counts }
}

/// Takes and finishes one item, and returns it with its gap.
fn take<P: Threads>(
    channel: &Channel<P>,
    subscriber: &Subscriber<u64, P>,
) -> Result<(u64, u64), RecvError> {
    let delivery = subscriber.try_recv()?;
    channel.task_done(subscriber, Outcome::Succeeded).expect("an item was just taken");
    Ok((delivery.item, delivery.gap))
}

fn drain<P: Threads>(
    channel: &Channel<P>,
    subscriber: &Subscriber<u64, P>,
) -> (Vec<(u64, u64)>, RecvError) {
    let mut received = Vec::new();
    loop {
        match take(channel, subscriber) {
            Ok(item) => received.push(item),
            Err(error) => return (received, error),
        }
    }
}
