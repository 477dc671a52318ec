use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, ReadGuard, Room};
use thingbuf::mpsc::blocking::{self, Receiver, Sender};
use thingbuf::mpsc::errors::{RecvTimeoutError, SendTimeoutError, TryRecvError, TrySendError};

/// Capacity 1 and `send_timeout` have faults of their own, which would hide any other.
struct Channel<const IS_SINGLE: bool, const HAS_SEND_TIMEOUT: bool>;
type Blocking = Channel<false, false>;
type Single = Channel<true, false>;
type Timed = Channel<false, true>;

const ANY: Contract =
    Contract::STRICT.closes_on_drop().spurious_empty().skips_busy_slots().may_leak_on_panic();

impl<T: Item, const IS_SINGLE: bool, const HAS_SEND_TIMEOUT: bool> Adapter<T>
    for Channel<IS_SINGLE, HAS_SEND_TIMEOUT>
{
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract = if IS_SINGLE {
        ANY.fixed_capacity(1)
    } else {
        ANY.capacity(|capacity| (capacity > 1).then_some(Room::Items(capacity)))
    };

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        blocking::channel(capacity)
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        match sender.try_send(item) {
            Ok(()) => Push::Done,
            Err(TrySendError::Full(_)) => Push::Full,
            Err(_) => Push::Closed,
        }
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        popped(receiver.try_recv())
    }

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone);
        can.push(|sender, item| Push::or_closed(sender.send(item)));
        can.pop(|receiver| Pop::or_closed(receiver.recv()));
        can.pop_timeout(|receiver, timeout| match receiver.recv_timeout(timeout) {
            Ok(item) => Pop::Item(item),
            Err(RecvTimeoutError::Timeout) => Pop::TimedOut,
            Err(_) => Pop::Closed,
        });
        if HAS_SEND_TIMEOUT {
            can.push_timeout(|sender, item, timeout| match sender.send_timeout(item, timeout) {
                Ok(()) => Push::Done,
                Err(SendTimeoutError::Timeout(_)) => Push::TimedOut,
                Err(_) => Push::Closed,
            });
        }
        can.consumer_len(|receiver| receiver.len()).is_empty(|receiver| receiver.is_empty());
        can.hold(|receiver| popped(receiver.try_recv_ref().map(|it| Box::new(it) as ReadGuard<T>)));
    }
}

fn popped<T>(result: Result<T, TryRecvError>) -> Pop<T> {
    match result {
        Ok(item) => Pop::Item(item),
        Err(TryRecvError::Empty) => Pop::Empty,
        Err(_) => Pop::Closed,
    }
}

qverify::main!(Blocking, Single, Timed);
