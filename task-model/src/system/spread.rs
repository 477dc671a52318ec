//! The spread of many times, in constant memory.

use hdrhistogram::Histogram;

use crate::Time;

#[derive(Clone)]
pub(super) struct Spread {
    histogram: Histogram<u64>,
    /// The latest time, and how often it has come without being put in the histogram.
    latest: (Time, u64),
    max: Option<Time>,
}

impl Default for Spread {
    fn default() -> Self {
        let histogram = Histogram::new(2).expect("two digits are within the limit of five");
        Self { histogram, latest: (0, 0), max: None }
    }
}

impl Spread {
    #[inline]
    pub(super) fn add(&mut self, time: Time) {
        if time != self.latest.0 {
            self.flush();
        }
        self.latest = (time, self.latest.1 + 1);
    }

    /// Call it before reading.
    #[inline]
    pub(super) fn flush(&mut self) {
        let (time, count) = std::mem::take(&mut self.latest);
        if count > 0 {
            self.histogram.record_n(time as u64, count).expect("the histogram grows to fit");
            self.max = self.max.max(Some(time));
        }
    }

    pub(super) fn count(&self) -> u64 {
        self.histogram.len()
    }

    pub(super) fn max(&self) -> Option<Time> {
        self.max
    }

    /// The time that this share of all do not pass, rounded up by at most 1%.
    pub(super) fn quantile(&self, share: f64) -> Option<Time> {
        self.max.map(|max| max.min(self.histogram.value_at_quantile(share) as Time))
    }
}
