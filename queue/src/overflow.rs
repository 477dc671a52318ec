/// What a push does when the queue is full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overflow {
    /// Wait for room. Nothing is lost, and the producer goes at the consumer's pace.
    #[default]
    Wait,
    /// Refuse the new value at once, and hand it back.
    DropNew,
    /// Evict the oldest value to make room, and hand that back.
    Latest,
}
