//! The calls of [`Mode::Batch`](crate::Mode::Batch).

use std::marker::PhantomData;
use std::ops::Range;

use oracle::{Adapter, Capabilities, Item, Pop, Push};

use crate::calls::Calls;
use crate::receipts::{END, Receipts, Words};
use crate::workers::Signals;

/// The items in a batch, unless the queue holds fewer.
const BATCH: usize = 64;

/// Batch calls that copy from and to the caller's slices. Without them a queue's batches go through
/// its adapter's `push_batch` and `pop_batch`, which cost a `Vec` each.
pub trait Slices<T: Item + Copy> {
    /// The adapter that makes the queue.
    type Adapter: Adapter<T>;

    /// Pushes the first items, without waiting, and returns how many.
    fn push_slice(producer: &mut <Self::Adapter as Adapter<T>>::Producer, items: &[T]) -> usize;

    /// Pops into the front of `buffer`, without waiting, and returns how many.
    fn pop_slice(consumer: &mut <Self::Adapter as Adapter<T>>::Consumer, buffer: &mut [T])
    -> usize;
}

/// The batch calls that adapter `A` declares. They may be all or nothing, so a batch that moves
/// nothing is followed by a single call.
pub(crate) struct Vecs<A>(PhantomData<A>);

impl<A: Adapter<T>, T: Item + Copy> Slices<T> for Vecs<A> {
    type Adapter = A;

    fn push_slice(producer: &mut A::Producer, items: &[T]) -> usize {
        let push = Capabilities::of::<A>().push_batch;
        match push.map_or(0, |push| push(producer, items.len(), items.to_vec())) {
            0 => usize::from(!matches!(A::try_push(producer, items[0]), Push::Full)),
            pushed => pushed,
        }
    }

    fn pop_slice(consumer: &mut A::Consumer, buffer: &mut [T]) -> usize {
        let pop = Capabilities::of::<A>().pop_batch;
        let mut items = pop.map(|pop| pop(consumer, buffer.len())).unwrap_or_default();
        if items.is_empty()
            && let Pop::Item(item) = A::try_pop(consumer)
        {
            items.push(item);
        }
        buffer[..items.len()].copy_from_slice(&items);
        items.len()
    }
}

pub(crate) struct Batched<S>(PhantomData<S>);

impl<S: Slices<Words<N>> + 'static, const N: usize> Calls<N> for Batched<S> {
    type Adapter = S::Adapter;

    #[inline(always)]
    fn sender(
        capacity: usize,
    ) -> impl FnMut(&mut crate::calls::Producer<Self, N>, Range<u64>, &Signals) {
        let mut buffer = [Words::default(); BATCH];
        #[inline(always)]
        move |producer, mut ids, signals| {
            while !ids.is_empty() {
                let size = (ids.end - ids.start).min(BATCH.min(capacity) as u64) as usize;
                for (offset, item) in buffer[..size].iter_mut().enumerate() {
                    *item = Words::new(ids.start + offset as u64);
                }
                ids.start += size as u64;
                let (mut rest, mut polls) = (&buffer[..size], 0);
                while !rest.is_empty() {
                    match S::push_slice(producer, rest) {
                        0 if signals.pause(&mut polls) => {}
                        0 => return,
                        pushed => rest = &rest[pushed..],
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn receive(
        consumer: &mut crate::calls::Consumer<Self, N>,
        capacity: usize,
        signals: &Signals,
    ) -> Receipts {
        let mut buffer = [Words::default(); BATCH];
        let (mut receipts, mut polls) = (Receipts::default(), 0);
        loop {
            let popped = match S::pop_slice(consumer, &mut buffer[..BATCH.min(capacity)]) {
                0 if signals.pause(&mut polls) => continue,
                0 => return receipts,
                popped => &buffer[..popped],
            };
            polls = 0;
            if !receipts.continue_with(popped) {
                for id in popped.iter().map(Words::id) {
                    if id == END {
                        return receipts;
                    }
                    receipts.record(id);
                }
            }
        }
    }
}
