//! The tests in a package's guests, and the search of one.

use std::sync::Arc;

use cargo_metadata::TargetKind;
use evidence::{Check, Finding, FindingKind, Verdict};
use instrument::{Built, Options, TestTarget};
use rayon::prelude::*;
use runtime::{Budget, Job, Outcome, Progress, Recipe, Runner, Search, Setup, Tally};
use serde::{Deserialize, Serialize};

use crate::pool::{Pool, Program};

/// The input on which the harness in a guest makes a data race.
const CANARY: &[u8] = b"canary";

/// One `#[test]`.
#[derive(Clone, Debug)]
pub struct Test {
    /// `test/TARGET/NAME`.
    pub id: String,
    /// Whether it has `#[ignore]`.
    pub is_ignored: bool,
    /// Whether it passes if some execution fails, as loom's tests with `should_panic` do.
    must_fail: bool,
    program: Arc<Program>,
    /// Its index in its guest, or why that guest cannot be trusted.
    index: Result<u32, String>,
}

/// What a saved failure of a test holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedTest {
    /// The test's id.
    pub test: String,
    /// How it was built.
    pub build: Options,
    /// The execution.
    #[serde(flatten)]
    pub recipe: Recipe,
}

/// The tests of some test targets.
pub struct Tests<'a> {
    /// The tests, in cargo's order.
    pub all: Vec<Test>,
    /// The targets that cannot be run: those of procedural macros, and those with `harness = false`.
    pub left_out: Vec<String>,
    options: &'a Options,
    pool: &'a Pool,
}

struct OnPool<'a> {
    pool: &'a Pool,
    program: &'a Arc<Program>,
    hear: &'a (dyn Fn(Progress) + Sync),
}

impl Runner for OnPool<'_> {
    fn run(&mut self, jobs: Vec<Job>) -> Vec<Tally> {
        jobs.par_iter().with_max_len(1).map(|job| self.pool.run(self.program, job)).collect()
    }

    fn cores(&self) -> usize {
        rayon::current_num_threads()
    }

    fn report(&mut self, progress: Progress) {
        (self.hear)(progress);
    }
}

impl<'a> Tests<'a> {
    /// Lists the tests of targets that were built with these options.
    pub fn of(
        Built { metadata, targets: built }: &Built,
        options: &'a Options,
        pool: &'a Pool,
    ) -> Self {
        let mut tests = Self { all: Vec::new(), left_out: Vec::new(), options, pool };
        for TestTarget { artifact, guest } in built {
            let target = &artifact.target;
            let is_unique =
                built.iter().filter(|it| it.artifact.target.name == target.name).count() == 1;
            let name = match &metadata[&artifact.package_id].name {
                _ if is_unique => target.name.clone(),
                package => format!("{package}.{}.{}", target.kind[0], target.name),
            };
            match guest.clone().filter(|_| !target.is_kind(TargetKind::ProcMacro)) {
                Some(guest) => {
                    let folder =
                        artifact.manifest_path.parent().expect("a manifest is in a folder").into();
                    tests.add(&name, &Arc::new(Program { guest, folder }));
                }
                None => tests.left_out.push(name),
            }
        }
        tests
    }

    fn add(&mut self, target: &str, program: &Arc<Program>) {
        let once = |input: &[u8]| self.pool.run(program, &Job::once(input.to_vec()));
        let test = |name: &str, flags: &str, index| Test {
            id: format!("test/{target}/{name}"),
            is_ignored: flags.starts_with('1'),
            must_fail: flags.ends_with('1'),
            program: Arc::clone(program),
            index,
        };
        let list = match once(&[]).output() {
            Ok(list) => String::from_utf8_lossy(&list).into_owned(),
            Err(reason) => {
                return self.all.push(test(
                    "*",
                    "",
                    Err(format!("its tests cannot be listed: {reason}")),
                ));
            }
        };
        // The compiler's bitcode comes with no promise, so a guest counts only once it has shown a race.
        let is_trusted = list.is_empty() || once(CANARY).fault() == Some(&FindingKind::DataRace);
        for (line, index) in list.lines().zip(0..) {
            let index = is_trusted
                .then_some(index)
                .ok_or("the instrumented build does not show a known data race".to_owned());
            self.all.push(test(&line[2..], &line[..2], index));
        }
    }

    /// Searches a test. The input of the search's setup is replaced. `hear` learns how far it is.
    pub fn search(&self, test: &Test, search: Search, hear: &(dyn Fn(Progress) + Sync)) -> Outcome {
        self.on_pool(test, hear, |input, runner| {
            Search { setup: Setup { input, ..search.setup }, ..search }.run(runner)
        })
    }

    /// Runs a saved execution of a test again.
    pub fn replay(&self, test: &Test, recipe: Recipe, budget: Budget) -> Check {
        let outcome = self.on_pool(test, &|_| {}, |input, runner| {
            Search::replay(
                Recipe { setup: Setup { input, ..recipe.setup }, ..recipe },
                budget,
                runner,
            )
        });
        self.check(test, outcome)
    }

    fn on_pool(
        &self,
        test: &Test,
        hear: &(dyn Fn(Progress) + Sync),
        search: impl FnOnce(Vec<u8>, &mut dyn Runner) -> Outcome,
    ) -> Outcome {
        let index = self
            .pool
            .stop_reason()
            .map_or_else(|| test.index.clone(), |reason| Err(reason.to_owned()));
        match index {
            Ok(index) => search(
                index.to_le_bytes().to_vec(),
                &mut OnPool { pool: self.pool, program: &test.program, hear },
            ),
            Err(reason) => Outcome::not_run(reason),
        }
    }

    /// The check that reports a search of the test.
    pub fn check(&self, test: &Test, outcome: Outcome) -> Check {
        let saved =
            |recipe| SavedTest { test: test.id.clone(), build: self.options.clone(), recipe };
        let check = outcome
            .into_check(|recipe| serde_json::to_value(saved(recipe)).expect("it is plain data"));
        if test.must_fail { expecting_a_fault(check) } else { check }.named(&test.id)
    }
}

fn expecting_a_fault(mut check: Check) -> Check {
    if let Some(finding) = check.findings.pop() {
        check.verdict = Verdict::Pass;
        check.summary =
            format!("it fails as it should, with a {}: {}", finding.kind, finding.message);
    } else if check.is_complete() == Some(true) {
        check.fail(Finding::new(
            FindingKind::Panic,
            "the test should panic in some execution, and does in none",
        ));
    } else {
        check.inconclusive(
            "the test should panic in some execution, and did in none that was tried",
        );
    }
    check
}
