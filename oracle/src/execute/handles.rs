use super::Outcome;
use super::borrowed::Borrows;
use super::erased::{ErasedConsumer, ErasedHandle, ErasedProducer, declared};
use crate::script::{Handle, Lane, Op, Wait};
use crate::{Adapter, Capabilities, ItemId, Script, Tracked};

/// The handles of one queue that one thread holds.
#[derive(Default)]
pub struct Handles([Option<Box<dyn ErasedHandle>>; 2 * Script::MAX_HANDLES]);

/// What the main thread keeps from the first lane to the last.
#[derive(Default)]
pub struct MainThread {
    // Declared first, so that they are dropped before the handles that they borrow.
    pub(super) borrows: Borrows,
    pub(super) handles: Handles,
    pub(super) has_raced: bool,
}

pub(crate) fn open<A: Adapter<T>, T: Tracked>(script: &Script) -> Handles {
    let can = Capabilities::of::<A>();
    let (producer, consumer) = A::create(script.capacity);
    let mut handles = Handles::default();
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
    handles
}

impl Handles {
    /// Where this handle is kept; empty if it is dropped or held elsewhere.
    pub fn slot(&mut self, handle: Handle) -> &mut Option<Box<dyn ErasedHandle>> {
        &mut self.0[handle.index()]
    }

    /// Pushes and pops a blank item `times` times. Returns the first wrong outcome, if any.
    pub(super) fn turn(&mut self, times: u32) -> Outcome {
        let [Some(producer), Some(consumer), ..] = &mut self.0 else {
            unreachable!("the queue is new")
        };
        for _ in 0..times {
            match producer.call(Op::Push(Wait::No), ItemId::BLANK) {
                Outcome::Done => {}
                wrong => return wrong,
            }
            match consumer.call(Op::Pop(Wait::No), ItemId::BLANK) {
                Outcome::Item(ItemId::BLANK) => {}
                wrong => return wrong,
            }
        }
        Outcome::Done
    }
}

impl MainThread {
    /// Takes out the handles that a racing lane uses.
    pub fn lend(&mut self, script: &Script, lane: Lane) -> Handles {
        let mut lent = Handles::default();
        for step in script.blocks(lane).flat_map(|(_, steps)| steps) {
            assert!(self.borrows[step.handle.index()].is_none(), "a borrowed handle is not lent");
            if let Some(erased) = self.handles.slot(step.handle).take() {
                *lent.slot(step.handle) = Some(erased);
            }
        }
        lent
    }

    /// Puts back what a lane has not dropped.
    pub fn take_back(&mut self, lent: Handles) {
        for (slot, erased) in self.handles.0.iter_mut().zip(lent.0) {
            *slot = slot.take().or(erased);
        }
    }
}
