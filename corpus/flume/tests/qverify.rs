use flume::{Receiver, RecvTimeoutError, SendTimeoutError, Sender, TryRecvError, TrySendError};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

/// Receive futures have faults of their own, which would hide any other.
struct Channel<const IS_BOUNDED: bool, const HAS_RECEIVE_FUTURES: bool>;
type Bounded = Channel<true, false>;
type BoundedAsync = Channel<true, true>;
type UnboundedAsync = Channel<false, true>;

const EITHER: Contract = Contract::STRICT.closes_on_drop();

impl<T: Item, const IS_BOUNDED: bool, const HAS_RECEIVE_FUTURES: bool> Adapter<T>
    for Channel<IS_BOUNDED, HAS_RECEIVE_FUTURES>
{
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract =
        if IS_BOUNDED { EITHER.rendezvous_at_zero() } else { EITHER.unbounded() };

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        if IS_BOUNDED { flume::bounded(capacity) } else { flume::unbounded() }
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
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

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone).clone_consumer(Receiver::clone);
        can.push(|sender, item| Push::or_closed(sender.send(item)));
        can.pop(|receiver| Pop::or_closed(receiver.recv().ok()));
        can.push_timeout(|sender, item, timeout| match sender.send_timeout(item, timeout) {
            Ok(()) => Push::Done,
            Err(SendTimeoutError::Timeout(_)) => Push::TimedOut,
            Err(SendTimeoutError::Disconnected(_)) => Push::Closed,
        });
        can.pop_timeout(|receiver, timeout| match receiver.recv_timeout(timeout) {
            Ok(item) => Pop::Item(item),
            Err(RecvTimeoutError::Timeout) => Pop::TimedOut,
            Err(RecvTimeoutError::Disconnected) => Pop::Closed,
        });
        can.producer_len(|sender| sender.len()).consumer_len(|receiver| receiver.len());
        can.is_full(|sender| sender.is_full()).is_empty(|receiver| receiver.is_empty());
        can.push_async(|sender, item| Push::or_closed_later(sender.send_async(item)));
        if HAS_RECEIVE_FUTURES {
            can.pop_async(|receiver| Pop::or_closed_later(receiver.recv_async()));
            can.stream(|receiver| Box::pin(receiver.stream()));
        }
    }
}

qverify::main!(Bounded, BoundedAsync, UnboundedAsync);
