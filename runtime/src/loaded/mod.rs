//! Doing a job on the guest of this process.

mod history;
mod leaks;
mod verdict;

use std::path::Path;
use std::rc::Rc;

use explorer::{Bounded, Exhaustive, Explorer, Random, Replay, Strategy};

use self::history::Histories;
pub(crate) use self::leaks::Leak;
use self::leaks::LeakScans;
pub(crate) use self::verdict::Flaw;
use self::verdict::Verdict;
use crate::execution::{Ending, Exact, Notes, Transcript};
use crate::explain::Explainer;
use crate::job::{Plan, Stop};
use crate::machine::{Conditions, Loaded, limit_processor_time};
use crate::symbols::Symbols;
use crate::{Job, Judge, LoadError, Schedule, Setup, Tally};

/// An exhaustive search whose open branches hold more steps than this is given up.
const MOST_OPEN_STEPS: usize = 20_000_000;

/// A longer execution gets no trace, and a sampled one with more steps is saved as its seed.
const LONGEST_TRACED_WORK: u64 = 20_000_000;
const MOST_SAVED_STEPS: usize = 20_000;

/// The work that a guest may do to prepare.
const PREPARING_WORK: u64 = 500_000_000;

/// The work that shortening a schedule may take.
const SHORTENING_WORK: u64 = 50_000_000;

/// A guest that has been loaded. It must stay on the thread that loaded it.
pub struct Guest {
    loaded: Loaded,
    symbols: Rc<Symbols>,
    transcript: Transcript,
    /// What it has been prepared for.
    prepared: Option<Setup>,
    histories: Histories,
}

/// One job under way.
struct Working<'a> {
    guest: &'a mut Guest,
    job: &'a Job,
    judge: &'a mut dyn Judge,
    exact: &'a Exact,
    /// The work after which an execution is cut off.
    most_work: u64,
    scans: LeakScans,
    tally: Tally,
}

impl Guest {
    /// Loads the guest at this path into the process, for good. Traces treat the code in the folders
    /// `harness` as they do std.
    pub fn load(path: &Path, harness: &[&str]) -> Result<Self, LoadError> {
        Self::new(Some(path), harness)
    }

    /// The guest of a process that runs code of its own, which calls [`native`](crate::native).
    pub fn native(harness: &[&str]) -> Result<Self, LoadError> {
        Self::new(None, harness)
    }

    fn new(path: Option<&Path>, harness: &[&str]) -> Result<Self, LoadError> {
        let symbols = Rc::new(Symbols::new(path.unwrap_or("".as_ref()), harness));
        let loaded = Loaded::new(path, Rc::clone(&symbols))?;
        let (transcript, histories) = Default::default();
        Ok(Self { loaded, symbols, transcript, prepared: None, histories })
    }

    /// Says what a native guest runs. It also takes over the panic hook.
    pub fn set_body(&mut self, body: impl Fn() + 'static) {
        self.loaded.set_body(Box::new(body));
        self.prepared = None;
    }

    /// Does a job. If the guest computes for many times longer than the job allows, without touching
    /// memory, the process is killed by [`OUT_OF_TIME_SIGNAL`](crate::OUT_OF_TIME_SIGNAL).
    pub fn run(&mut self, job: &Job, judge: &mut dyn Judge) -> Tally {
        limit_processor_time(10 + job.work.saturating_add(job.longest_work) / 20_000_000);
        let exact = match &job.plan {
            Plan::Exhaustive { exact, .. }
            | Plan::Estimate { exact, .. }
            | Plan::Explain { schedule: Schedule::Exhaustive { exact, .. }, .. } => exact,
            _ => &Exact::new(),
        };
        let (scans, tally) = (LeakScans::default(), Tally::default());
        let most_work = job.longest_work;
        let mut working = Working { guest: self, job, judge, exact, most_work, scans, tally };
        if job.is_first || !working.is_prepared() {
            working.guest.loaded.forget_checkpoint();
        }
        if let Err(reason) = working.prepare() {
            limit_processor_time(0);
            return Tally::failed(reason);
        }
        if job.lists_sites {
            working.guest.loaded.list_sites();
        }
        working.tally.stop = match &job.plan {
            Plan::Once => working.once(),
            &Plan::Sample { first_seed, count } => working.sample(first_seed, count),
            &Plan::Bounded(bound) => working.bounded(bound),
            Plan::Exhaustive { parts, .. } => working.exhaustive(Exhaustive::of(parts.clone())),
            &Plan::Estimate { seed, probes, .. } => working.estimate(seed, probes),
            Plan::Explain { schedule, shortens, leak_site } => {
                working.explain(schedule.clone(), *shortens, *leak_site)
            }
        }
        .err();
        limit_processor_time(0);
        working.tally.sites.extend(working.guest.loaded.take_sites());
        working.tally
    }
}

impl Working<'_> {
    fn is_prepared(&self) -> bool {
        self.guest.prepared.as_ref() == Some(&self.job.setup)
    }

    /// Has the guest prepare for the job's setup, unless it has.
    fn prepare(&mut self) -> Result<(), String> {
        if self.is_prepared() {
            return Ok(());
        }
        let (guest, setup) = (&mut *self.guest, &self.job.setup);
        guest.prepared = None;
        guest.histories.forget();
        let mut explorer = Explorer::new(Replay::new(Vec::new()));
        explorer.begin(0);
        let conditions = Conditions {
            setup,
            exact: self.exact,
            most_work: PREPARING_WORK,
            is_traced: false,
            is_preparing: true,
        };
        match guest.loaded.execute(&mut explorer, conditions, &mut guest.transcript).0 {
            Ending::Finished if explorer.graph().thread_count() == 1 => {
                guest.prepared = Some(setup.clone())
            }
            Ending::Finished => return Err("it starts a thread before its test does".to_owned()),
            Ending::Foreign(what, backtrace) => return Err(self.foreign(&what, &backtrace)),
            _ => return Err("it fails before its test starts".to_owned()),
        }
        Ok(())
    }

    fn has_work_left(&self) -> bool {
        self.tally.work < self.job.work
    }

    fn begin<S: Strategy>(&mut self, explorer: &mut Explorer<S>) -> bool {
        self.tally.is_done = !explorer.begin(self.job.setup.stall_ns);
        !self.tally.is_done
    }

    /// Runs the execution that has begun, and judges it.
    fn execute(&mut self, explorer: &mut Explorer, is_traced: bool) -> (Verdict, Option<Notes>) {
        let (setup, most_work) = (&self.job.setup, self.most_work);
        let conditions =
            Conditions { setup, exact: self.exact, most_work, is_traced, is_preparing: false };
        let (ending, notes) =
            self.guest.loaded.execute(explorer, conditions, &mut self.guest.transcript);
        self.tally.work += self.guest.transcript.work - self.guest.transcript.skippable_work;
        (self.verdict(explorer, ending), notes)
    }

    /// Runs the execution that has begun, and counts it.
    fn step<S: Strategy + 'static>(
        &mut self,
        explorer: &mut Explorer<S>,
        schedule: impl Fn(&mut Explorer<S>) -> Schedule,
    ) -> Result<(), Stop> {
        let (verdict, _) = self.execute(explorer, false);
        let (transcript, tally) = (&self.guest.transcript, &mut self.tally);
        match verdict {
            Verdict::Passed(leaks) => {
                tally.executions += 1;
                tally.longest_work = tally.longest_work.max(transcript.work);
                tally.most_threads = tally.most_threads.max(explorer.graph().thread_count());
                tally.was_cut |= transcript.was_cut;
                tally.has_panics |= !transcript.panics.is_empty();
                tally.count_output(&String::from_utf8_lossy(&transcript.stdout), 1);
                if let Some(leaks) = leaks {
                    tally.add_leak_set(leaks.with(schedule(explorer)));
                }
            }
            Verdict::Redundant => {}
            Verdict::Stop(stop) => return Err(stop),
            Verdict::Flawed(flaw) => {
                tally.executions += 1;
                let (kind, has_long_delay) = (flaw.kind(transcript), transcript.has_long_delay);
                return Err(Stop::Fault { schedule: schedule(explorer), kind, has_long_delay });
            }
        }
        tally.has_observed_idle_turn |=
            explorer.is_exhaustive() && explorer.has_observed_idle_turn();
        explorer.finish();
        Ok(())
    }

    fn once(&mut self) -> Result<(), Stop> {
        let mut explorer = Explorer::new(Replay::new(Vec::new()));
        self.begin(&mut explorer);
        self.step(&mut explorer, |_| Schedule::Steps(Vec::new()))?;
        self.tally.output = std::mem::take(&mut self.guest.transcript.output);
        Ok(())
    }

    fn random(&self, first_seed: u64) -> Random {
        Random::new(first_seed, !self.job.setup.is_sequentially_consistent)
    }

    fn sample(&mut self, first_seed: u64, count: u64) -> Result<(), Stop> {
        let mut explorer = Explorer::new(self.random(first_seed));
        while self.tally.executions < count && self.has_work_left() && self.begin(&mut explorer) {
            let seed = first_seed.wrapping_add(self.tally.executions);
            self.step(&mut explorer, |_| Schedule::Seed(seed)).map_err(|stop| match stop {
                Stop::TooLong if !self.guest.transcript.panics.is_empty() => {
                    Stop::TooLongAfterPanic(Schedule::Seed(seed))
                }
                stop => stop,
            })?;
        }
        Ok(())
    }

    fn bounded(&mut self, bound: u32) -> Result<(), Stop> {
        let mut explorer = Explorer::new(Bounded::new(bound));
        while self.begin(&mut explorer) && self.has_work_left() {
            self.step(&mut explorer, |explorer| Schedule::Steps(explorer.schedule()))?;
        }
        Ok(())
    }

    /// One execution of an exhaustive search, if there is one left.
    fn exhaustive_step(&mut self, explorer: &mut Explorer<Exhaustive>) -> Result<(), Stop> {
        if self.begin(explorer) {
            let exact = self.exact;
            self.step(explorer, |explorer| Schedule::Exhaustive {
                script: explorer.strategy().script().clone(),
                exact: exact.clone(),
            })?;
        }
        Ok(())
    }

    fn exhaustive(&mut self, parts: Exhaustive) -> Result<(), Stop> {
        let mut explorer = Explorer::new(parts);
        while self.has_work_left() && !explorer.strategy().is_done() {
            self.exhaustive_step(&mut explorer)?;
        }
        if explorer.strategy().rest_len() > MOST_OPEN_STEPS {
            return Err(Stop::TooDeep);
        }
        self.tally.rest = explorer.strategy().take_rest();
        Ok(())
    }

    /// Knuth's estimate of the size of a tree, from random paths down it.
    fn estimate(&mut self, seed: u64, probes: u64) -> Result<(), Stop> {
        let (mut rng, mut sums, mut done) = (fastrand::Rng::with_seed(seed), (0.0, 0.0), 0);
        while done < probes && self.has_work_left() {
            let (mut explorer, mut weight) = (Explorer::new(Exhaustive::new()), 1.0);
            while weight > 0.0 && self.has_work_left() {
                let before = (self.tally.executions, self.tally.work);
                self.exhaustive_step(&mut explorer)?;
                sums.0 += weight * (self.tally.executions - before.0) as f64;
                sums.1 += weight * (self.tally.work - before.1) as f64;
                weight = f64::min(weight * explorer.strategy().keep_one(&mut rng) as f64, 1e100);
            }
            done += 1;
        }
        self.tally.estimate = (sums.0 / done as f64, sums.1 / done as f64);
        Ok(())
    }

    /// Runs a schedule, and gives its execution.
    fn replay(&mut self, schedule: &Schedule, is_traced: bool) -> (Box<Explorer>, Verdict, Notes) {
        let mut explorer: Box<Explorer> = match schedule.clone() {
            Schedule::Seed(seed) => Box::new(Explorer::new(self.random(seed))),
            Schedule::Steps(steps) => Box::new(Explorer::new(Replay::new(steps))),
            Schedule::Exhaustive { script, .. } => {
                Box::new(Explorer::new(Exhaustive::of(vec![script])))
            }
        };
        explorer.begin(self.job.setup.stall_ns);
        self.scans = LeakScans::default();
        let (verdict, notes) = self.execute(&mut explorer, is_traced);
        (explorer, verdict, notes.unwrap_or_default())
    }

    fn explain(
        &mut self,
        mut schedule: Schedule,
        shortens: bool,
        leak_site: Option<u32>,
    ) -> Result<(), Stop> {
        let (explorer, verdict, _) = self.replay(&schedule, false);
        let (work, is_short) =
            (self.guest.transcript.work, explorer.graph().events().len() <= MOST_SAVED_STEPS);
        if let Verdict::Flawed(flaw) = &verdict
            && shortens
            && is_short
            && !explorer.is_exhaustive()
        {
            let kind = flaw.kind(&self.guest.transcript);
            // Where the fault does not show, the test may run on for far longer.
            self.most_work = self.most_work.min(10 * work + SHORTENING_WORK / 50);
            let mut shows_it = |steps| {
                if self.tally.work > 4 * SHORTENING_WORK {
                    return None;
                }
                let (explorer, verdict, _) = self.replay(&Schedule::Steps(steps), false);
                let is_same = matches!(verdict, Verdict::Flawed(flaw) if flaw.kind(&self.guest.transcript) == kind);
                is_same.then(|| explorer.schedule())
            };
            if let Some(steps) = shows_it(explorer.schedule()) {
                let attempts = (SHORTENING_WORK / work).min(2_000) as usize;
                schedule = Schedule::Steps(explorer::shorten(steps, attempts, shows_it));
            }
            self.most_work = self.job.longest_work;
        }
        drop(explorer);
        let (explorer, verdict, notes) = self.replay(&schedule, work <= LONGEST_TRACED_WORK);
        self.tally.executions = 1;
        match verdict {
            Verdict::Flawed(flaw) => {
                let finding = self.explainer(&explorer, &notes).finding(flaw, leak_site);
                self.tally.explained = Some((finding, schedule));
            }
            Verdict::Stop(stop) => return Err(stop),
            Verdict::Passed(_) | Verdict::Redundant => {}
        }
        Ok(())
    }

    fn explainer<'a>(&'a self, explorer: &'a Explorer, notes: &'a Notes) -> Explainer<'a> {
        let Guest { symbols, transcript, .. } = &*self.guest;
        Explainer { explorer, notes, symbols, transcript, judge: &*self.judge }
    }
}
