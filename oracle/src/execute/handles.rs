use super::borrowed::Borrows;
use super::{ErasedHandle, Outcome};
use crate::script::{Handle, Lane, Op, Wait};
use crate::{ItemId, Script};

/// The handles of one queue that one thread holds.
pub struct Handles {
    slots: Vec<Option<Box<dyn ErasedHandle>>>,
    /// By [`Lane::number`]. They are worked out before the race, which is run far more often.
    first_items: [ItemId; Lane::COUNT],
}

/// What the main thread keeps from the first lane to the last.
pub struct MainThread {
    // Declared first, so that they are dropped before the handles that they borrow.
    pub(super) borrows: Borrows,
    pub(super) handles: Handles,
    pub(super) has_raced: bool,
}

impl Handles {
    /// A place for each of the script's handles.
    pub fn for_script(script: &Script) -> Self {
        let mut first_items = [ItemId::BLANK; Lane::COUNT];
        script.lanes().for_each(|lane| first_items[lane.number()] = script.first_item(lane));
        let slots = (0..2 * script.producers.max(script.consumers)).map(|_| None).collect();
        Self { slots, first_items }
    }

    pub(super) fn first_item(&self, lane: Lane) -> ItemId {
        self.first_items[lane.number()]
    }

    /// Where this handle is kept; empty if it is dropped or held elsewhere.
    pub fn slot(&mut self, handle: Handle) -> &mut Option<Box<dyn ErasedHandle>> {
        &mut self.slots[handle.index()]
    }

    /// Pushes and pops a blank item `times` times. Returns the first wrong outcome, if any.
    pub(super) fn turn(&mut self, times: u32) -> Outcome {
        let [Some(producer), Some(consumer), ..] = &mut self.slots[..] else {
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
        let Handles { slots, first_items } = &self.handles;
        let mut lent =
            Handles { slots: slots.iter().map(|_| None).collect(), first_items: *first_items };
        for step in script.blocks(lane).flat_map(|(_, steps)| steps) {
            assert!(self.borrows.of(step.handle).is_none(), "a borrowed handle is not lent");
            if let Some(erased) = self.handles.slot(step.handle).take() {
                *lent.slot(step.handle) = Some(erased);
            }
        }
        lent
    }

    /// Puts back what a lane has not dropped.
    pub fn take_back(&mut self, mut lent: Handles) {
        for (index, erased) in lent.slots.iter_mut().enumerate() {
            if erased.is_some() {
                self.handles.slots[index] = erased.take();
            }
        }
    }
}
