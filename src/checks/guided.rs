//! Lets the checked code's own atomics steer the generation of races.
//!
//! Each race is tried under a few schedules, to see which atomics it reaches while another thread
//! runs. Those that reach the rarest are changed at random and tried in turn, and the best of all get a
//! long search.

use std::collections::{BTreeMap, BTreeSet};

use evidence::{Check, Engine, Settings, Table};
use fastrand::Rng;
use oracle::End;
use oracle::generate::Size;
use oracle::ordering::OrderingUse;

use super::execute::check;
use super::{canary, explorer};
use crate::CheckDef;
use crate::worker::{Target, WorkItem, Worker};

const ABOUT: &str = "generated races aim at the atomics that other checks seldom reach";
/// How often new races are bred from the best so far.
const GENERATIONS: usize = 4;
/// How many races are the best.
const BEST: usize = 12;

/// The check of a target, which starts from the races that `first` gives.
pub(super) fn entry(
    suite: &'static str,
    target: Target,
    first: impl Fn(Settings) -> Vec<WorkItem> + Send + Sync + 'static,
) -> CheckDef {
    let id = format!("model-check/{}/guided/{}", target.name(), Engine::Explorer);
    CheckDef::new(suite, id, move |context| {
        canary::if_trusted(ABOUT, || guided(&target, first(context.settings), context.settings))
    })
}

fn guided(target: &Target, mut first: Vec<WorkItem>, settings: Settings) -> Check {
    let mut rng = Rng::with_seed(settings.seed);
    let each_generation = settings.profile.pick(10, 60, 1_000);
    rng.shuffle(&mut first);
    first.truncate(3 * each_generation);
    let mut pool = Pool::default();
    let mut worker = Worker::new(target);
    let mut suspect = pool.probe(&mut worker, first, &mut rng);
    for _ in 0..GENERATIONS {
        suspect = suspect.or_else(|| {
            let children = pool.breed(target, each_generation, &mut rng);
            pool.probe(&mut worker, children, &mut rng)
        });
    }
    let searched = |work: &WorkItem| {
        let settings = Settings { seed: rng.u64(..), ..settings };
        work.clone().with_method(explorer::method(settings, Size::Large, BEST, 1.0))
    };
    let work_items: Vec<WorkItem> =
        suspect.into_iter().chain(pool.best().into_iter().map(searched)).collect();
    let mut check =
        explorer::with_reach(check(ABOUT, target, &work_items), work_items.len(), "race");
    pool.report(&mut check);
    check
}

/// The races that have been tried, and what they reach.
#[derive(Default)]
struct Pool {
    races: Vec<WorkItem>,
    /// For each atomic, the indices of the races that reach it while another thread runs.
    raced: BTreeMap<OrderingUse, Vec<usize>>,
    /// The atomics that were reached while none did.
    alone: BTreeSet<OrderingUse>,
}

impl Pool {
    /// Tries each race briefly, and gives the first that does not pass.
    fn probe(
        &mut self,
        worker: &mut Worker<'_>,
        races: Vec<WorkItem>,
        rng: &mut Rng,
    ) -> Option<WorkItem> {
        let races: Vec<WorkItem> =
            races.into_iter().map(|work| work.with_method(explorer::probe(rng.u64(..)))).collect();
        let results = worker.run_all(&races);
        for (work, result) in races.into_iter().zip(results) {
            if result.end != End::Passed {
                return Some(work);
            }
            self.add(work, result.orderings, result.unraced);
        }
        None
    }

    fn add(&mut self, work: WorkItem, raced: Vec<OrderingUse>, alone: Vec<OrderingUse>) {
        raced
            .into_iter()
            .for_each(|used| self.raced.entry(used).or_default().push(self.races.len()));
        self.alone.extend(alone);
        self.races.push(work);
    }

    /// For each atomic, from the rarest on, the latest race that reaches it and is not chosen yet.
    fn best(&self) -> Vec<&WorkItem> {
        let mut users: Vec<&Vec<usize>> = self.raced.values().collect();
        users.sort_by_key(|users| users.len());
        let all: Vec<usize> = (0..self.races.len()).collect();
        let mut chosen = Vec::new();
        for users in users.into_iter().chain(std::iter::repeat_n(&all, BEST)) {
            let next = users.iter().rev().find(|race| !chosen.contains(*race));
            chosen.extend(next);
        }
        chosen.into_iter().take(BEST).map(|race: usize| &self.races[race]).collect()
    }

    fn breed(&self, target: &Target, count: usize, rng: &mut Rng) -> Vec<WorkItem> {
        let parents = self.best();
        let mut child = || match (target, *rng.choice(&parents)?, rng.choice(&self.races)?) {
            (_, WorkItem::Script { script, method }, WorkItem::Script { script: donor, .. }) => {
                Some(WorkItem::Script { script: script.mutated(donor, rng)?, method: *method })
            }
            (
                Target::Object(named),
                WorkItem::Scenario { scenario, method },
                WorkItem::Scenario { scenario: donor, .. },
            ) => {
                let scenario = scenario.mutated(donor, &(named.define)(), rng)?;
                Some(WorkItem::Scenario { scenario, method: *method })
            }
            _ => None,
        };
        (0..8 * count)
            .filter_map(|_| child())
            .filter(|work| work.suits(target))
            .take(count)
            .collect()
    }

    fn unraced(&self) -> impl Iterator<Item = &OrderingUse> {
        self.alone.iter().filter(|used| !self.raced.contains_key(used))
    }

    fn report(&self, check: &mut Check) {
        let rows: Vec<Vec<String>> = self.unraced().map(|used| vec![used.to_string()]).collect();
        check.count("races_tried", self.races.len() as u64);
        check.count("atomics_raced", self.raced.len() as u64);
        check.count("atomics_not_raced", rows.len() as u64);
        if !rows.is_empty() {
            check
                .exhibit(Table { rows, ..Table::new("Atomics that no race reached", &["atomic"]) });
        }
    }
}

#[cfg(test)]
mod tests {
    use oracle::Script;
    use oracle::ordering::{Operation, Strength};

    use super::*;

    fn atomic(column: u32) -> OrderingUse {
        let (operation, strength) = (Operation::Load, Strength::Acquire);
        OrderingUse { place: "lib.rs:1".to_owned(), column, operation, strength }
    }

    #[test]
    fn the_race_that_reaches_a_rare_atomic_comes_first_and_an_unraced_one_is_named() {
        let race = |capacity| WorkItem::Script {
            script: Script::new(capacity),
            method: explorer::probe(0),
        };
        let mut pool = Pool::default();
        for capacity in 0..100 {
            let raced = if capacity == 40 { vec![atomic(1), atomic(2)] } else { vec![atomic(1)] };
            pool.add(race(capacity), raced, vec![atomic(2), atomic(3)]);
        }
        assert_eq!((pool.best()[0], pool.best().len()), (&race(40), BEST));
        assert_eq!(pool.unraced().collect::<Vec<_>>(), [&atomic(3)]);
    }
}
