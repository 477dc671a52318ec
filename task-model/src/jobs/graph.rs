//! The schedule-abstraction graph of Nasri and Brandenburg (RTSS 2017), a layer at a time.
//!
//! Only a window of jobs matters to a layer: those that may have been released, and are pending
//! in some state. The window is kept in order of urgency, so a state is a word or two of bits and
//! its successors come from a scan that ends at the first job that is certainly released.

use super::Finish;
use super::block::{Times, sorted_by};
use super::layer::{Layer, Merger, bits};
use crate::Time;
use crate::budget::{Budget, Exhausted};

/// How many states are expanded between looks at the budget.
const BATCH: usize = 256;

/// A job in the window.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) job: usize,
    pub(super) times: Times,
}

/// One layer, with all that is needed to go on from it.
#[derive(Clone, Debug)]
pub(super) struct Frontier {
    pub(super) layer: Layer,
    /// What the bits of the layer's states stand for, most urgent first.
    pub(super) window: Vec<Slot>,
    /// The slots whose jobs may have been released. The others were loaded ahead of time.
    pub(super) visible: Vec<u64>,
    /// How many jobs each state has dispatched.
    pub(super) depth: usize,
    /// How many jobs, in order of earliest release, have entered the window and become visible.
    loaded: usize,
    shown: usize,
}

/// What expanding a layer came to.
pub(super) enum Progress {
    Advanced,
    /// The job may start at this instant, from this state of the unchanged frontier, and be late.
    Miss {
        state: usize,
        job: usize,
        start: Time,
    },
}

/// The graph of one block.
pub(super) struct Graph<'a> {
    pub(super) jobs: &'a [Times],
    /// The range of each job's finish over the layers expanded so far.
    pub(super) finishes: Vec<Finish>,
    pub(super) states: u64,
    memory_bytes: usize,
    by_arrival: Vec<u32>,
    latest_releases: Vec<Time>,
    next: Merger,
}

impl<'a> Graph<'a> {
    pub(super) fn new(jobs: &'a [Times], memory_bytes: usize) -> Self {
        let mut latest_releases: Vec<Time> = jobs.iter().map(|job| job.arrival_max).collect();
        latest_releases.sort_unstable();
        Self {
            jobs,
            finishes: vec![Finish { best: Time::MAX, worst: 0 }; jobs.len()],
            states: 0,
            memory_bytes,
            by_arrival: sorted_by(jobs.len(), |job| jobs[job].arrival_min),
            latest_releases,
            next: Merger::default(),
        }
    }

    pub(super) fn start(&self) -> Frontier {
        let layer = Layer { words: 1, pending: vec![0], free: vec![(0, 0)] };
        let mut frontier =
            Frontier { layer, window: Vec::new(), visible: vec![0], depth: 0, loaded: 0, shown: 0 };
        self.reveal(&mut frontier);
        frontier
    }

    /// The jobs that have entered the frontier's window so far.
    pub(super) fn loaded(&self, frontier: &Frontier) -> &[u32] {
        &self.by_arrival[..frontier.loaded]
    }

    /// Replaces the frontier by the next one, unless a job can be late.
    pub(super) fn advance(
        &mut self,
        frontier: &mut Frontier,
        budget: &mut Budget,
    ) -> Result<Progress, Exhausted> {
        self.states += frontier.layer.free.len() as u64;
        let progress = match frontier.layer.words {
            1 => self.expand(frontier, [0; 1], budget),
            2 => self.expand(frontier, [0; 2], budget),
            words => self.expand(frontier, vec![0; words], budget),
        }?;
        if let Progress::Advanced = progress {
            self.next.finish();
            std::mem::swap(&mut frontier.layer, &mut self.next.layer);
            frontier.depth += 1;
            self.reveal(frontier);
        }
        Ok(progress)
    }

    /// Fills the next layer. The type of `scratch` fixes the width of a state where it can.
    fn expand(
        &mut self,
        frontier: &Frontier,
        mut scratch: impl AsMut<[u64]>,
        budget: &mut Budget,
    ) -> Result<Progress, Exhausted> {
        let Frontier { layer, window, visible, .. } = frontier;
        let after = scratch.as_mut();
        let words = after.len();
        self.next.begin(words, layer.free.len());
        for (state, &free) in layer.free.iter().enumerate() {
            let pending = &layer.pending[state * words..][..words];
            let mut miss = None;
            dispatches(window, pending, &visible[..words], free, |slot, earliest, latest| {
                let Slot { job, times } = &window[slot];
                let (best, worst) = (earliest + times.cost_min, latest + times.cost_max);
                let finish = &mut self.finishes[*job];
                *finish = Finish { best: finish.best.min(best), worst: finish.worst.max(worst) };
                if worst > times.deadline {
                    miss = Some(Progress::Miss { state, job: *job, start: latest });
                }
                for (index, (word, before)) in after.iter_mut().zip(pending).enumerate() {
                    *word = before & !(u64::from(index == slot / 64) << (slot % 64));
                }
                self.next.add(after, (best, worst));
            });
            if let Some(miss) = miss {
                return Ok(miss);
            }
            if words > 2 || state % BATCH == 0 || state + 1 == layer.free.len() {
                budget.spend(std::mem::take(&mut self.next.probes) * (1 + words / 16))?;
                // The next layer may double in one step.
                if layer.bytes() + 2 * self.next.bytes() > self.memory_bytes {
                    return Err(Exhausted);
                }
            }
        }
        Ok(Progress::Advanced)
    }

    /// Makes visible every job that some state may dispatch next.
    fn reveal(&self, frontier: &mut Frontier) {
        // With `depth` jobs dispatched, one of the `depth + 1` that are certain first is pending.
        let Some(&certain) = self.latest_releases.get(frontier.depth) else { return };
        let horizon = frontier.layer.free.iter().map(|free| free.1).fold(certain, Time::max);
        let hidden = self.by_arrival[frontier.shown..].iter();
        let due = hidden.take_while(|&&job| self.jobs[job as usize].arrival_min <= horizon).count();
        let newly = frontier.shown..frontier.shown + due;
        if newly.end > frontier.loaded {
            self.reload(frontier, newly.end);
        }
        frontier.shown = newly.end;
        for index in newly {
            let job = self.by_arrival[index] as usize;
            let slot = frontier.window.partition_point(|slot| slot.job < job);
            frontier.visible[slot / 64] |= 1 << (slot % 64);
        }
    }

    /// Drops the jobs that every state has dispatched, and loads at least `needed` in all.
    fn reload(&self, frontier: &mut Frontier, needed: usize) {
        let old = &frontier.layer;
        let mut alive = vec![0; old.words];
        for (pending, _) in old.states() {
            alive.iter_mut().zip(pending).for_each(|(any, word)| *any |= word);
        }
        let mut window: Vec<Slot> = bits(&alive).map(|slot| frontier.window[slot]).collect();
        let least = window.len() + needed - frontier.loaded;
        // Spare room means that reloading, which visits every state, is rare.
        let words = (least + least / 8).div_ceil(64);
        let fresh = self.by_arrival[frontier.loaded..].iter().take(64 * words - window.len());
        frontier.loaded += fresh.len();
        window.extend(fresh.map(|&job| Slot { job: job as usize, times: self.jobs[job as usize] }));
        window.sort_by_key(|slot| slot.job);

        let mut moved = vec![0; frontier.window.len()];
        let (mut survivors, mut newcomers) = (bits(&alive).peekable(), vec![0; words]);
        for (slot, Slot { job, .. }) in window.iter().enumerate() {
            match survivors.next_if(|&old| frontier.window[old].job == *job) {
                Some(old) => moved[old] = slot,
                None => newcomers[slot / 64] |= 1 << (slot % 64),
            }
        }
        let carry = |from: &[u64], to: &mut [u64]| {
            bits(from).for_each(|old| to[moved[old] / 64] |= 1 << (moved[old] % 64));
        };
        let mut pending = newcomers.repeat(old.free.len());
        for ((from, _), to) in old.states().zip(pending.chunks_exact_mut(words)) {
            carry(from, to);
        }
        let still_visible: Vec<u64> =
            frontier.visible.iter().zip(&alive).map(|(a, b)| a & b).collect();
        frontier.visible = vec![0; words];
        carry(&still_visible, &mut frontier.visible);
        (frontier.window, frontier.layer.pending, frontier.layer.words) = (window, pending, words);
    }
}

/// Calls `dispatch(slot, earliest start, latest start)` for each job that may run next in a state.
#[inline(always)]
pub(super) fn dispatches(
    window: &[Slot],
    pending: &[u64],
    visible: &[u64],
    (free_first, free_last): (Time, Time),
    mut dispatch: impl FnMut(usize, Time, Time),
) {
    // Something starts once the processor is certainly free and some job certainly released.
    let mut latest = Time::MAX;
    scan(pending, visible, |slot| {
        latest = latest.min(window[slot].times.arrival_max);
        latest > free_last
    });
    latest = latest.max(free_last);
    scan(
        pending,
        visible,
        #[inline(always)]
        |slot| {
            let Times { arrival_min, arrival_max, .. } = window[slot].times;
            if arrival_min <= latest {
                dispatch(slot, arrival_min.max(free_first), latest);
            }
            // A less urgent job must start before this one is certainly released.
            latest = latest.min(arrival_max - 1);
            latest >= free_first
        },
    );
}

/// Visits the slots that are pending and visible, most urgent first, while `visit` says to go on.
#[inline(always)]
fn scan(pending: &[u64], visible: &[u64], mut visit: impl FnMut(usize) -> bool) {
    for (index, (pending, visible)) in pending.iter().zip(visible).enumerate() {
        let mut rest = pending & visible;
        while rest != 0 {
            if !visit(64 * index + rest.trailing_zeros() as usize) {
                return;
            }
            rest &= rest - 1;
        }
    }
}
