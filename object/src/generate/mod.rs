//! Writes scenarios from nothing but the list of calls and the model.

mod handles;
mod mutate;
mod random;
mod survey;
mod thresholds;

use evidence::{Profile, Settings};
use fastrand::Rng;
use rustc_hash::FxHashSet;

pub(crate) use handles::Handles;
use random::Dealer;
use survey::Survey;
pub(crate) use survey::key_place;
pub use thresholds::Measure;
use thresholds::Threshold;

use crate::definition::{CallIndex, Style};
use crate::scenario::{Block, Polling, Step};
use crate::{Blocking, Object, Plan, Scenario, Unsuitable};

/// For each scenario that is wanted, this many are drawn at most. A small object has few.
const DRAWS: usize = 8;

/// A way of writing scenarios. Each makes a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Many calls on one thread.
    Sequential,
    /// Every two calls against each other, from a few small states.
    Pairs,
    /// A few calls on each of a few threads.
    Races,
    /// Races that start where the object resizes or wraps.
    Thresholds,
    /// The user's own scenario at this index.
    Own(usize),
}

impl Object {
    /// The families that apply to it.
    pub fn families(&self) -> Vec<Family> {
        let mut families = vec![Family::Sequential, Family::Pairs, Family::Races];
        let survey = Survey::of(self);
        if survey.fillers.iter().any(|step| self.def_of(step).style == Style::Immediate) {
            families.push(Family::Thresholds);
        }
        families.extend((0..self.scenarios.len()).map(Family::Own));
        families
    }

    /// One of three amounts by profile, times this object's [`budget`](Self::budget).
    pub fn scaled(&self, profile: Profile, [quick, ci, deep]: [u64; 3]) -> u64 {
        (profile.pick(quick, ci, deep) as f64 * self.effort).ceil() as u64
    }
}

impl Family {
    /// The last part of its checks' ids.
    pub fn name(self, object: &Object) -> String {
        match self {
            Self::Sequential => "sequential".to_owned(),
            Self::Pairs => "pairs".to_owned(),
            Self::Races => "races".to_owned(),
            Self::Thresholds => "thresholds".to_owned(),
            Self::Own(index) => format!("own/{}", object.scenarios[index].name),
        }
    }

    /// What its checks show.
    pub fn about(self) -> &'static str {
        match self {
            Self::Sequential => "calls on one thread agree with the model",
            Self::Pairs => "two racing calls agree with the model",
            Self::Races => "a few calls on each of a few threads agree with the model",
            Self::Thresholds => "races at a resize or a wrap agree with the model",
            Self::Own(_) => "the adapter's own scenario agrees with the model",
        }
    }

    /// Its scenarios. Only [`Thresholds`](Self::Thresholds) uses `measure`, and only a user's own
    /// scenario can be unsuitable.
    pub fn scenarios(
        self,
        object: &Object,
        Settings { seed, profile }: Settings,
        measure: Measure<'_>,
    ) -> Result<Vec<Scenario>, Unsuitable> {
        let mut generator =
            Generator { object, survey: Survey::of(object), rng: Rng::with_seed(seed) };
        let count = |amounts| object.scaled(profile, amounts) as usize;
        Ok(match self {
            Self::Sequential => generator.distinct(count([100, 400, 5_000]), Generator::sequential),
            Self::Pairs => generator.pairs(count([100, 400, 4_000])),
            Self::Races => generator.distinct(count([40, 150, 2_000]), Generator::race),
            Self::Thresholds => {
                let longest = object.longest_setup.unwrap_or(profile.pick(70, 140, 1_100));
                let found = thresholds::find(object, &generator.survey, longest, measure);
                let wraps = thresholds::wraps(object, &generator.survey, longest);
                generator.thresholds(&found, &wraps, count([40, 200, 2_000]))
            }
            Self::Own(index) => vec![generator.own(index)?],
        })
    }
}

struct Generator<'a> {
    object: &'a Object,
    survey: Survey,
    rng: Rng,
}

impl Generator<'_> {
    fn distinct(
        &mut self,
        count: usize,
        mut draw: impl FnMut(&mut Self) -> Option<Scenario>,
    ) -> Vec<Scenario> {
        let mut seen = FxHashSet::default();
        let drawn = (0..count * DRAWS).filter_map(|_| draw(self));
        drawn.filter(|scenario| seen.insert(scenario.clone())).take(count).collect()
    }

    /// Leaves out the set-up calls that would block, and adds the final calls.
    fn finish(&mut self, mut scenario: Scenario, drains: bool) -> Option<Scenario> {
        scenario.tidy();
        loop {
            let plan = Plan::new(self.object, &scenario).ok()?;
            let Blocking::OnMainThread(id) = plan.blocking() else { break };
            // Segment 0 makes the object, and each step of the set-up is a segment.
            let step = plan.operations[id as usize].segment - 1;
            match &mut scenario.setup[..] {
                [Block { times: 1, steps }] => drop(steps.remove(step)),
                _ => return None,
            }
        }
        self.survey.add_final_calls(self.object, &mut scenario, drains);
        Some(scenario)
    }

    fn finish_race(&mut self, scenario: Scenario) -> Option<Scenario> {
        // At times things are left for the object's drop.
        let drains = self.rng.u8(..4) > 0;
        self.finish(scenario, drains).filter(|scenario| scenario.threads.len() > 1)
    }

    fn sequential(&mut self) -> Option<Scenario> {
        let length = [3, 6, 12, 40][self.rng.usize(..4)];
        let keys = (0..self.rng.i32(1..8)).collect();
        let steps = Dealer::new(self.object, &mut self.rng, keys).sequence(length);
        let drains = self.rng.bool();
        self.finish(Scenario { setup: vec![Block::once(steps)], ..Scenario::default() }, drains)
    }

    fn pairs(&mut self, most: usize) -> Vec<Scenario> {
        let object = self.object;
        let pollings = |index: CallIndex| match object.call(index).style {
            Style::Future => &[Polling::Await, Polling::Move, Polling::Cancel][..],
            Style::Immediate | Style::Blocking => &[Polling::Await],
        };
        let calls: Vec<(CallIndex, Polling)> = object
            .calls()
            .flat_map(|index| pollings(index).iter().map(move |&it| (index, it)))
            .collect();
        let fill = self.survey.fillers.first().cloned();
        let mut scenarios = Vec::new();
        for times in 0..=if fill.is_some() { 2 } else { 0 } {
            let first = scenarios.len();
            for (place, &one) in calls.iter().enumerate() {
                for &other in &calls[place..] {
                    let setup = vec![Block { times, steps: fill.iter().cloned().collect() }];
                    let threads = self.pair([one, other]);
                    scenarios
                        .extend(self.finish(Scenario { setup, threads, after: Vec::new() }, true));
                }
            }
            self.rng.shuffle(&mut scenarios[first..]);
        }
        scenarios.retain(|scenario| scenario.threads.len() == 2);
        scenarios.truncate(most);
        scenarios
    }

    fn pair(&mut self, calls: [(CallIndex, Polling); 2]) -> Vec<Vec<Step>> {
        let mut dealer = Dealer::new(self.object, &mut self.rng, vec![0]);
        let thread = |(index, polling): (CallIndex, Polling)| {
            let handle = dealer.handles.take_new(index.role)?;
            Some(vec![Step { handle, polling, ..dealer.with_arguments(index) }])
        };
        calls.into_iter().filter_map(thread).collect()
    }

    fn race(&mut self) -> Option<Scenario> {
        let keys: Vec<i32> = (0..self.rng.i32(1..=3)).collect();
        let setup = match self.rng.choice(&self.survey.fillers) {
            Some(fill) if self.rng.u8(..3) > 0 => {
                Block { times: self.rng.u32(..=3), steps: vec![fill.clone()] }
            }
            _ => {
                let length = self.rng.usize(..=4);
                let mut steps =
                    Dealer::new(self.object, &mut self.rng, keys.clone()).sequence(length);
                steps.retain(|step| step.inside.is_empty() && !self.object.def_of(step).is_last);
                Block::once(steps)
            }
        };
        let threads =
            if self.rng.u8(..5) < 3 { 2 } else { self.rng.usize(2..=self.object.threads) };
        let lengths: Vec<usize> =
            (0..threads).map(|_| self.rng.usize(1..=self.object.calls_per_thread)).collect();
        let mut dealer = Dealer::new(self.object, &mut self.rng, keys);
        let threads = lengths.into_iter().map(|length| dealer.thread(None, length)).collect();
        self.finish_race(Scenario { setup: vec![setup], threads, after: Vec::new() })
    }

    fn thresholds(
        &mut self,
        found: &[Threshold],
        wraps: &[Threshold],
        count: usize,
    ) -> Vec<Scenario> {
        // With no threshold in sight, a few races from a full object still try its larger forms.
        let filled = self.survey.fillers.first().map(|fill| Threshold {
            setup: vec![Block { times: 8, steps: vec![fill.clone()] }],
            next: fill.clone(),
        });
        let others: Vec<Threshold> = wraps.iter().cloned().chain(filled).collect();
        let mut scenarios = self.overtakings(found, count / 2);
        let left = count - scenarios.len();
        for (thresholds, count) in [(found, left), (&others[..], count.div_ceil(8))] {
            let mut turns = thresholds.iter().cycle();
            scenarios.extend(self.distinct(count, |this| this.race_at(turns.next()?)));
        }
        scenarios
    }

    /// Each call against a thread that crosses a threshold, takes a thing out and puts another in. A
    /// call that still uses the old buffer then finds there what the new one no longer holds.
    fn overtakings(&mut self, thresholds: &[Threshold], most: usize) -> Vec<Scenario> {
        let object = self.object;
        let rivals = || object.calls().filter(|&it| object.call(it).style == Style::Immediate);
        let pairs = thresholds.iter().flat_map(|at| rivals().map(move |rival| (at, rival)));
        let mut scenarios: Vec<Scenario> =
            pairs.filter_map(|(at, rival)| self.overtaking(at, rival)).collect();
        self.rng.shuffle(&mut scenarios);
        scenarios.truncate(most);
        scenarios
    }

    fn overtaking(&mut self, at: &Threshold, rival: CallIndex) -> Option<Scenario> {
        let (object, keys) = (self.object, self.keys_at(at));
        let own = |steps: &[Step]| {
            let immediate = steps.iter().filter(|it| object.def_of(it).style == Style::Immediate);
            immediate.min_by_key(|step| step.role != at.next.role).cloned()
        };
        let steps = [at.next.clone(), own(&self.survey.drainers)?, own(&self.survey.fillers)?];
        let mut dealer = Dealer::new(object, &mut self.rng, keys);
        let crossing = dealer.thread_of(steps.into_iter().take(object.calls_per_thread))?;
        let rival = dealer.with_arguments(rival);
        let threads = vec![crossing, dealer.thread_of([rival])?];
        self.finish(Scenario { setup: at.setup.clone(), threads, after: Vec::new() }, true)
    }

    /// The first key of the set-up, another of its keys, and that of the call which crosses.
    fn keys_at(&mut self, Threshold { setup, next }: &Threshold) -> Vec<i32> {
        let mut keys = vec![0, self.rng.i32(0..=setup[0].times as i32)];
        keys.extend(key_place(self.object, next).map(|place| next.arguments[place]));
        keys
    }

    /// One thread crosses the threshold and goes on, while another is in a call or two.
    fn race_at(&mut self, at @ Threshold { setup, next }: &Threshold) -> Option<Scenario> {
        let keys = self.keys_at(at);
        let most = self.object.calls_per_thread;
        let lengths = [self.rng.usize(1..=3 * most).min(most), self.rng.usize(1..=most.min(2))];
        let mut dealer = Dealer::new(self.object, &mut self.rng, keys);
        let threads =
            vec![dealer.thread(Some(next.clone()), lengths[0]), dealer.thread(None, lengths[1])];
        self.finish_race(Scenario { setup: setup.clone(), threads, after: Vec::new() })
    }

    fn own(&mut self, index: usize) -> Result<Scenario, Unsuitable> {
        let mut scenario = self.object.scenarios[index].resolve(self.object)?;
        let plan = Plan::new(self.object, &scenario)?;
        if let Blocking::OnMainThread(id) = plan.blocking() {
            return Err(Unsuitable(format!("its set-up would block at {}", plan.describe(id))));
        }
        self.survey.add_final_calls(self.object, &mut scenario, true);
        Ok(scenario)
    }
}
