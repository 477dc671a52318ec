use crate::{Event, Loss, Miss};

/// What became of every tick and every reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Readings offered to the queue.
    pub offered: u64,
    /// Messages published.
    pub sent: u64,
    /// Ticks that passed while the device was stopped or detached.
    pub ticks_off: u64,
    /// Entries into ERROR.
    pub errors: u64,
    lost: [u64; Loss::ALL.len()],
    missed: [u64; Miss::ALL.len()],
}

impl Counters {
    /// Messages lost to `cause`.
    pub fn lost(&self, cause: Loss) -> u64 {
        self.lost[cause as usize]
    }

    /// Ticks missed through `cause`.
    pub fn missed_by(&self, cause: Miss) -> u64 {
        self.missed[cause as usize]
    }

    /// Ticks that gave no reading in time.
    pub fn missed(&self) -> u64 {
        self.missed.iter().sum()
    }

    /// Messages whose fate is known. With [`Device::queued`](crate::Device::queued), they make up
    /// [`offered`](Self::offered).
    pub fn settled(&self) -> u64 {
        self.sent + self.lost.iter().sum::<u64>()
    }

    /// Counts an event.
    #[inline]
    pub fn record(&mut self, event: Event) {
        match event {
            Event::Offered(_) => self.offered += 1,
            Event::Sent(_) => self.sent += 1,
            Event::Faulted(_) => self.errors += 1,
            Event::Lost(_, cause) => self.lost[cause as usize] += 1,
            Event::Missed(cause, ticks) => self.missed[cause as usize] += ticks,
            Event::Off(ticks) => self.ticks_off += ticks,
            Event::Commanded(_) | Event::Entered(_) | Event::Taken(_) => {}
        }
    }
}
