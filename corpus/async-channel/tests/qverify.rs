use async_channel::{Receiver, Sender, TryRecvError, TrySendError};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

struct Bounded;

impl<T: Item> Adapter<T> for Bounded {
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    // At capacity 1 it has concurrent-queue's spurious "full".
    const CONTRACT: Contract =
        Contract::STRICT.closes_on_drop().spurious_full().may_leak_on_panic();

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        async_channel::bounded(capacity)
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        match sender.try_send(item) {
            Ok(()) => Push::Done,
            Err(TrySendError::Full(_)) => Push::Full,
            Err(TrySendError::Closed(_)) => Push::Closed,
        }
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        match receiver.try_recv() {
            Ok(item) => Pop::Item(item),
            Err(TryRecvError::Empty) => Pop::Empty,
            Err(TryRecvError::Closed) => Pop::Closed,
        }
    }

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone).clone_consumer(Receiver::clone);
        can.push_async(|sender, item| Push::or_closed_later(sender.send(item)));
        can.pop_async(|receiver| Pop::or_closed_later(receiver.recv()));
        can.producer_close(|sender| _ = sender.close());
        can.consumer_close(|receiver| _ = receiver.close());
        can.consumer_len(|receiver| receiver.len());
        can.is_full(|sender| sender.is_full()).is_empty(|receiver| receiver.is_empty());
    }
}

qverify::main!(Bounded);
