use std::{fmt, time::Duration};

use super::{Adapter, LocalFuture, LocalStream, Pop, Push, ReadGuard, Reserve};
use crate::Item;

type Visitor<'a, T> = &'a mut dyn FnMut(&T);

macro_rules! capabilities {
    ($($(#[$doc:meta])* $variant:ident $name:ident: $call:ty;)*) => {
        /// The optional calls of a queue with producers `P`, consumers `C` and items `T`.
        /// Each method declares one, and the field of the same name holds it.
        pub struct Capabilities<P, C, T> {
            $($(#[$doc])* pub $name: Option<$call>,)*
        }

        /// The name of one of the [`Capabilities`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Capability {
            $($(#[$doc])* $variant,)*
        }

        impl<P, C, T: Item> Capabilities<P, C, T> {
            /// What adapter `A` declares.
            #[inline]
            pub fn of<A: Adapter<T, Producer = P, Consumer = C>>() -> Self {
                let mut can = Self { $($name: None,)* };
                A::capabilities(&mut can);
                can
            }

            $($(#[$doc])*
            #[inline]
            pub fn $name(&mut self, call: $call) -> &mut Self {
                self.$name = Some(call);
                self
            })*

            pub(crate) fn declared(&self) -> Vec<Capability> {
                [$(self.$name.map(|_| Capability::$variant)),*].into_iter().flatten().collect()
            }
        }

        impl<P, C, T> Clone for Capabilities<P, C, T> {
            fn clone(&self) -> Self {
                Self { $($name: self.$name,)* }
            }
        }

        impl Capability {
            /// Every capability.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl fmt::Display for Capability {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => stringify!($name),)* })
            }
        }
    };
}

capabilities! {
    /// Makes another producer of the same queue.
    CloneProducer clone_producer: fn(&P) -> P;
    /// Makes another consumer of the same queue.
    CloneConsumer clone_consumer: fn(&C) -> C;
    /// Pushes, waiting for room.
    Push push: fn(&mut P, T) -> Push<T>;
    /// Pops, waiting for an item.
    Pop pop: fn(&mut C) -> Pop<T>;
    /// Pushes, waiting no longer than the timeout.
    PushTimeout push_timeout: fn(&mut P, T, Duration) -> Push<T>;
    /// Pops, waiting no longer than the timeout.
    PopTimeout pop_timeout: fn(&mut C, Duration) -> Pop<T>;
    /// Returns a future that pushes.
    PushAsync push_async: for<'a> fn(&'a mut P, T) -> LocalFuture<'a, Push<T>>;
    /// Returns a future that pops.
    PopAsync pop_async: for<'a> fn(&'a mut C) -> LocalFuture<'a, Pop<T>>;
    /// Returns a stream of popped items.
    Stream stream: for<'a> fn(&'a mut C) -> LocalStream<'a, T>;
    /// Closes the queue from a producer.
    ProducerClose producer_close: fn(&mut P);
    /// Closes the queue from a consumer.
    ConsumerClose consumer_close: fn(&mut C);
    /// Asks a producer how many items are queued.
    ProducerLen producer_len: fn(&mut P) -> usize;
    /// Asks a consumer how many items are queued.
    ConsumerLen consumer_len: fn(&mut C) -> usize;
    /// Asks a producer whether the queue is full.
    IsFull is_full: fn(&mut P) -> bool;
    /// Asks a consumer whether the queue is empty.
    IsEmpty is_empty: fn(&mut C) -> bool;
    /// Pushes, evicting the oldest item if the queue is full.
    Overwrite overwrite: fn(&mut P, T) -> Push<T>;
    /// Drops everything that is queued.
    Clear clear: fn(&mut C);
    /// Shows each queued item to the callback, oldest first, without popping.
    Iterate iterate: fn(&mut C, Visitor<'_, T>);
    /// Asks for the given room, which may be more than the items need, and pushes the items from
    /// the first on. Returns how many it pushed.
    PushBatch push_batch: fn(&mut P, usize, Vec<T>) -> usize;
    /// Pops up to the given number of items.
    PopBatch pop_batch: fn(&mut C, usize) -> Vec<T>;
    /// Drops up to the given number of the oldest items in place. Returns how many it dropped.
    Discard discard: fn(&mut C, usize) -> usize;
    /// Reserves room for one item, without waiting.
    Reserve reserve: for<'a> fn(&'a mut P) -> Reserve<'a, T>;
    /// Pops, without waiting, an item that keeps its slot until its guard is dropped.
    Hold hold: for<'a> fn(&'a mut C) -> Pop<ReadGuard<'a, T>>;
}
