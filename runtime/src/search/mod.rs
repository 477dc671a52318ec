//! A whole search: a few samples, then every execution if there are not too many, and otherwise more
//! samples and the schedules with few preemptions.

mod budget;
mod exhaustive;
mod leaks;
mod outcome;

use evidence::{Finding, FindingKind, Shard, grouped};

use self::budget::MILLISECOND;
pub use self::budget::{Budget, Mode};
pub use self::outcome::{Coverage, Outcome, Recipe};
use crate::job::{MOST_OUTPUTS, Plan, Stop};
use crate::{Guest, Job, Judge, Schedule, Setup, Tally};

/// The most jobs in a round. It does not depend on the cores, so neither does any count.
const WIDTH: u64 = 16;

/// The most work in one job of a round.
const LONGEST_SLICE: u64 = 100 * MILLISECOND;

/// How many schedules are sampled before anything else. Most faults show by then.
const FIRST_SAMPLES: u64 = 24;

/// Does jobs.
pub trait Runner {
    /// Does these, in any order or at once, and gives their tallies in the jobs' order.
    fn run(&mut self, jobs: Vec<Job>) -> Vec<Tally>;

    /// How many jobs it can do at once.
    fn cores(&self) -> usize {
        1
    }

    /// Hears how far the search is.
    fn report(&mut self, _progress: Progress) {}
}

/// How far a search is.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The executions so far.
    pub executions: u64,
    /// An estimate of how many an exhaustive search has in all.
    pub estimate: Option<f64>,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} executions", grouped(self.executions))?;
        match self.estimate.filter(|&size| size > self.executions as f64) {
            Some(size) => write!(f, " of an estimated {}", exhaustive::roughly(size)),
            None => Ok(()),
        }
    }
}

/// Does jobs one by one, on the guest of this process.
pub struct InProcess<'a> {
    /// That guest.
    pub guest: &'a mut Guest,
    /// The judge of its executions.
    pub judge: &'a mut dyn Judge,
}

impl Runner for InProcess<'_> {
    fn run(&mut self, jobs: Vec<Job>) -> Vec<Tally> {
        let mut has_stopped = false;
        let mut run = |job| {
            let tally =
                if has_stopped { Tally::default() } else { self.guest.run(job, self.judge) };
            has_stopped |= tally.stop.is_some();
            tally
        };
        jobs.iter().map(&mut run).collect()
    }
}

/// A search of one program. The same search always runs the same executions.
#[derive(Clone, Debug)]
pub struct Search {
    /// What to run.
    pub setup: Setup,
    /// Which executions.
    pub mode: Mode,
    /// How many.
    pub budget: Budget,
    /// The source of its random choices.
    pub seed: u64,
    /// The seed of one sample to run before all others.
    pub first_sample: Option<u64>,
    /// The share of an exhaustive search to do, if not all.
    pub shard: Option<Shard>,
    /// Whether to list the [atomic operations](Outcome::sites) that it meets.
    pub lists_sites: bool,
    /// Whether to shorten the schedule of a failure, which may take far longer than finding it.
    pub shortens: bool,
}

/// A search under way.
struct Searching<'a> {
    search: &'a Search,
    runner: &'a mut dyn Runner,
    /// All but the exhaustive search.
    sampled: Tally,
    notes: Vec<String>,
}

impl Search {
    /// A whole search, with the seed 0.
    pub fn new(setup: Setup, mode: Mode, budget: Budget) -> Self {
        Self {
            setup,
            mode,
            budget,
            seed: 0,
            first_sample: None,
            shard: None,
            lists_sites: false,
            shortens: true,
        }
    }

    /// Runs it.
    pub fn run(&self, runner: &mut dyn Runner) -> Outcome {
        let mut searching =
            Searching { search: self, runner, sampled: Tally::default(), notes: Vec::new() };
        if let Some(first_seed) = self.first_sample {
            searching.sampled =
                searching.run_one(searching.job(Plan::Sample { first_seed, count: 1 }, 1));
        }
        let Budget { samples, sample_ms, .. } = self.budget;
        let first = if self.mode == Mode::Sample { samples } else { FIRST_SAMPLES.min(samples) };
        searching
            .sample(first, sample_ms * MILLISECOND / if self.mode == Mode::Sample { 1 } else { 8 });
        if self.mode != Mode::Sample
            && !searching.has_ended()
            && let Some((coverage, tally)) = searching.prove()
        {
            return searching.outcome(coverage, tally);
        }
        let mut bound = None;
        if self.mode == Mode::Auto {
            searching.sample(samples, sample_ms * MILLISECOND);
            bound = searching.go_outwards();
        }
        let tally = std::mem::take(&mut searching.sampled);
        if tally.stop.is_none()
            && tally.longest_work > 10 * MILLISECOND
            && tally.executions < samples / 10
        {
            let count = grouped(tally.executions);
            searching
                .notes
                .push(format!("one execution is long, so only {count} fitted in the budget"));
        }
        searching.outcome(Coverage::Sampled { executions: tally.executions, bound }, tally)
    }

    /// Runs one saved execution again.
    pub fn replay(recipe: Recipe, budget: Budget, runner: &mut dyn Runner) -> Outcome {
        let search = Self::new(recipe.setup, Mode::Sample, budget);
        let mut searching =
            Searching { search: &search, runner, sampled: Tally::default(), notes: Vec::new() };
        let mut outcome =
            searching.outcome(Coverage::Sampled { executions: 1, bound: None }, Tally::default());
        let plan = Plan::Explain { schedule: recipe.schedule, shortens: false, leak_site: None };
        match searching.explain(search.setup.clone(), plan) {
            Ok(failure) => outcome.failure = failure,
            Err(doubt) => outcome.doubt = Some(doubt),
        }
        outcome
    }
}

impl Searching<'_> {
    fn job(&self, plan: Plan, work: u64) -> Job {
        let Search { setup, budget, lists_sites, .. } = self.search;
        let mut longest_work = budget.execution_ms * MILLISECOND;
        if self.sampled.executions >= FIRST_SAMPLES {
            longest_work = longest_work.min(longest_work / 8 + 200 * self.sampled.longest_work);
        }
        // These searches are not fair, so a loop that is not seen to wait can run for ever in them.
        if matches!(plan, Plan::Bounded(_) | Plan::Exhaustive { .. } | Plan::Estimate { .. }) {
            longest_work = longest_work.min(50 * self.sampled.longest_work + 5 * MILLISECOND);
        }
        let is_first = self.sampled.executions == 0;
        Job { setup: setup.clone(), plan, work, longest_work, lists_sites: *lists_sites, is_first }
    }

    fn run_one(&mut self, job: Job) -> Tally {
        self.runner.run(vec![job]).pop().expect("a job has a tally")
    }

    fn has_ended(&self) -> bool {
        self.sampled.stop.is_some() || leaks::uneven(&self.sampled.leak_sets).is_some()
    }

    /// Samples until there are this many executions in all, or this much work has been done.
    fn sample(&mut self, executions: u64, work: u64) {
        let start = self.sampled.executions;
        while !self.has_ended() && self.sampled.executions < executions && self.sampled.work < work
        {
            let Tally { executions: done, work: spent, .. } = self.sampled;
            let each = (spent / done.max(1)).max(1);
            // The rounds grow, so that a fault which shows early is reported early.
            let count = (executions - done)
                .min((work - spent).div_ceil(each))
                .min(4 * done.max(FIRST_SAMPLES));
            let width =
                if done == 0 { 1 } else { (count * each / MILLISECOND).clamp(1, WIDTH.min(count)) };
            let slice = ((work - spent) / width).clamp(1, LONGEST_SLICE);
            let jobs = (0..width).map(|index| {
                let stream =
                    fastrand::Rng::with_seed(self.search.seed).u64(..) ^ (done << 40 | index << 32);
                let count = (count + index) / width;
                self.job(Plan::Sample { first_seed: stream, count }, slice)
            });
            for tally in self.runner.run(jobs.collect()) {
                self.sampled.absorb(tally);
            }
            if self.sampled.executions > start + FIRST_SAMPLES {
                self.runner
                    .report(Progress { executions: self.sampled.executions, estimate: None });
            }
        }
    }

    /// Tries every schedule with no preemption, then with one, and so on. Gives the last bound that it
    /// got through.
    fn go_outwards(&mut self) -> Option<u32> {
        const HIGHEST_BOUND: u32 = 12;
        // Most faults need one preemption, at a step that a few samples of a long execution miss.
        const SHARE_OF_THE_FIRST: u64 = 4;
        let (work, mut spent, mut reached) = (self.search.budget.bounded_ms * MILLISECOND, 0, None);
        for bound in 0..=HIGHEST_BOUND {
            let share = if bound == 1 { SHARE_OF_THE_FIRST } else { 1 };
            let left = (share * work).saturating_sub(spent);
            if self.has_ended() || left < 4 * self.sampled.longest_work {
                break;
            }
            let mut tally = self.run_one(self.job(Plan::Bounded(bound), left));
            tally.stop.take_if(|stop| matches!(stop, Stop::TooLong));
            spent += tally.work;
            let is_done = tally.is_done;
            self.sampled.absorb(tally);
            if !is_done {
                break;
            }
            reached = Some(bound);
        }
        reached
    }

    fn explain(&mut self, setup: Setup, plan: Plan) -> Result<Option<(Finding, Recipe)>, String> {
        let tally = self.run_one(Job {
            setup: setup.clone(),
            lists_sites: false,
            ..self.job(plan, 500 * MILLISECOND)
        });
        match tally.stop {
            Some(stop) => Err(self.doubt(stop, 0)),
            None => {
                Ok(tally.explained.map(|(finding, schedule)| (finding, Recipe { setup, schedule })))
            }
        }
    }

    /// The finding of an execution that was seen to fail. It is reported even if it cannot be explained.
    fn failure(
        &mut self,
        kind: FindingKind,
        setup: Setup,
        schedule: Schedule,
        leak_site: Option<u32>,
    ) -> (Finding, Recipe) {
        let shortens = self.search.shortens;
        let plan = Plan::Explain { schedule: schedule.clone(), shortens, leak_site };
        let why = match self.explain(setup.clone(), plan) {
            Ok(Some(failure)) => return failure,
            Ok(None) => "it did not happen again under the same schedule".to_owned(),
            Err(doubt) => doubt,
        };
        (
            Finding::new(kind.clone(), format!("a {kind} was seen, but has no trace: {why}")),
            Recipe { setup, schedule },
        )
    }

    fn doubt(&self, stop: Stop, executions: u64) -> String {
        match stop {
            Stop::Doubt(reason) => reason,
            Stop::TooLong | Stop::TooLongAfterPanic(_) if executions == 0 => {
                "its first execution never ends, or is too long for the budget; `--profile deep` allows longer ones".to_owned()
            }
            Stop::TooLong | Stop::TooLongAfterPanic(_) => "some schedule runs for very long, and may never end".to_owned(),
            Stop::TooDeep => "its executions are too long for an exhaustive search".to_owned(),
            Stop::Diverged | Stop::NeedsExact(_) | Stop::Fault { .. } => {
                "it did not do the same again under the same schedule".to_owned()
            }
        }
    }

    fn outcome(&mut self, coverage: Coverage, mut tally: Tally) -> Outcome {
        let (mut failure, mut doubt, setup) = (None, None, &self.search.setup);
        std::mem::take(&mut self.sampled.leak_sets)
            .into_iter()
            .for_each(|set| tally.add_leak_set(set));
        let failing_sample = match tally.stop {
            Some(Stop::Fault { schedule: Schedule::Seed(seed), .. }) => Some(seed),
            _ => None,
        };
        let was_too_long = matches!(tally.stop, Some(Stop::TooLong | Stop::TooLongAfterPanic(_)));
        match (tally.stop.take(), leaks::uneven(&tally.leak_sets)) {
            (Some(Stop::Fault { schedule, kind, .. }), _) => {
                failure = Some(self.failure(kind, setup.clone(), schedule, None))
            }
            // No execution that ends has a panic, so the other threads wait in vain for the one that did.
            (Some(Stop::TooLongAfterPanic(schedule)), _)
                if tally.executions > 0 && !tally.has_panics =>
            {
                let setup = Setup { fails_at_a_panic: true, ..setup.clone() };
                let (mut finding, recipe) = self.failure(FindingKind::Panic, setup, schedule, None);
                finding.message += ". After that the test does not end";
                failure = Some((finding, recipe));
            }
            (_, Some(leak)) => {
                let setup = Setup { allowed_leaks: Some(leak.usual), ..setup.clone() };
                let (mut finding, recipe) =
                    self.failure(FindingKind::HeapLeak, setup, leak.schedule, Some(leak.site));
                finding.message += ". Under other schedules less is leaked";
                failure = Some((finding, recipe));
            }
            (Some(stop), None) => doubt = Some(self.doubt(stop, tally.executions)),
            (None, None) => self.notes.extend(leaks::note(&tally.leak_sets)),
        }
        if tally.was_cut {
            self.notes.push(
                "threads were still busy after it returned, and were not followed to their end"
                    .to_owned(),
            );
        }
        if tally.outputs.len() == MOST_OUTPUTS {
            self.notes.push(format!(
                "only its first {} distinct outputs are listed",
                grouped(MOST_OUTPUTS as u64)
            ));
        }
        let is_clean = failure.is_none() && doubt.is_none();
        let coverage = if is_clean {
            coverage
        } else {
            Coverage::Sampled { executions: tally.executions, bound: None }
        };
        tally.sites.append(&mut self.sampled.sites);
        let (notes, outputs, sites) = (std::mem::take(&mut self.notes), tally.outputs, tally.sites);
        Outcome { coverage, failure, failing_sample, doubt, was_too_long, notes, outputs, sites }
    }
}
