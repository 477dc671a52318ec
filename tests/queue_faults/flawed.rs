//! An unbounded channel under one lock, with flaws that need no race.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

pub(crate) const NONE: u8 = 0;
/// `pop_into` returns the length of the buffer, and not what it appended.
pub(crate) const COUNTS_BUFFER: u8 = 1;
/// The second variant of `try_pop` takes the newest item.
pub(crate) const SECOND_POP: u8 = 2;
/// What is queued outlives the consumer.
pub(crate) const KEEPS_ITEMS: u8 = 3;
/// Each push that is refused is put on record.
pub(crate) const GROWS_WHEN_CLOSED: u8 = 4;
/// No flaw: each pop retires a node, which a collector for all queues frees with many others.
pub(crate) const FREES_LATER: u8 = 5;
/// The same with a collector that never runs.
pub(crate) const NEVER_FREES: u8 = 6;
/// Pops say "closed" when the producer is gone and the queue is drained. The contract omits this.
pub(crate) const UNDECLARED_CLOSE: u8 = 7;
/// The same, but only if the queue has never held an item.
pub(crate) const CLOSES_TOO_SOON: u8 = 8;

pub(crate) struct Flawed<const FLAW: u8>;

#[derive(Default)]
struct State<T> {
    items: VecDeque<T>,
    has_held_items: bool,
    has_no_consumer: bool,
    refusals: Vec<u64>,
}

pub(crate) struct Handle<T, const FLAW: u8> {
    state: Arc<Mutex<State<T>>>,
    is_consumer: bool,
}

impl<T, const FLAW: u8> Handle<T, FLAW> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pop(&self, end: fn(&mut VecDeque<T>) -> Option<T>) -> Pop<T> {
        let mut state = self.lock();
        let closes = FLAW == UNDECLARED_CLOSE || FLAW == CLOSES_TOO_SOON && !state.has_held_items;
        match end(&mut state.items) {
            None if closes && Arc::strong_count(&self.state) == 1 => Pop::Closed,
            None => Pop::Empty,
            Some(item) => {
                if FLAW == FREES_LATER || FLAW == NEVER_FREES {
                    retire(FLAW == FREES_LATER);
                }
                Pop::Item(item)
            }
        }
    }
}

fn retire(collects: bool) {
    static RETIRED: Mutex<Vec<Box<[u8]>>> = Mutex::new(Vec::new());
    let mut retired = RETIRED.lock().unwrap_or_else(PoisonError::into_inner);
    retired.push(vec![0; 32].into());
    if collects && retired.len() == 1_500 {
        retired.clear();
    }
}

impl<T, const FLAW: u8> Drop for Handle<T, FLAW> {
    fn drop(&mut self) {
        let mut state = self.lock();
        state.has_no_consumer |= self.is_consumer;
        if self.is_consumer && FLAW != KEEPS_ITEMS {
            state.items.clear();
        }
    }
}

impl<T: Item, const FLAW: u8> Adapter<T> for Flawed<FLAW> {
    type Producer = Handle<T, FLAW>;
    type Consumer = Handle<T, FLAW>;

    const CONTRACT: Contract =
        Contract::STRICT.unbounded().drops_items_with_consumers().drops_items_promptly();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let state = Arc::<Mutex<State<T>>>::default();
        (Handle { state: state.clone(), is_consumer: false }, Handle { state, is_consumer: true })
    }

    fn try_push(handle: &mut Self::Producer, item: T) -> Push<T> {
        let mut state = handle.lock();
        if state.has_no_consumer {
            state.refusals.extend((FLAW == GROWS_WHEN_CLOSED).then_some(0));
            return Push::Closed;
        }
        state.has_held_items = true;
        state.items.push_back(item);
        Push::Done
    }

    fn try_pop(handle: &mut Self::Consumer) -> Pop<T> {
        handle.pop(VecDeque::pop_front)
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.try_pop(|handle| {
            handle.pop(if FLAW == SECOND_POP { VecDeque::pop_back } else { VecDeque::pop_front })
        });
        can.pop_into(|handle, buffer, most| {
            let mut state = handle.lock();
            let count = state.items.len().min(most);
            buffer.extend(state.items.drain(..count));
            if FLAW == COUNTS_BUFFER { buffer.len() } else { count }
        });
    }
}

/// A queue of integers alone, which may keep only their low half.
pub(crate) struct Integers<const TRUNCATES: bool>;

impl<const TRUNCATES: bool> Adapter<u64> for Integers<TRUNCATES> {
    type Producer = Handle<u64, NONE>;
    type Consumer = Handle<u64, NONE>;

    const CONTRACT: Contract = Contract::STRICT.unbounded().closes_without_consumers();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        Flawed::<NONE>::create(capacity)
    }

    fn try_push(handle: &mut Self::Producer, item: u64) -> Push<u64> {
        Flawed::<NONE>::try_push(handle, if TRUNCATES { item & 0xffff_ffff } else { item })
    }

    fn try_pop(handle: &mut Self::Consumer) -> Pop<u64> {
        Flawed::<NONE>::try_pop(handle)
    }
}
