//! How the items of each [`Mode`](crate::Mode) go in and come out, compiled for each queue.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use oracle::{Adapter, Capabilities, Item, LocalFuture, Pop, Push};

use crate::receipts::{END, Receipts, Words};
use crate::workers::Signals;

/// The calls of one mode on one queue.
pub(crate) trait Calls<const N: usize>: 'static {
    type Adapter: Adapter<Words<N>>;

    /// Something that pushes the items of a range of identities. One that the queue will not take
    /// shows in the account as lost.
    fn sender(capacity: usize) -> impl FnMut(&mut Producer<Self, N>, Range<u64>, &Signals);

    /// Pops until [`END`] comes.
    fn receive(consumer: &mut Consumer<Self, N>, capacity: usize, signals: &Signals) -> Receipts;
}

pub(crate) type Producer<C, const N: usize> =
    <<C as Calls<N>>::Adapter as Adapter<Words<N>>>::Producer;
pub(crate) type Consumer<C, const N: usize> =
    <<C as Calls<N>>::Adapter as Adapter<Words<N>>>::Consumer;

/// The calls of a mode that moves one item at a time.
pub(crate) trait Singly<A: Adapter<T>, T: Item>: 'static {
    fn push() -> impl Fn(&mut A::Producer, T) -> Push<T>;
    fn pop() -> impl Fn(&mut A::Consumer) -> Pop<T>;
}

pub(crate) enum Trying {}
pub(crate) enum Blocking {}
pub(crate) enum Awaiting {}

const SUPPORTED: &str = "only a mode that the queue supports is run";

impl<A: Adapter<T>, T: Item> Singly<A, T> for Trying {
    fn push() -> impl Fn(&mut A::Producer, T) -> Push<T> {
        A::try_push
    }

    fn pop() -> impl Fn(&mut A::Consumer) -> Pop<T> {
        A::try_pop
    }
}

// The capabilities are constants, so these become direct calls.
impl<A: Adapter<T>, T: Item> Singly<A, T> for Blocking {
    #[inline(always)]
    fn push() -> impl Fn(&mut A::Producer, T) -> Push<T> {
        Capabilities::of::<A>().push.expect(SUPPORTED)
    }

    #[inline(always)]
    fn pop() -> impl Fn(&mut A::Consumer) -> Pop<T> {
        Capabilities::of::<A>().pop.expect(SUPPORTED)
    }
}

impl<A: Adapter<T>, T: Item> Singly<A, T> for Awaiting {
    #[inline(always)]
    fn push() -> impl Fn(&mut A::Producer, T) -> Push<T> {
        let (push, task) = (Capabilities::of::<A>().push_async.expect(SUPPORTED), Task::new());
        move |producer, item| task.finish(push(producer, item))
    }

    #[inline(always)]
    fn pop() -> impl Fn(&mut A::Consumer) -> Pop<T> {
        let (pop, task) = (Capabilities::of::<A>().pop_async.expect(SUPPORTED), Task::new());
        move |consumer| task.finish(pop(consumer))
    }
}

/// The least executor: one task on this thread, which sleeps until the task is woken.
struct Task(Waker);

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Task {
    fn new() -> Self {
        Self(Arc::new(Unparker(thread::current())).into())
    }

    #[inline(always)]
    fn finish<R>(&self, mut future: LocalFuture<'_, R>) -> R {
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&self.0)) {
                Poll::Ready(result) => return result,
                Poll::Pending => thread::park(),
            }
        }
    }
}

/// Adapter `A`, through the calls of `M`.
pub(crate) struct OneByOne<A, M>(PhantomData<(A, M)>);

impl<A: Adapter<Words<N>>, M: Singly<A, Words<N>>, const N: usize> Calls<N> for OneByOne<A, M> {
    type Adapter = A;

    #[inline(always)]
    fn sender(_capacity: usize) -> impl FnMut(&mut A::Producer, Range<u64>, &Signals) {
        let push = M::push();
        #[inline(always)]
        move |producer, ids, signals| {
            for id in ids {
                let mut polls = 0;
                while matches!(push(producer, Words::new(id)), Push::Full)
                    && signals.pause(&mut polls)
                {}
            }
        }
    }

    #[inline(always)]
    fn receive(consumer: &mut A::Consumer, _capacity: usize, signals: &Signals) -> Receipts {
        let pop = M::pop();
        let (mut runs, mut run, mut polls) = (Vec::new(), 0..0, 0);
        loop {
            let id = match pop(consumer) {
                Pop::Item(item) => item.id(),
                Pop::Empty if signals.pause(&mut polls) => continue,
                _ => break,
            };
            polls = 0;
            if id != run.end {
                std::hint::cold_path();
                if id == END {
                    break;
                }
                runs.push(run);
                run = id..id;
            }
            run.end += 1;
        }
        runs.push(run);
        Receipts(runs)
    }
}
