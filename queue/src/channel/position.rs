//! The head and the tail are each one word: a lap, an index within it, and two flags.

/// In the head or the tail: a call on the other side sleeps until this end moves.
pub(super) const WATCHED: usize = 1;
/// In the tail: no more is pushed.
pub(super) const CLOSED: usize = 2;
const FLAGS: usize = WATCHED | CLOSED;
/// From one index to the next.
const STEP: usize = FLAGS + 1;

/// A head or a tail without its flags.
#[inline]
pub(super) fn position(end: usize) -> usize {
    end & !FLAGS
}

/// The arithmetic of positions. A lap is a power of two long, so that positions may wrap around
/// at any capacity.
#[derive(Clone, Copy)]
pub(super) struct Laps {
    capacity: usize,
    lap: usize,
}

impl Laps {
    pub(super) fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "a channel needs a capacity of at least 1");
        assert!(capacity <= usize::MAX >> 6, "a channel's capacity must leave room to count laps");
        Self { capacity, lap: capacity.next_power_of_two() * STEP }
    }

    /// The positions of the first lap.
    pub(super) fn first(self) -> impl Iterator<Item = usize> {
        (0..self.capacity).map(|index| index * STEP)
    }

    #[inline]
    pub(super) fn index(self, end: usize) -> usize {
        (end & (self.lap - 1)) / STEP
    }

    /// One slot on, with the same flags.
    #[inline]
    pub(super) fn next(self, end: usize) -> usize {
        let index = self.index(end);
        if index + 1 < self.capacity { end + STEP } else { self.next_lap(end - index * STEP) }
    }

    /// The same slot one lap on.
    #[inline]
    pub(super) fn next_lap(self, end: usize) -> usize {
        end.wrapping_add(self.lap)
    }

    /// How many slots `tail` is ahead of `head`.
    pub(super) fn distance(self, head: usize, tail: usize) -> usize {
        let laps = (tail & !(self.lap - 1)).wrapping_sub(head & !(self.lap - 1)) / self.lap;
        (laps * self.capacity + self.index(tail)).wrapping_sub(self.index(head))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_keep_their_flags_and_distance_when_the_word_wraps_around() {
        for capacity in [1, 2, 3, 5, 8] {
            let laps = Laps::new(capacity);
            let mut head = 0_usize.wrapping_sub(2 * laps.lap) | WATCHED;
            let mut tail = laps.next_lap(position(head)) | CLOSED;
            for step in 0..4 * capacity {
                assert_eq!(laps.index(head), step % capacity);
                assert_eq!((head & FLAGS, tail & FLAGS), (WATCHED, CLOSED));
                assert_eq!(laps.distance(head, tail), capacity);
                (head, tail) = (laps.next(head), laps.next(tail));
            }
        }
    }
}
