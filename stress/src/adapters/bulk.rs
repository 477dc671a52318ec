use std::marker::PhantomData;

use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};
use queue::bulk::{self, Consumer, Producer};
use queue::primitives::{Atomics, Native};

/// The bulk ring on the atomics `P`.
pub struct Bulk<P = Native>(PhantomData<P>);

impl<T: Item, P: Atomics> Adapter<T> for Bulk<P> {
    type Producer = Producer<T, P>;
    type Consumer = Consumer<T, P>;

    const CONTRACT: Contract = Contract::STRICT.closes_on_drop();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        bulk::with_primitives(capacity)
    }

    #[inline]
    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        producer.try_push(item).into()
    }

    #[inline]
    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        consumer.try_pop().into()
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.producer_len(|producer| producer.len()).consumer_len(|consumer| consumer.len());
        can.is_full(|producer| producer.is_full()).is_empty(|consumer| consumer.is_empty());
        can.push_batch(|producer, _room, mut items| producer.push_from(&mut items));
        can.pop_into(Consumer::pop_into);
    }
}
