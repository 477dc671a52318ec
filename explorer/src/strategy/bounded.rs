//! Every schedule with at most a few preemptions.

use super::{spurious_pick, stale_picks};
use crate::{Access, End, Pick, Run, Strategy, ThreadId};

/// Tries every execution with at most `bound` disturbances. A disturbance is a preemption, a stale
/// load, a store out of order, a spurious failure or wake-up, or a deadline that passes early.
///
/// It reduces nothing: joined naively with a bound, partial-order reduction loses executions.
pub struct Bounded {
    bound: u32,
    decisions: Vec<Decision>,
    depth: usize,
    spent: u32,
    has_begun: bool,
}

struct Decision {
    taken: u32,
    options: u32,
}

impl Bounded {
    /// A search with this bound.
    pub fn new(bound: u32) -> Self {
        Self { bound, decisions: Vec::new(), depth: 0, spent: 0, has_begun: false }
    }

    /// One of `options`, of which the first `free` are no disturbance.
    fn decide(&mut self, free: usize, options: usize) -> usize {
        let options = if self.spent < self.bound { options } else { free } as u32;
        if options == 1 {
            return 0;
        }
        if self.depth == self.decisions.len() {
            self.decisions.push(Decision { taken: 0, options });
        }
        let taken = self.decisions[self.depth].taken.min(options - 1) as usize;
        self.depth += 1;
        self.spent += u32::from(taken >= free);
        taken
    }
}

impl Strategy for Bounded {
    fn begin(&mut self) -> bool {
        (self.depth, self.spent) = (0, 0);
        if !std::mem::replace(&mut self.has_begun, true) {
            return true;
        }
        while self.decisions.pop_if(|last| last.taken + 1 == last.options).is_some() {}
        self.decisions.last_mut().map(|last| last.taken += 1).is_some()
    }

    fn skip_set_up(&mut self, choices: usize) -> bool {
        let depth = if self.bound == 0 { 0 } else { choices };
        let skips = self.decisions.get(..depth).is_some_and(|it| it.iter().all(|it| it.taken == 0));
        if skips {
            self.depth = depth;
        }
        skips
    }

    fn repeat(&mut self) {
        self.has_begun = false;
    }

    fn next_thread(&mut self, run: &Run) -> Option<ThreadId> {
        let ready = run.ready_in_turn().count();
        if ready == 0 {
            return None;
        }
        let early = run.live.iter().copied();
        let early = early.filter(|&id| run.can_wake_early(id) && !run.is_ready(id));
        let free = if run.is_ready(run.current) { 1 } else { ready };
        let taken = self.decide(free, ready + early.clone().count());
        run.ready_in_turn().chain(early).nth(taken)
    }

    fn pick(&mut self, run: &mut Run, access: &Access) -> Result<Pick, End> {
        if self.spent == self.bound {
            return Ok(Pick::default());
        }
        let unusual = || stale_picks(run, access).chain(spurious_pick(run, access));
        let taken = self.decide(1, 1 + unusual().count());
        Ok(taken.checked_sub(1).and_then(|index| unusual().nth(index)).unwrap_or_default())
    }

    fn choose(&mut self, _run: &Run, options: u32) -> u32 {
        self.decide(1, options as usize) as u32
    }
}
