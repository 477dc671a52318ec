use std::marker::PhantomData;

use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};
use queue::primitives::Primitives;
use queue::{Overflow, Queue, Shared};

/// An overflow policy as a type.
pub trait Policy: 'static {
    /// The policy.
    const OVERFLOW: Overflow;
}

/// [`Overflow::Wait`].
pub enum Waits {}
/// [`Overflow::DropNew`].
pub enum DropNew {}
/// [`Overflow::Latest`].
pub enum Latest {}

impl Policy for Waits {
    const OVERFLOW: Overflow = Overflow::Wait;
}

impl Policy for DropNew {
    const OVERFLOW: Overflow = Overflow::DropNew;
}

impl Policy for Latest {
    const OVERFLOW: Overflow = Overflow::Latest;
}

/// [`queue::Queue`] on the primitives `P`, with the policy `O`.
pub struct MutexQueue<P, O = Waits>(PhantomData<(P, O)>);

impl<T: Item, P: Primitives, O: Policy> Adapter<T> for MutexQueue<P, O> {
    type Producer = Shared<Queue<T, P>, P>;
    type Consumer = Shared<Queue<T, P>, P>;

    const CONTRACT: Contract = Contract::STRICT.overflow(O::OVERFLOW);

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Shared::new(Queue::with_primitives(capacity, O::OVERFLOW));
        (queue.clone(), queue)
    }

    #[inline]
    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        queue.try_push(item).into()
    }

    #[inline]
    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        queue.try_pop().into()
    }

    #[inline]
    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Shared::clone).clone_consumer(Shared::clone);
        can.push(|queue, item| queue.push(item).into()).pop(|queue| queue.pop().into());
        can.push_timeout(|queue, item, timeout| queue.push_timeout(item, timeout).into());
        can.pop_timeout(|queue, timeout| queue.pop_timeout(timeout).into());
        can.producer_close(|queue| queue.close()).consumer_close(|queue| queue.close());
        can.producer_len(|queue| queue.len()).consumer_len(|queue| queue.len());
        can.is_empty(|queue| queue.is_empty());
    }
}
