//! Adapters for the queues that are only measured.

use std::sync::mpsc;

use crossfire::mpmc::Array;
use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};
use ringbuf::traits::{Consumer, Producer, Split};

/// rtrb's ring.
pub(crate) struct Rtrb;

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
pub(crate) struct Ringbuf;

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

/// The adapter of a crate whose calls and errors are named as those of `std::sync::mpsc`.
macro_rules! channel {
    (
        $(#[$doc:meta])* $name:ident: $module:ident, $sender:ty, $receiver:ty,
        create: $create:expr, clone_consumer: $clone_consumer:expr
    ) => {
        $(#[$doc])*
        pub(crate) struct $name;

        impl<T: Item> Adapter<T> for $name {
            type Producer = $sender;
            type Consumer = $receiver;

            const CONTRACT: Contract = Contract::STRICT.closes_on_drop();

            fn create(capacity: usize) -> ($sender, $receiver) {
                $create(capacity)
            }

            #[inline]
            fn try_push(sender: &mut $sender, item: T) -> Push<T> {
                match sender.try_send(item) {
                    Ok(()) => Push::Done,
                    Err($module::TrySendError::Full(_)) => Push::Full,
                    Err($module::TrySendError::Disconnected(_)) => Push::Closed,
                }
            }

            #[inline]
            fn try_pop(receiver: &mut $receiver) -> Pop<T> {
                match receiver.try_recv() {
                    Ok(item) => Pop::Item(item),
                    Err($module::TryRecvError::Empty) => Pop::Empty,
                    Err($module::TryRecvError::Disconnected) => Pop::Closed,
                }
            }

            #[inline]
            fn capabilities(can: &mut Capabilities<$sender, $receiver, T>) {
                can.clone_producer(Clone::clone).clone_consumer = $clone_consumer;
                can.push(|sender, item| Push::or_closed(sender.send(item)));
                can.pop(|receiver| Pop::or_closed(receiver.recv().ok()));
            }
        }
    };
}

channel! {
    /// The standard library's `sync_channel`.
    StdChannel: mpsc, mpsc::SyncSender<T>, mpsc::Receiver<T>,
    create: mpsc::sync_channel, clone_consumer: None
}

channel! {
    /// flume's bounded channel.
    Flume: flume, flume::Sender<T>, flume::Receiver<T>,
    create: flume::bounded, clone_consumer: Some(Clone::clone)
}

channel! {
    /// crossfire's bounded blocking channel for many producers and consumers.
    Crossfire: crossfire, crossfire::MTx<Array<T>>, crossfire::MRx<Array<T>>,
    create: |capacity| {
        // As its documentation advises; on one core it then does not spin.
        crossfire::detect_backoff_cfg();
        crossfire::mpmc::bounded_blocking(capacity)
    },
    clone_consumer: Some(Clone::clone)
}
