use std::{cell::UnsafeCell, marker::PhantomData};

use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};
use queue::Shared;
use queue::primitives::{Atomics, Native};
use queue::ring::{self, Consumer, Producer};

/// The heap-backed ring on the atomics `P`.
pub struct Ring<P = Native>(PhantomData<P>);

impl<T: Item, P: Atomics> Adapter<T> for Ring<P> {
    type Producer = Producer<'static, T, P>;
    type Consumer = Consumer<'static, T, P>;

    const CONTRACT: Contract = Contract::STRICT.closes_on_drop();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        ring::with_primitives(capacity)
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
        can.push_batch(|producer, _room, items| producer.push_batch(&mut items.into_iter()));
        can.pop_batch(|consumer, most| consumer.pop_batch(most).collect());
    }
}

/// The inline ring of `N` items on the atomics `P`.
pub struct InlineRing<const N: usize, P = Native>(PhantomData<P>);

/// A half, with a share in the ring that it borrows. Fields drop in order, so the half goes first.
pub struct Anchored<H, R: Send, P: Atomics> {
    half: H,
    _ring: Shared<Lent<R>, P>,
}

struct Lent<R>(UnsafeCell<R>);

// SAFETY: the owners never touch the contents, except that the last one drops them.
unsafe impl<R: Send> Sync for Lent<R> {}

impl<T: Item, const N: usize, P: Atomics> Adapter<T> for InlineRing<N, P> {
    type Producer = Anchored<Producer<'static, T, P>, ring::InlineRing<T, N, P>, P>;
    type Consumer = Anchored<Consumer<'static, T, P>, ring::InlineRing<T, N, P>, P>;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(N).closes_on_drop();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let ring = Shared::new(Lent(UnsafeCell::new(ring::InlineRing::with_primitives())));
        // SAFETY: this is the ring's only borrow, and each half keeps the ring alive.
        let (producer, consumer) = unsafe { &mut *ring.0.get() }.split();
        (Anchored { half: producer, _ring: ring.clone() }, Anchored { half: consumer, _ring: ring })
    }

    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        producer.half.try_push(item).into()
    }

    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        consumer.half.try_pop().into()
    }
}
