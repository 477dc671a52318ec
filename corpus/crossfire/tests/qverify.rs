use crossfire::mpmc::{self, Array};
use crossfire::{
    MAsyncRx, MAsyncTx, MRx, MTx, RecvTimeoutError, SendTimeoutError, TryRecvError, TrySendError,
};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, Room};

const EITHER: Contract = Contract::STRICT
    .capacity(|capacity| Some(Room::Items(capacity.max(1))))
    .closes_on_drop()
    .may_leak_on_panic();

struct Blocking;

impl<T: Item> Adapter<T> for Blocking {
    type Producer = MTx<Array<T>>;
    type Consumer = MRx<Array<T>>;

    const CONTRACT: Contract = EITHER;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        mpmc::bounded_blocking(capacity)
    }

    fn try_push(sender: &mut Self::Producer, item: T) -> Push<T> {
        pushed(sender.try_send(item))
    }

    fn try_pop(receiver: &mut Self::Consumer) -> Pop<T> {
        popped(receiver.try_recv())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(MTx::clone).clone_consumer(MRx::clone);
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
        can.consumer_len(|receiver| receiver.len());
        can.is_full(|sender| sender.is_full()).is_empty(|receiver| receiver.is_empty());
    }
}

struct Async;

impl<T: Item> Adapter<T> for Async {
    type Producer = MAsyncTx<Array<T>>;
    type Consumer = MAsyncRx<Array<T>>;

    const CONTRACT: Contract = EITHER;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        mpmc::bounded_async(capacity)
    }

    fn try_push(sender: &mut Self::Producer, item: T) -> Push<T> {
        pushed(sender.try_send(item))
    }

    fn try_pop(receiver: &mut Self::Consumer) -> Pop<T> {
        popped(receiver.try_recv())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(MAsyncTx::clone).clone_consumer(MAsyncRx::clone);
        can.push_async(|sender, item| Push::or_closed_later(sender.send(item)));
        can.pop_async(|receiver| Pop::or_closed_later(receiver.recv()));
        can.stream(|receiver| Box::pin(receiver.clone().into_stream()));
    }
}

fn pushed<T>(result: Result<(), TrySendError<T>>) -> Push<T> {
    match result {
        Ok(()) => Push::Done,
        Err(TrySendError::Full(_)) => Push::Full,
        Err(TrySendError::Disconnected(_)) => Push::Closed,
    }
}

fn popped<T>(result: Result<T, TryRecvError>) -> Pop<T> {
    match result {
        Ok(item) => Pop::Item(item),
        Err(TryRecvError::Empty) => Pop::Empty,
        Err(TryRecvError::Disconnected) => Pop::Closed,
    }
}

qverify::main!(Blocking, Async);
