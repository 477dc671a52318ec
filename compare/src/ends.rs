//! A queue's two ends behind a pointer, for the measures in which a call's own cost is too small
//! to matter and is the same for every queue.

use oracle::{Adapter, Capabilities, Pop, Push};

use crate::Mode;
use crate::receipts::Words;
use crate::workers::Signals;

pub(crate) type Word = Words<1>;

/// Which push to call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Push(Mode),
    /// The one that evicts the oldest item. A queue whose policy that is has no other.
    Overwrite,
}

trait PushEnd: Send {
    fn push(&mut self, call: Call, item: Word) -> Push<Word>;
}

trait PopEnd: Send {
    fn pop(&mut self, mode: Mode) -> Pop<Word>;
}

// The alignment keeps the two handles off each other's cache lines.
#[repr(align(128))]
struct Producer<A: Adapter<Word>>(A::Producer);

#[repr(align(128))]
struct Consumer<A: Adapter<Word>>(A::Consumer);

impl<A: Adapter<Word>> PushEnd for Producer<A> {
    fn push(&mut self, call: Call, item: Word) -> Push<Word> {
        let can = Capabilities::of::<A>();
        match (call, can.push, can.overwrite) {
            (Call::Push(Mode::Blocking), Some(push), _) => push(&mut self.0, item),
            (Call::Overwrite, _, Some(overwrite)) => overwrite(&mut self.0, item),
            _ => A::try_push(&mut self.0, item),
        }
    }
}

impl<A: Adapter<Word>> PopEnd for Consumer<A> {
    fn pop(&mut self, mode: Mode) -> Pop<Word> {
        match Capabilities::of::<A>().pop {
            Some(pop) if mode == Mode::Blocking => pop(&mut self.0),
            _ => A::try_pop(&mut self.0),
        }
    }
}

pub(crate) struct Sender(Box<dyn PushEnd>);

pub(crate) struct Receiver(Box<dyn PopEnd>);

/// Makes a queue of some capacity.
pub(crate) type Open = fn(usize) -> (Sender, Receiver);

/// The [`Open`] for adapter `A`.
pub(crate) fn open<A: Adapter<Word>>(capacity: usize) -> (Sender, Receiver) {
    let (producer, consumer) = A::create(capacity);
    (Sender(Box::new(Producer::<A>(producer))), Receiver(Box::new(Consumer::<A>(consumer))))
}

impl Sender {
    /// Calls once.
    pub(crate) fn offer(&mut self, call: Call, id: u64) -> Push<Word> {
        self.0.push(call, Word::new(id))
    }

    /// Calls until the queue is not full.
    pub(crate) fn send(&mut self, call: Call, id: u64, signals: &Signals) -> Push<Word> {
        let mut polls = 0;
        loop {
            match self.offer(call, id) {
                Push::Full if signals.pause(&mut polls) => {}
                outcome => return outcome,
            }
        }
    }
}

impl Receiver {
    /// The identity of the next item, unless none will come.
    pub(crate) fn receive(&mut self, mode: Mode, signals: &Signals) -> Option<u64> {
        let mut polls = 0;
        loop {
            match self.0.pop(mode) {
                Pop::Item(item) => return Some(item.id()),
                Pop::Empty if signals.pause(&mut polls) => {}
                _ => return None,
            }
        }
    }
}
