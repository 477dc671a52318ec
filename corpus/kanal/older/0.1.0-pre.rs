use kanal::{AsyncReceiver, AsyncSender};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

struct Bounded;

impl<T: Item> Adapter<T> for Bounded {
    type Producer = AsyncSender<T>;
    type Consumer = AsyncReceiver<T>;

    const CONTRACT: Contract = Contract::STRICT
        .rendezvous_at_zero()
        .closes_on_drop()
        .cancel_may_lose();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        kanal::bounded_async(capacity)
    }

    fn try_push(sender: &mut Self::Producer, item: T) -> Push<T> {
        sender
            .try_send(item)
            .map_or(Push::Closed, |is_sent| if is_sent { Push::Done } else { Push::Full })
    }

    fn try_pop(receiver: &mut Self::Consumer) -> Pop<T> {
        receiver.try_recv().map_or(Pop::Closed, Pop::or_empty)
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(AsyncSender::clone).clone_consumer(AsyncReceiver::clone);
        can.push(|sender, item| Push::or_closed(sender.clone_sync().send(item)));
        can.pop(|receiver| Pop::or_closed(receiver.clone_sync().recv().ok()));
        can.push_async(|sender, item| Push::or_closed_later(sender.send(item)));
        can.pop_async(|receiver| Pop::or_closed_later(receiver.recv()));
    }
}

qverify::main!(Bounded);
