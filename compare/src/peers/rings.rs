use oracle::{Adapter, Item, Pop, Push};
use ringbuf::traits::{Consumer, Producer, Split};

use crate::Slices;

/// rtrb's ring.
pub(super) struct Rtrb;

impl<T: Item> Adapter<T> for Rtrb {
    type Producer = rtrb::Producer<T>;
    type Consumer = rtrb::Consumer<T>;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        rtrb::RingBuffer::new(capacity)
    }

    #[inline]
    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(producer.push(item))
    }

    #[inline]
    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(consumer.pop().ok())
    }
}

/// ringbuf's `HeapRb`, split into its caching halves.
pub(super) struct Ringbuf;

impl<T: Item> Adapter<T> for Ringbuf {
    type Producer = ringbuf::HeapProd<T>;
    type Consumer = ringbuf::HeapCons<T>;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        ringbuf::HeapRb::new(capacity).split()
    }

    #[inline]
    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(producer.try_push(item))
    }

    #[inline]
    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(consumer.try_pop())
    }
}

impl<T: Item + Copy> Slices<T> for Rtrb {
    type Adapter = Self;

    #[inline]
    fn push_slice(producer: &mut rtrb::Producer<T>, items: &[T]) -> usize {
        producer.push_partial_slice(items).0.len()
    }

    #[inline]
    fn pop_slice(consumer: &mut rtrb::Consumer<T>, buffer: &mut [T]) -> usize {
        consumer.pop_partial_slice(buffer).0.len()
    }
}

impl<T: Item + Copy> Slices<T> for Ringbuf {
    type Adapter = Self;

    #[inline]
    fn push_slice(producer: &mut ringbuf::HeapProd<T>, items: &[T]) -> usize {
        producer.push_slice(items)
    }

    #[inline]
    fn pop_slice(consumer: &mut ringbuf::HeapCons<T>, buffer: &mut [T]) -> usize {
        consumer.pop_slice(buffer)
    }
}
