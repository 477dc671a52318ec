//! Depth, state and losses over time, in a bounded number of points.

use std::collections::BTreeMap;

use device::{Event, State};
use evidence::{Series, TimeChart, TimeUnit, Window};

use crate::board::{BoardEvent, Schedule};
use crate::harness::Record;
use crate::scenario::{Keyword, Scenario};

const MAX_SLICES: u64 = 500;

/// The run is cut into equal slices. Each shows its greatest depth, its losses at the time of the
/// first, and each of its states once, for the total time spent in it. So nothing brief goes
/// missing, and the totals are exact.
pub(crate) struct Chart {
    duration_ms: u64,
    slice_ms: u64,
    /// Up to the present one.
    slices: Vec<Slice>,
    present_ends_ms: u64,
    depth: usize,
    state: State,
    state_since_ms: u64,
    /// The time of the first, and the count, by slice and name.
    losses: BTreeMap<(usize, &'static str), (u64, u64)>,
}

struct Slice {
    peak_depth: usize,
    /// In the order of their first entry.
    spent_ms: Vec<(State, u64)>,
}

impl Chart {
    pub(crate) fn new(duration_ms: u64) -> Self {
        Self {
            duration_ms,
            slice_ms: duration_ms.div_ceil(MAX_SLICES),
            slices: Vec::new(),
            present_ends_ms: 0,
            depth: 0,
            state: State::Idle,
            state_since_ms: 0,
            losses: BTreeMap::new(),
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, &Record { at_ms, ref seen, depth }: &Record) {
        let BoardEvent::Reported(event) = seen else { return };
        self.reach(at_ms);
        let index = self.slices.len() - 1;
        self.depth = depth;
        self.slices[index].peak_depth = self.slices[index].peak_depth.max(depth);
        let (name, count) = match *event {
            Event::Entered(state) => return self.enter(at_ms, state),
            Event::Lost(_, cause) => (cause.name(), 1),
            Event::Missed(_, ticks) => ("missed", ticks),
            _ => return,
        };
        self.losses.entry((index, name)).or_insert((at_ms, 0)).1 += count;
    }

    fn enter(&mut self, at_ms: u64, state: State) {
        let spent_ms = at_ms - self.state_since_ms;
        if let Some(slice) = self.slices.last_mut().filter(|_| spent_ms > 0) {
            match slice.spent_ms.iter_mut().find(|(known, _)| *known == self.state) {
                Some((_, total_ms)) => *total_ms += spent_ms,
                None => slice.spent_ms.push((self.state, spent_ms)),
            }
        }
        (self.state, self.state_since_ms) = (state, at_ms);
    }

    fn reach(&mut self, at_ms: u64) {
        while self.present_ends_ms <= at_ms {
            self.enter(self.present_ends_ms, self.state);
            self.slices.push(Slice { peak_depth: self.depth, spent_ms: Vec::new() });
            self.present_ends_ms += self.slice_ms;
        }
    }

    /// When each kind of fault held. Windows that are less than a slice apart are joined.
    fn windows(&self, scenario: &Scenario) -> Vec<Window> {
        let mut schedule = Schedule::new(scenario);
        let mut kinds = BTreeMap::<&str, Vec<Window>>::new();
        while let Some(next) = schedule.open_next(self.duration_ms - 1) {
            let (name, start) = (next.kind.name(), next.start_ms);
            let end = next.end_ms.min(self.duration_ms);
            let windows = kinds.entry(name).or_default();
            match windows.last_mut().filter(|last| start < last.end + self.slice_ms) {
                Some(last) => last.end = last.end.max(end),
                None => windows.push(Window { name: name.to_owned(), start, end }),
            }
        }
        kinds.into_values().flatten().collect()
    }

    pub(crate) fn finish(mut self, scenario: &Scenario) -> TimeChart {
        self.reach(self.duration_ms - 1);
        self.enter(self.duration_ms, self.state);
        let (mut points, mut states, mut at_ms) = (Vec::new(), Vec::new(), 0);
        for slice in &self.slices {
            points.push((at_ms, slice.peak_depth as u64));
            for (state, spent_ms) in &slice.spent_ms {
                states.push((at_ms, state.to_string()));
                at_ms += spent_ms;
            }
        }
        points.dedup_by_key(|(_, depth)| *depth);
        states.dedup_by(|(_, later), (_, earlier)| later == earlier);
        let events = self.losses.iter().map(|(&(_, name), &(time, count))| evidence::Event {
            time,
            name: name.to_owned(),
            count,
        });
        let mut events: Vec<_> = events.collect();
        events.sort_by_key(|event| event.time);
        TimeChart {
            title: "Depth, state and losses".to_owned(),
            unit: TimeUnit::Milliseconds,
            end: self.duration_ms,
            series: vec![Series {
                name: "queue depth".to_owned(),
                points,
                capacity: Some(scenario.capacity as u64),
            }],
            states,
            events,
            windows: self.windows(scenario),
        }
    }
}
