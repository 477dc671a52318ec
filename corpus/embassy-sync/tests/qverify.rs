use std::sync::Arc;

use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

struct Channel<const N: usize>;

impl<T: Item, const N: usize> Adapter<T> for Channel<N> {
    type Producer = Arc<embassy_sync::channel::Channel<CriticalSectionRawMutex, T, N>>;
    type Consumer = Self::Producer;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(N).may_leak_on_panic();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let channel = Arc::new(embassy_sync::channel::Channel::new());
        (channel.clone(), channel)
    }

    fn try_push(channel: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(channel.try_send(item))
    }

    fn try_pop(channel: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(channel.try_receive().ok())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
        can.push_async(|channel, item| {
            Box::pin(async {
                channel.send(item).await;
                Push::Done
            })
        });
        can.pop_async(|channel| Box::pin(async { Pop::Item(channel.receive().await) }));
        can.clear(|channel| channel.clear()).consumer_len(|channel| channel.len());
        can.is_full(|channel| channel.is_full()).is_empty(|channel| channel.is_empty());
    }
}

qverify::main!(Channel<1>, Channel<3>);
