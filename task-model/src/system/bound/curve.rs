//! The most messages that can be pushed within any length of time.

use crate::Time;
use crate::system::arrivals::{Pattern, UNBOUNDED};

/// For how many messages in a row a curve lists the least span.
pub(super) const LISTED: i64 = 32;

/// A sum that stops at [`UNBOUNDED`].
#[inline]
pub(super) fn add(a: i64, b: i64) -> i64 {
    (a + b).min(UNBOUNDED)
}

/// A product that stops at [`UNBOUNDED`].
#[inline]
pub(super) fn times(a: i64, b: i64) -> i64 {
    a.saturating_mul(b).min(UNBOUNDED)
}

/// Pushes that follow a pattern of arrivals, each after a delay that varies by up to `jitter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stream {
    pub(super) pattern: Pattern,
    pub(super) jitter: Time,
    /// The messages for each arrival.
    pub(super) size: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Curve {
    pub(super) streams: Vec<Stream>,
    /// The least time from a push to itself, to the next, to the one after that, and so on. It is
    /// tighter than the streams, and complete for spans below `listed_below`.
    spans: Vec<Time>,
    pub(super) listed_below: Time,
}

impl Curve {
    /// The pushes of some streams, of which `count` in a row are also known to span `least(count)`.
    pub(super) fn new(streams: Vec<Stream>, least: impl Fn(i64) -> Time) -> Self {
        let loose = Self { streams, ..Self::default() };
        let mut spans = vec![0];
        for count in 2..=LISTED {
            let known = least(count).clamp(spans[spans.len() - 1], UNBOUNDED);
            spans.push(first_with(known, 1, |length| loose.most_in(length) >= count));
        }
        Self { listed_below: spans[spans.len() - 1], spans, ..loose }
    }

    /// The pushes of several senders together.
    pub(super) fn sum<'a>(curves: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self { listed_below: UNBOUNDED, ..Self::default() };
        for curve in curves {
            sum.spans.extend(&curve.spans);
            sum.listed_below = sum.listed_below.min(curve.listed_below);
            for stream in &curve.streams {
                // Streams that part and meet again would otherwise double at each meeting.
                let is_crowded = sum.streams.len() >= LISTED as usize;
                match sum.streams.iter_mut().find(|s| is_crowded && s.pattern == stream.pattern) {
                    Some(same) => {
                        same.jitter = same.jitter.max(stream.jitter);
                        same.size = add(same.size, stream.size);
                    }
                    None => sum.streams.push(*stream),
                }
            }
        }
        sum.spans.sort_unstable();
        sum
    }

    /// The most pushes from one instant up to and including another, `length` later.
    #[inline]
    pub(super) fn most_in(&self, length: Time) -> i64 {
        if length < self.listed_below {
            return self.spans.partition_point(|&span| span <= length) as i64;
        }
        let count = |s: &Stream| times(s.pattern.most_in(add(length, s.jitter)), s.size);
        self.streams.iter().map(count).fold(0, add)
    }

    /// The least time that holds `count` pushes.
    pub(super) fn least_span(&self, count: i64) -> Time {
        first_with(0, 1, |length| self.most_in(length) >= count)
    }

    /// Pushes in a nanosecond, in the long run.
    pub(super) fn rate(&self) -> f64 {
        let rate = |s: &Stream| {
            if s.jitter < UNBOUNDED { s.size as f64 * s.pattern.rate() } else { f64::INFINITY }
        };
        self.streams.iter().map(rate).sum()
    }
}

/// The first time from `from` on at which `holds`, which stays true from then, or [`UNBOUNDED`].
/// It is found soonest if it lies `guess` later.
pub(super) fn first_with(from: Time, guess: Time, mut holds: impl FnMut(Time) -> bool) -> Time {
    let (mut below, mut step) = (from - 1, guess.max(1));
    let mut above = add(from, guess);
    while above < UNBOUNDED && !holds(above) {
        (below, step) = (above, times(step, 16));
        above = add(above, step);
    }
    if above - 1 > below && !holds(above - 1) {
        return above;
    }
    while above - below > 1 {
        let middle = below.midpoint(above);
        if holds(middle) { above = middle } else { below = middle }
    }
    above
}
