//! Sampling: uniform schedules, and schedules by priority with random change points (PCT).

use fastrand::Rng;

use super::{spurious_pick, stale_picks};
use crate::{Access, End, Pick, Run, Spin, Strategy, ThreadId};

/// A thread loses its priority after this many yields. It is enough for the usual back-offs to get to
/// the point of sleeping.
const MOST_YIELDS: u32 = 128;

/// The size of the table that counts how often each thread has done each thing.
const HABITS: usize = 512;

/// After a step that was made this often, a switch is likely within this many new steps.
const TURNS_OF_A_LOOP: u32 = 6;
const STEPS_AFTER_A_LOOP: u32 = 6;

/// One in this many executions only holds threads up: see `Odds::held_up_within`.
const HOLD_UPS: u64 = 5;

/// One in this many may have spurious failures and wake-ups in its set-up. The others can skip that.
const UNUSUAL_SET_UPS: u32 = 16;

/// Samples executions. Each has its own seed, from which it also draws how to choose, because no
/// one mix of switches and stale loads finds every kind of fault.
pub struct Random {
    next_seed: u64,
    weak_memory: bool,
    rng: Rng,
    odds: Odds,
    priorities: Vec<i64>,
    lowest: i64,
    /// The steps since a thread last lost its priority, and each thread's yields since it did.
    streak: u32,
    yields: Vec<u32>,
    /// For each thread, the steps of its own that are left before it is held up, or 0 for never.
    steps_to_hold_up: Vec<u32>,
    /// How many events each thread has made of each kind on each location, by a hash of the three.
    repeats: [u8; HABITS],
    new_steps_after_loop: u32,
    /// The thread that has just had an idle turn. Its loads are fresh until another thread runs.
    spinner: Option<ThreadId>,
}

/// The habits of one execution. A number is the `n` of a chance of one in `n`, or 0 for never.
#[derive(Default)]
struct Odds {
    is_uniform: bool,
    /// Whether a thread that yields loses its priority. Some faults need it to spin on alone.
    honours_yield: bool,
    /// Whether a switch gets rarer after a step that the thread has often made. That gets it through a
    /// long loop, and then stops it at the one step that follows.
    prefers_new_steps: bool,
    switch: u32,
    /// After this many steps the running thread loses its priority, so that none is passed over for ever.
    longest_streak: u32,
    /// If not 0, half the threads stop once, within this many steps of their own, while the others run on.
    /// Switches at random times would almost all fall in a long thread, and miss a short one.
    held_up_within: u32,
    stale: u32,
    spurious: u32,
    spurious_in_set_up: u32,
    early_deadline: u32,
}

impl Random {
    /// Executions with the seeds from `first_seed` on. Without `weak_memory`, every one is
    /// sequentially consistent in the order in which it ran.
    pub fn new(first_seed: u64, weak_memory: bool) -> Self {
        Self {
            next_seed: first_seed,
            weak_memory,
            rng: Rng::with_seed(0),
            odds: Odds::default(),
            priorities: Vec::new(),
            lowest: 0,
            streak: 0,
            yields: Vec::new(),
            steps_to_hold_up: Vec::new(),
            repeats: [0; HABITS],
            new_steps_after_loop: 0,
            spinner: None,
        }
    }

    fn one_in(&mut self, odds: u32) -> bool {
        odds != 0 && self.rng.u32(..odds) == 0
    }

    fn one_of<const N: usize>(&mut self, values: [u32; N]) -> u32 {
        values[self.rng.usize(..N)]
    }

    fn is_spurious(&mut self, run: &Run) -> bool {
        let Odds { spurious, spurious_in_set_up, .. } = self.odds;
        self.one_in(if run.is_setting_up() { spurious_in_set_up } else { spurious })
    }

    fn demote(&mut self, thread: ThreadId) {
        self.lowest -= 1;
        self.priorities[thread.index()] = self.lowest;
        (self.streak, self.yields[thread.index()]) = (0, 0);
    }

    /// The odds against a switch after the last event.
    fn switch_odds(&mut self, run: &Run) -> u32 {
        let Some(last) = run.graph.events().last().filter(|_| self.odds.prefers_new_steps) else {
            return self.odds.switch;
        };
        let location = last.location.map_or(0, |location| location.index() + 1);
        let repeats = &mut self.repeats
            [(location * 11 + last.kind as usize + last.thread().index() * 197) % HABITS];
        *repeats = repeats.saturating_add(1);
        let repeats = u32::from(*repeats);
        // What follows a back-off is where a thread goes to sleep, and where wake-ups get lost.
        let is_after_a_loop = repeats == 1 && self.new_steps_after_loop > 0;
        self.new_steps_after_loop -= u32::from(is_after_a_loop);
        if repeats >= TURNS_OF_A_LOOP {
            self.new_steps_after_loop = STEPS_AFTER_A_LOOP;
        }
        if is_after_a_loop {
            self.odds.switch.min(STEPS_AFTER_A_LOOP)
        } else {
            self.odds.switch * repeats.pow(2)
        }
    }

    fn steps_before_a_hold_up(&mut self) -> u32 {
        match self.odds.held_up_within {
            0 => 0,
            most => self.rng.u32(1..=most) * u32::from(self.rng.bool()),
        }
    }

    fn by_priority(&mut self, run: &Run) -> Option<ThreadId> {
        while self.priorities.len() < run.threads.len() {
            self.priorities.push(self.rng.i64(self.lowest * 1_000 - 1..1_000 * 1_000) / 1_000);
            self.yields.push(0);
            let steps = self.steps_before_a_hold_up();
            self.steps_to_hold_up.push(steps);
            if self.rng.bool() {
                self.demote(ThreadId(self.priorities.len() as u16 - 1));
            }
        }
        if let [only] = run.live[..] {
            return run.is_ready(only).then_some(only);
        }
        self.streak += 1;
        let has_yielded = run.threads[run.current.index()].has_yielded;
        self.yields[run.current.index()] += u32::from(has_yielded);
        let switch = self.switch_odds(run);
        let steps = &mut self.steps_to_hold_up[run.current.index()];
        let is_held_up = *steps == 1;
        *steps = steps.saturating_sub(1);
        if is_held_up
            || (has_yielded
                && (self.odds.honours_yield || self.yields[run.current.index()] > MOST_YIELDS))
            || self.streak > self.odds.longest_streak
            || self.one_in(switch)
        {
            self.demote(run.current);
        }
        let ready = run.live.iter().copied().filter(|&id| run.is_ready(id));
        ready.max_by_key(|id| self.priorities[id.index()])
    }

    fn uniformly(&mut self, run: &Run, fits: impl Fn(ThreadId) -> bool) -> Option<ThreadId> {
        let mut fitting = run.live.iter().copied().filter(|&id| fits(id));
        match fitting.clone().count() {
            0 => None,
            count => fitting.nth(self.rng.usize(..count)),
        }
    }
}

impl Strategy for Random {
    fn begin(&mut self) -> bool {
        self.rng = Rng::with_seed(Rng::with_seed(self.next_seed).u64(..));
        self.next_seed = self.next_seed.wrapping_add(1);
        let prefers_new_steps = self.rng.bool();
        self.odds = Odds {
            prefers_new_steps,
            is_uniform: self.one_in(4),
            honours_yield: self.rng.bool(),
            switch: match prefers_new_steps {
                true => self.one_of([3, 6, 12, 24, 48, 128]),
                false => self.one_of([3, 6, 10, 16, 32, 64, 128, 512]),
            },
            longest_streak: self.one_of([1_000, 2_000, 4_000, 20_000]),
            held_up_within: 0,
            stale: self.one_of([0, 2, 2, 4, 12]) * u32::from(self.weak_memory),
            spurious: self.one_of([0, 0, 4, 16]),
            spurious_in_set_up: self.one_of([2, 4, 16]) * u32::from(self.one_in(UNUSUAL_SET_UPS)),
            early_deadline: self.one_of([0, 2, 8, 32]),
        };
        if self.next_seed.is_multiple_of(HOLD_UPS) {
            self.odds = Odds {
                held_up_within: self.one_of([16, 32, 64, 256]),
                longest_streak: 50_000,
                stale: self.odds.stale * u32::from(self.rng.bool()),
                ..Odds::default()
            };
        }
        self.priorities.clear();
        self.steps_to_hold_up.clear();
        (self.repeats, self.new_steps_after_loop) = ([0; HABITS], 0);
        self.yields.clear();
        (self.lowest, self.streak, self.spinner) = (0, 0, None);
        true
    }

    fn skip_set_up(&mut self, choices: usize) -> bool {
        choices == 0 || self.odds.spurious_in_set_up == 0
    }

    fn repeat(&mut self) {
        self.next_seed = self.next_seed.wrapping_sub(1);
    }

    #[inline]
    fn next_thread(&mut self, run: &Run) -> Option<ThreadId> {
        if run.is_setting_up() {
            return run.is_ready(ThreadId::MAIN).then_some(ThreadId::MAIN);
        }
        let usual = if self.odds.is_uniform {
            self.uniformly(run, |id| run.is_ready(id))
        } else {
            self.by_priority(run)
        }?;
        let wakes_early = self.one_in(self.odds.early_deadline);
        let early = wakes_early.then(|| self.uniformly(run, |id| run.can_wake_early(id)));
        let next = early.flatten().unwrap_or(usual);
        if next != run.current {
            self.spinner = None;
        }
        Some(next)
    }

    #[inline]
    fn pick(&mut self, run: &mut Run, access: &Access) -> Result<Pick, End> {
        if run.is_setting_up() {
            let spurious = spurious_pick(run, access);
            return Ok(spurious.filter(|_| self.is_spurious(run)).unwrap_or_default());
        }
        if self.spinner == Some(run.current) && !self.one_in(4) {
            return Ok(Pick::default());
        }
        if let Some(pick) = spurious_pick(run, access).filter(|_| self.is_spurious(run)) {
            return Ok(pick);
        }
        let mut pick = Pick::default();
        if self.one_in(self.odds.stale) {
            for older in stale_picks(run, access) {
                pick = older;
                if self.rng.bool() {
                    break;
                }
            }
        }
        Ok(pick)
    }

    fn choose(&mut self, run: &Run, options: u32) -> u32 {
        if self.is_spurious(run) { self.rng.u32(1..options) } else { 0 }
    }

    fn after_idle_turn(&mut self, run: &mut Run, _start: u32) -> Result<Spin, End> {
        self.spinner = Some(run.current).filter(|_| !run.is_setting_up());
        Ok(Spin::Sleep)
    }
}
