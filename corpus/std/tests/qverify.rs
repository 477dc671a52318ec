use std::sync::mpsc::{
    self, Receiver, RecvTimeoutError, Sender, SyncSender, TryRecvError, TrySendError,
};

use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

const EITHER: Contract = Contract::STRICT.closes_on_drop().may_leak_on_panic();

struct Bounded;

impl<T: Item> Adapter<T> for Bounded {
    type Producer = SyncSender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract = EITHER.rendezvous_at_zero();

    fn create(capacity: usize) -> (SyncSender<T>, Receiver<T>) {
        mpsc::sync_channel(capacity)
    }

    fn try_push(sender: &mut SyncSender<T>, item: T) -> Push<T> {
        match sender.try_send(item) {
            Ok(()) => Push::Done,
            Err(TrySendError::Full(_)) => Push::Full,
            Err(TrySendError::Disconnected(_)) => Push::Closed,
        }
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        match receiver.try_recv() {
            Ok(item) => Pop::Item(item),
            Err(TryRecvError::Empty) => Pop::Empty,
            Err(TryRecvError::Disconnected) => Pop::Closed,
        }
    }

    fn capabilities(can: &mut Capabilities<SyncSender<T>, Receiver<T>, T>) {
        can.push(|sender, item| Push::or_closed(sender.send(item)));
        either(can);
    }
}

struct Unbounded;

impl<T: Item> Adapter<T> for Unbounded {
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract = EITHER.unbounded();

    fn create(_capacity: usize) -> (Sender<T>, Receiver<T>) {
        mpsc::channel()
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        Push::or_closed(sender.send(item))
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        Bounded::try_pop(receiver)
    }

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        either(can.push(Self::try_push));
    }
}

fn either<S: Clone, T: Item>(can: &mut Capabilities<S, Receiver<T>, T>) {
    can.clone_producer(S::clone);
    can.pop(|receiver| Pop::or_closed(receiver.recv().ok()));
    can.pop_timeout(|receiver, timeout| match receiver.recv_timeout(timeout) {
        Ok(item) => Pop::Item(item),
        Err(RecvTimeoutError::Timeout) => Pop::TimedOut,
        Err(RecvTimeoutError::Disconnected) => Pop::Closed,
    });
}

qverify::main!(Bounded, Unbounded);
