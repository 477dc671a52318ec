//! Faults that are planted between the checks and a real queue.

use std::{marker::PhantomData, mem::ManuallyDrop};

use queue::ring::{self, Consumer, Producer};
use queue::{PushError, primitives::Atomics};
use qverify::{Adapter, Contract, Item, Pop, Push};

/// Makes the queue one item larger than was asked.
pub(super) struct OneTooMany<A>(PhantomData<A>);

/// Queues a blank item in place of the one that it was given.
pub(super) struct LosesSeq<A>(PhantomData<A>);

macro_rules! altered {
    ($adapter:ident, $capacity:expr, $item:expr) => {
        impl<T: Item, A: Adapter<T>> Adapter<T> for $adapter<A> {
            type Producer = A::Producer;
            type Consumer = A::Consumer;

            const CONTRACT: Contract = A::CONTRACT;

            fn create(capacity: usize) -> (A::Producer, A::Consumer) {
                A::create($capacity(capacity))
            }

            fn try_push(producer: &mut A::Producer, item: T) -> Push<T> {
                A::try_push(producer, $item(item))
            }

            fn try_pop(consumer: &mut A::Consumer) -> Pop<T> {
                A::try_pop(consumer)
            }
        }
    };
}

altered!(OneTooMany, |capacity| capacity + 1, |item| item);
altered!(LosesSeq, |capacity| capacity, |_item| T::default());

/// A ring that does not know that its items need dropping.
pub(super) struct LeaksOnDrop<P>(PhantomData<P>);

impl<T: Item, P: Atomics> Adapter<T> for LeaksOnDrop<P> {
    type Producer = Producer<'static, ManuallyDrop<T>, P>;
    type Consumer = Consumer<'static, ManuallyDrop<T>, P>;

    const CONTRACT: Contract = Contract::STRICT.closes_on_drop();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        ring::with_primitives(capacity)
    }

    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        let Err(refusal) = producer.try_push(ManuallyDrop::new(item)) else { return Push::Done };
        let result =
            if matches!(refusal, PushError::Closed(_)) { Push::Closed } else { Push::Full };
        drop(ManuallyDrop::into_inner(refusal.into_inner()));
        result
    }

    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        consumer.try_pop().map(ManuallyDrop::into_inner).into()
    }
}
