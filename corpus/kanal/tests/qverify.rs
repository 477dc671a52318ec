use kanal::{ReceiveErrorTimeout, Receiver, SendErrorTimeout, Sender};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

/// A stream can damage memory, which would hide any other fault.
struct Channel<const HAS_STREAM: bool>;
type Bounded = Channel<false>;
type Streaming = Channel<true>;

impl<T: Item, const HAS_STREAM: bool> Adapter<T> for Channel<HAS_STREAM> {
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract = Contract::STRICT
        .rendezvous_at_zero()
        .closes_on_drop()
        .close_discards()
        .cancel_may_lose();

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        kanal::bounded(capacity)
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        match sender.try_send(item) {
            Ok(true) => Push::Done,
            Ok(false) => Push::Full,
            Err(_) => Push::Closed,
        }
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        receiver.try_recv().map_or(Pop::Closed, Pop::or_empty)
    }

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone).clone_consumer(Receiver::clone);
        if HAS_STREAM {
            can.stream(|receiver| Box::pin(receiver.as_async().stream()));
            return;
        }
        can.push(|sender, item| Push::or_closed(sender.send(item)));
        can.pop(|receiver| Pop::or_closed(receiver.recv().ok()));
        can.push_timeout(|sender, item, timeout| match sender.send_timeout(item, timeout) {
            Ok(()) => Push::Done,
            Err(SendErrorTimeout::Timeout) => Push::TimedOut,
            Err(_) => Push::Closed,
        });
        can.pop_timeout(|receiver, timeout| match receiver.recv_timeout(timeout) {
            Ok(item) => Pop::Item(item),
            Err(ReceiveErrorTimeout::Timeout) => Pop::TimedOut,
            Err(_) => Pop::Closed,
        });
        can.producer_close(|sender| _ = sender.close());
        can.consumer_len(|receiver| receiver.len()).is_empty(|receiver| receiver.is_empty());
        can.push_async(|sender, item| Push::or_closed_later(sender.as_async().send(item)));
        can.pop_async(|receiver| Pop::or_closed_later(receiver.as_async().recv()));
    }
}

qverify::main!(Bounded, Streaming);
