//! A bounded queue that counts its room in an atomic, with faults that need a race.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::task::{Context, Poll, Waker};

use qverify::queue::Shared;
use qverify::queue::primitives::{Atomic, Change, Primitives};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, Reserve};

pub(crate) const NONE: u8 = 0;
/// `len` may read a new count of pops beside an old count of pushes.
pub(crate) const STALE_LEN: u8 = 1;
/// A push that has lost two exchanges takes room without looking.
pub(crate) const SKIPS_CHECK: u8 = 2;
/// A push leaves the notification to another that is busy with its own.
pub(crate) const ONE_NOTIFIER: u8 = 3;
/// A future that is cancelled looks for items before it leaves the wait list, and not after.
pub(crate) const LATE_CANCEL: u8 = 4;
/// A permit notifies before it gives its room back.
pub(crate) const EARLY_RELEASE: u8 = 5;
/// A batch wakes one waiter, however many items it brings.
pub(crate) const BATCH_WAKES_ONE: u8 = 6;

pub(crate) struct Racy<P, const FAULT: u8>(PhantomData<P>);

pub(crate) struct Queue<T: Item, P: Primitives, const FAULT: u8> {
    capacity: usize,
    taken: P::Atomic<usize>,
    pushes: P::Atomic<usize>,
    pops: P::Atomic<usize>,
    notifiers: P::Atomic<usize>,
    state: P::Mutex<State<T>>,
    has_items: P::Condvar,
    has_room: P::Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    /// Each waiting future's address, and its waker.
    futures: VecDeque<(usize, Waker)>,
}

impl<T> State<T> {
    fn wake_a_future(&mut self) {
        self.futures.pop_front().into_iter().for_each(|(_, waker)| waker.wake());
    }
}

impl<T: Item, P: Primitives, const FAULT: u8> Queue<T, P, FAULT> {
    fn take_room(&self) -> bool {
        for losses in 0.. {
            if FAULT == SKIPS_CHECK && losses == 2 {
                self.taken.modify(Change::Add, 1, SeqCst);
                break;
            }
            let taken = self.taken.load(SeqCst);
            if taken >= self.capacity {
                return false;
            }
            if self.taken.compare_exchange(taken, taken + 1, SeqCst, SeqCst).is_ok() {
                break;
            }
        }
        true
    }

    fn wait_for_room(&self) {
        let mut state = P::lock(&self.state);
        while !self.take_room() {
            state = P::wait(&self.has_room, state, None).0;
        }
    }

    fn notify_room(&self) {
        let _state = P::lock(&self.state);
        P::notify_all(&self.has_room);
    }

    fn fill(&self, item: T, notifies: bool) {
        let mut state = P::lock(&self.state);
        state.items.push_back(item);
        self.pushes.modify(Change::Add, 1, Relaxed);
        state.wake_a_future();
        drop(state);
        if FAULT == ONE_NOTIFIER {
            if self.notifiers.modify(Change::Add, 1, SeqCst) == 0 {
                P::notify_one(&self.has_items);
            }
            self.notifiers.modify(Change::Sub, 1, SeqCst);
        } else if notifies {
            P::notify_one(&self.has_items);
        }
    }

    fn pop(&self, state: &mut State<T>) -> Option<T> {
        let item = state.items.pop_front()?;
        self.pops.modify(Change::Add, 1, Release);
        self.taken.modify(Change::Sub, 1, SeqCst);
        P::notify_all(&self.has_room);
        Some(item)
    }

    fn len(&self) -> usize {
        let pops = self.pops.load(if FAULT == STALE_LEN { Relaxed } else { Acquire });
        self.pushes.load(Relaxed).wrapping_sub(pops).min(self.capacity)
    }
}

struct Permit<'a, T: Item, P: Primitives, const FAULT: u8>(&'a Queue<T, P, FAULT>);

impl<T: Item, P: Primitives, const FAULT: u8> Permit<'_, T, P, FAULT> {
    fn fill(self, item: T) {
        std::mem::ManuallyDrop::new(self).0.fill(item, true);
    }
}

impl<T: Item, P: Primitives, const FAULT: u8> Drop for Permit<'_, T, P, FAULT> {
    fn drop(&mut self) {
        if FAULT == EARLY_RELEASE {
            self.0.notify_room();
        }
        self.0.taken.modify(Change::Sub, 1, SeqCst);
        if FAULT != EARLY_RELEASE {
            self.0.notify_room();
        }
    }
}

struct PopFuture<'a, T: Item, P: Primitives, const FAULT: u8>(&'a Queue<T, P, FAULT>);

impl<T: Item, P: Primitives, const FAULT: u8> PopFuture<'_, T, P, FAULT> {
    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl<T: Item, P: Primitives, const FAULT: u8> Future for PopFuture<'_, T, P, FAULT> {
    type Output = Pop<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Pop<T>> {
        let mut state = P::lock(&self.0.state);
        state.futures.retain(|(address, _)| *address != self.address());
        let Some(item) = self.0.pop(&mut state) else {
            state.futures.push_back((self.address(), context.waker().clone()));
            return Poll::Pending;
        };
        Poll::Ready(Pop::Item(item))
    }
}

impl<T: Item, P: Primitives, const FAULT: u8> Drop for PopFuture<'_, T, P, FAULT> {
    fn drop(&mut self) {
        let was_empty = FAULT == LATE_CANCEL && P::lock(&self.0.state).items.is_empty();
        let mut state = P::lock(&self.0.state);
        state.futures.retain(|(address, _)| *address != self.address());
        if !was_empty && !state.items.is_empty() {
            state.wake_a_future();
        }
    }
}

impl<T: Item, P: Primitives, const FAULT: u8> Adapter<T> for Racy<P, FAULT> {
    type Producer = Shared<Queue<T, P, FAULT>, P>;
    type Consumer = Self::Producer;

    const CONTRACT: Contract = Contract::STRICT.spurious_full().approximate_len();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Shared::new(Queue {
            capacity,
            taken: Atomic::new(0),
            pushes: Atomic::new(0),
            pops: Atomic::new(0),
            notifiers: Atomic::new(0),
            state: P::mutex(State { items: VecDeque::new(), futures: VecDeque::new() }),
            has_items: P::condvar(),
            has_room: P::condvar(),
        });
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        if !queue.take_room() {
            return Push::Full;
        }
        queue.fill(item, true);
        Push::Done
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(queue.pop(&mut P::lock(&queue.state)))
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Shared::clone).clone_consumer(Shared::clone);
        can.producer_len(|queue| queue.len());
        can.push(|queue, item| {
            queue.wait_for_room();
            queue.fill(item, true);
            Push::Done
        });
        can.push_all(|queue, items| {
            let count = items.len();
            for (index, item) in items.into_iter().enumerate() {
                queue.wait_for_room();
                queue.fill(item, FAULT != BATCH_WAKES_ONE || index == 0);
            }
            count
        });
        can.pop(|queue| {
            let is_empty = |state: &State<T>| state.items.is_empty();
            let mut state = P::wait_while(&queue.has_items, P::lock(&queue.state), None, is_empty);
            Pop::or_empty(queue.pop(&mut state))
        });
        can.pop_async(|queue| Box::pin(PopFuture(&**queue)));
        can.reserve(|queue| {
            if !queue.take_room() {
                return Reserve::Full;
            }
            let permit = Permit(&**queue);
            Reserve::Permit(Box::new(|item| permit.fill(item)))
        });
    }
}
