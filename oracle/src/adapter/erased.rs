//! An adapter's handles, with their types erased.

use std::task::Context;

use crate::execute::{Borrow, ErasedHandle, Handles, Outcome};
use crate::script::{Handle, Op, Wait};
use crate::{Adapter, Capabilities, ItemId, LocalFuture, Pop, Reserve, Script, Tracked};

type CapabilitiesOf<A, T> =
    Capabilities<<A as Adapter<T>>::Producer, <A as Adapter<T>>::Consumer, T>;

struct ErasedProducer<A: Adapter<T>, T: Tracked>(A::Producer, CapabilitiesOf<A, T>);

struct ErasedConsumer<A: Adapter<T>, T: Tracked>(A::Consumer, CapabilitiesOf<A, T>);

pub(crate) fn open<A: Adapter<T>, T: Tracked>(script: &Script, handles: &mut Handles) {
    let can = Capabilities::of::<A>();
    let (producer, consumer) = A::create(script.capacity);
    for number in 1..script.producers as u8 {
        let clone = declared(can.clone_producer)(&producer);
        *handles.slot(Handle::Producer(number)) =
            Some(Box::new(ErasedProducer::<A, T>(clone, can.clone())));
    }
    for number in 1..script.consumers as u8 {
        let clone = declared(can.clone_consumer)(&consumer);
        *handles.slot(Handle::Consumer(number)) =
            Some(Box::new(ErasedConsumer::<A, T>(clone, can.clone())));
    }
    *handles.slot(Handle::Producer(0)) =
        Some(Box::new(ErasedProducer::<A, T>(producer, can.clone())));
    *handles.slot(Handle::Consumer(0)) = Some(Box::new(ErasedConsumer::<A, T>(consumer, can)));
}

fn declared<F>(capability: Option<F>) -> F {
    capability.expect("scripts use only what the adapter declares")
}

fn done<R>(_result: R) -> Outcome {
    Outcome::Done
}

fn batch<T: Tracked>(first: ItemId, items: u8) -> Vec<T> {
    (0..items.into()).map(|offset: u32| T::new(ItemId(first.0 + offset))).collect()
}

/// A caller's buffer that holds `kept` blank items.
fn buffer<T: Tracked>(kept: u8) -> Vec<T> {
    (0..kept).map(|_| T::new(ItemId::BLANK)).collect()
}

/// What a call did that says it appended `count` items to such a buffer.
fn appended<T: Tracked>(buffer: &[T], kept: u8, count: usize, wait: Wait) -> Outcome {
    match buffer.split_at_checked(kept.into()) {
        Some((old, new))
            if new.len() == count && old.iter().all(|item| item.id() == ItemId::BLANK) =>
        {
            if count == 0 && wait.is_endless() {
                Outcome::Closed
            } else {
                Outcome::Items(new.iter().map(T::id).collect())
            }
        }
        _ => Outcome::WrongBuffer,
    }
}

fn polled<'a, R: Into<Outcome> + 'a>(
    mut future: LocalFuture<'a, R>,
) -> (Outcome, Option<Borrow<'a>>) {
    let poller = move |context: &mut Context<'_>| future.as_mut().poll(context).map(R::into);
    (Outcome::Done, Some(Borrow::Poller(Box::new(poller))))
}

impl<A: Adapter<T>, T: Tracked> ErasedHandle for ErasedProducer<A, T> {
    fn select(&mut self, variant: u8) {
        self.1.select::<A>(variant);
    }

    fn call(&mut self, op: Op, item: ItemId) -> Outcome {
        let Self(producer, can) = self;
        match op {
            Op::Push(Wait::No) => declared(can.try_push)(producer, T::new(item)).into(),
            Op::Push(wait) => match wait.timeout() {
                Some(timeout) => declared(can.push_timeout)(producer, T::new(item), timeout).into(),
                None => declared(can.push)(producer, T::new(item)).into(),
            },
            Op::Overwrite => declared(can.overwrite)(producer, T::new(item)).into(),
            Op::PushBatch { items, spare } => {
                let room = usize::from(items) + usize::from(spare);
                Outcome::Count(declared(can.push_batch)(producer, room, batch(item, items)))
            }
            Op::PushAll(items) => {
                Outcome::Count(declared(can.push_all)(producer, batch(item, items)))
            }
            Op::Len => Outcome::Count(declared(can.producer_len)(producer)),
            Op::IsFull => Outcome::Flag(declared(can.is_full)(producer)),
            Op::Close => {
                declared(can.producer_close)(producer);
                Outcome::Done
            }
            Op::Clone => done(declared(can.clone_producer)(producer)),
            _ => unreachable!("a producer has no call {op:?}"),
        }
    }

    fn lend(&mut self, op: Op, item: ItemId) -> (Outcome, Option<Borrow<'_>>) {
        let Self(producer, can) = self;
        match op {
            Op::StartPush => polled(declared(can.push_async)(producer, T::new(item))),
            Op::Reserve => match declared(can.reserve)(producer) {
                Reserve::Permit(fill) => {
                    (Outcome::Done, Some(Borrow::Permit(Box::new(|id| fill(T::new(id))))))
                }
                Reserve::Full => (Outcome::Full, None),
                Reserve::Closed => (Outcome::Closed, None),
            },
            _ => unreachable!("a producer lends nothing to {op:?}"),
        }
    }
}

impl<A: Adapter<T>, T: Tracked> ErasedHandle for ErasedConsumer<A, T> {
    fn select(&mut self, variant: u8) {
        self.1.select::<A>(variant);
    }

    fn call(&mut self, op: Op, _item: ItemId) -> Outcome {
        let Self(consumer, can) = self;
        match op {
            Op::Pop(Wait::No) => declared(can.try_pop)(consumer).into(),
            Op::Pop(wait) => match wait.timeout() {
                Some(timeout) => declared(can.pop_timeout)(consumer, timeout).into(),
                None => declared(can.pop)(consumer).into(),
            },
            Op::PopBatch(items) => Outcome::Items(
                declared(can.pop_batch)(consumer, items.into()).iter().map(T::id).collect(),
            ),
            Op::PopInto { most, kept, wait } => {
                let call = declared(if wait == Wait::No { can.pop_into } else { can.pop_many });
                let mut buffer = buffer(kept);
                let count = call(consumer, &mut buffer, most.into());
                appended(&buffer, kept, count, wait)
            }
            Op::Discard(items) => Outcome::Count(declared(can.discard)(consumer, items.into())),
            Op::Clear => {
                declared(can.clear)(consumer);
                Outcome::Done
            }
            Op::Iterate => {
                let mut seen = Vec::new();
                declared(can.iterate)(consumer, &mut |item| {
                    assert!(seen.len() < 1 << 24, "the iteration does not end");
                    seen.push(item.id());
                });
                Outcome::Items(seen.into())
            }
            Op::Len => Outcome::Count(declared(can.consumer_len)(consumer)),
            Op::IsEmpty => Outcome::Flag(declared(can.is_empty)(consumer)),
            Op::Close => {
                declared(can.consumer_close)(consumer);
                Outcome::Done
            }
            Op::Clone => done(declared(can.clone_consumer)(consumer)),
            _ => unreachable!("a consumer has no call {op:?}"),
        }
    }

    fn lend(&mut self, op: Op, _item: ItemId) -> (Outcome, Option<Borrow<'_>>) {
        let Self(consumer, can) = self;
        match op {
            Op::StartPop => polled(declared(can.pop_async)(consumer)),
            Op::StartPopInto { most, kept } => {
                let call = declared(can.pop_many_async);
                polled(Box::pin(async move {
                    let mut buffer = buffer(kept);
                    let count = call(consumer, &mut buffer, most.into()).await;
                    appended(&buffer, kept, count, Wait::Await)
                }))
            }
            Op::StartStream => {
                let mut stream = declared(can.stream)(consumer);
                polled(Box::pin(std::future::poll_fn(move |context| {
                    stream.as_mut().poll_next(context).map(Pop::or_closed)
                })))
            }
            Op::Hold => match declared(can.hold)(consumer) {
                Pop::Item(guard) => {
                    let id = guard.id();
                    (Outcome::Item(id), Some(Borrow::Guard(Box::new(move || guard.id() == id))))
                }
                Pop::Empty => (Outcome::Empty, None),
                Pop::Closed => (Outcome::Closed, None),
                Pop::TimedOut => (Outcome::TimedOut, None),
            },
            _ => unreachable!("a consumer lends nothing to {op:?}"),
        }
    }
}
