use crate::Frame;

/// The last frames that were written to the bus. A new one overwrites the oldest.
#[derive(Clone, Debug, Default)]
pub struct History {
    frames: [Option<Frame>; History::CAPACITY],
    next: usize,
}

impl History {
    /// How many frames are kept.
    pub const CAPACITY: usize = 16;

    pub(crate) fn store(&mut self, frame: Frame) {
        self.frames[self.next] = Some(frame);
        self.next = (self.next + 1) % Self::CAPACITY;
    }

    /// The frames, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        let (newer, older) = self.frames.split_at(self.next);
        older.iter().chain(newer).flatten()
    }
}
