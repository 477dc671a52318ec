use std::{fmt, time::Duration};

use super::{Adapter, LocalFuture, LocalStream, Pop, Push, ReadGuard, Reserve};
use crate::Item;

type Visitor<'a, T> = &'a mut dyn FnMut(&T);

macro_rules! capabilities {
    ($($(#[$doc:meta])* $variant:ident $name:ident: $call:ty;)*) => {
        /// The calls of a queue with producers `P`, consumers `C` and items `T`. Each method
        /// declares one, and the field of the same name holds it.
        ///
        /// Where a crate has several calls that do the same, such as `recv_timeout` and
        /// `recv_deadline`, declare each with the same method. Scripts mix these *variants*, and a
        /// failure shows the second as `pop_timeout#2`.
        pub struct Capabilities<P, C, T> {
            $($(#[$doc])* pub $name: Option<$call>,)*
            /// The variant that the fields hold, for each call that has so many.
            variant: u8,
            /// How many variants of each capability have been declared.
            declared: [u8; Capability::ALL.len()],
        }

        /// The name of one of the [`Capabilities`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Capability {
            $($(#[$doc])* $variant,)*
        }

        impl<P, C, T: Item> Capabilities<P, C, T> {
            /// What adapter `A` declares, in the first variant of each call.
            #[inline]
            pub fn of<A: Adapter<T, Producer = P, Consumer = C>>() -> Self {
                Self::of_variant::<A>(0)
            }

            #[inline]
            pub(crate) fn of_variant<A: Adapter<T, Producer = P, Consumer = C>>(variant: u8) -> Self {
                let mut can = Self { $($name: None,)* variant, declared: [0; _] };
                A::capabilities(can.try_push(A::try_push).try_pop(A::try_pop));
                can
            }

            $($(#[$doc])*
            #[inline]
            pub fn $name(&mut self, call: $call) -> &mut Self {
                let declared = &mut self.declared[Capability::$variant as usize];
                if *declared <= self.variant {
                    self.$name = Some(call);
                }
                *declared = declared.saturating_add(1);
                self
            })*

            /// Makes the fields hold this variant.
            #[inline]
            pub(crate) fn select<A: Adapter<T, Producer = P, Consumer = C>>(&mut self, variant: u8) {
                if variant != self.variant {
                    *self = Self::of_variant::<A>(variant);
                }
            }

            /// How many variants each of [`Capability::ALL`] has.
            pub(crate) fn declared(&self) -> [u8; Capability::ALL.len()] {
                self.declared
            }
        }

        impl<P, C, T> Clone for Capabilities<P, C, T> {
            fn clone(&self) -> Self {
                Self { $($name: self.$name,)* variant: self.variant, declared: self.declared }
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
    /// Pushes without waiting. [`Adapter::try_push`] is its first variant.
    TryPush try_push: fn(&mut P, T) -> Push<T>;
    /// Pops without waiting. [`Adapter::try_pop`] is its first variant.
    TryPop try_pop: fn(&mut C) -> Pop<T>;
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
    /// Pushes the items in order, waiting for room for each. Returns how many it pushed, which is
    /// all of them unless the queue is closed.
    PushAll push_all: fn(&mut P, Vec<T>) -> usize;
    /// Appends up to the given number of items to the caller's buffer, which may hold some
    /// already. Returns how many it appended.
    PopInto pop_into: fn(&mut C, &mut Vec<T>, usize) -> usize;
    /// As `pop_into`, but waits for the first item. It returns 0 only if the queue is closed.
    PopMany pop_many: fn(&mut C, &mut Vec<T>, usize) -> usize;
    /// Returns a future that does what `pop_many` does.
    PopManyAsync pop_many_async: for<'a> fn(&'a mut C, &'a mut Vec<T>, usize) -> LocalFuture<'a, usize>;
    /// Drops up to the given number of the oldest items in place. Returns how many it dropped.
    Discard discard: fn(&mut C, usize) -> usize;
    /// Reserves room for one item, without waiting.
    Reserve reserve: for<'a> fn(&'a mut P) -> Reserve<'a, T>;
    /// Pops, without waiting, an item that keeps its slot until its guard is dropped.
    Hold hold: for<'a> fn(&'a mut C) -> Pop<ReadGuard<'a, T>>;
}
