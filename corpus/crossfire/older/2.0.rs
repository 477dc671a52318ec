use crossfire::{MAsyncRx, MAsyncTx, TryRecvError, TrySendError, mpmc};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, Room};

const CHANNEL: Contract = Contract::STRICT
    .capacity(|capacity| Some(Room::Items(capacity.max(1))))
    .closes_on_drop()
    .may_leak_on_panic();

struct Async;

impl<T: Item> Adapter<T> for Async {
    type Producer = MAsyncTx<T>;
    type Consumer = MAsyncRx<T>;

    const CONTRACT: Contract = CHANNEL;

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

qverify::main!(Async);
