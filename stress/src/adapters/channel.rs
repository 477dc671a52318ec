use std::marker::PhantomData;

use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};
use queue::channel::{self, Consumer, Producer};
use queue::primitives::{Primitives, Std};

use super::{Policy, Waits};

/// [`queue::channel`] on the primitives `P`, with the policy `O`.
pub struct Channel<P = Std, O = Waits>(PhantomData<(P, O)>);

impl<T: Item, P: Primitives, O: Policy> Adapter<T> for Channel<P, O> {
    type Producer = Producer<T, P>;
    type Consumer = Consumer<T, P>;

    const CONTRACT: Contract = Contract::STRICT.overflow(O::OVERFLOW).closes_on_drop();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        channel::with_primitives(capacity, O::OVERFLOW)
    }

    #[inline]
    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        producer.try_push(item).into()
    }

    #[inline]
    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        consumer.try_pop().into()
    }

    #[inline]
    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Clone::clone).clone_consumer(Clone::clone);
        can.push(|producer, item| producer.push(item).into()).pop(|consumer| consumer.pop().into());
        can.push_timeout(|producer, item, timeout| producer.push_timeout(item, timeout).into());
        can.pop_timeout(|consumer, timeout| consumer.pop_timeout(timeout).into());
        can.push_async(|producer, item| Box::pin(async { producer.push_async(item).await.into() }));
        can.pop_async(|consumer| Box::pin(async { consumer.pop_async().await.into() }));
        can.producer_close(|producer| producer.close()).consumer_close(|consumer| consumer.close());
        can.producer_len(|producer| producer.len()).consumer_len(|consumer| consumer.len());
        can.is_full(|producer| producer.is_full()).is_empty(|consumer| consumer.is_empty());
    }
}
