//! Running many tests on the cores, within a time limit.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use evidence::{Check, Shard, Share, Verdict};
use runtime::Search;
use test_runner::{Pool, Test, Tests};

use super::progress::Progress;

/// One check to make: a test, or one shard's share of its exhaustive search.
pub(super) struct Entry<'a> {
    pub(super) id: String,
    test: &'a Test,
    share: Option<Shard>,
}

impl<'a> Entry<'a> {
    /// The test's checks on all shards, in the order of the shards.
    pub(super) fn all(test: &'a Test, shard: Option<Shard>) -> Vec<Self> {
        let Some(Shard { count, .. }) = shard else {
            return vec![Self { id: test.id.clone(), test, share: None }];
        };
        let share = |shard| Self { id: Share::id(&test.id, shard), test, share: Some(shard) };
        (1..=count).map(|index| share(Shard { index, count })).collect()
    }
}

pub(super) struct Run<'a> {
    pub(super) tests: &'a Tests<'a>,
    pub(super) pool: &'a Pool,
    pub(super) search: Search,
    pub(super) time_limit: Option<Duration>,
    pub(super) fails_fast: bool,
}

/// How long one execution of a test may be, under a time limit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    /// As long as the test's share of the time, so that long tests do not starve the others.
    First,
    /// As long as the profile allows. This turn comes after every test's first.
    Second,
}

impl Run<'_> {
    /// The checks, in the entries' order. Once the pool is stopped, the rest are inconclusive.
    pub(super) fn all(&self, entries: &[Entry<'_>]) -> Vec<Check> {
        let (start, cores) = (Instant::now(), rayon::current_num_threads());
        let waiting =
            Mutex::new(VecDeque::from_iter((0..entries.len()).map(|it| (it, Turn::First))));
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let progress = Progress::new(entries.len());
        // The next turn, with its share of the time that is left.
        let next = || {
            let mut waiting = waiting();
            let shares = waiting.len().div_ceil(cores) as u32 + 1;
            let time = self.time_limit.map(|limit| limit.saturating_sub(start.elapsed()) / shares);
            waiting.pop_front().map(|(position, turn)| (position, turn, time))
        };
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            // These threads only plan. The jobs run on rayon, which a last long test then has to itself.
            for sender in vec![sender; cores] {
                let (next, waiting, progress) = (&next, &waiting, &progress);
                scope.spawn(move || {
                    while let Some((position, turn, time)) = next() {
                        match self.one(&entries[position], turn, time, progress) {
                            // The receiver outlives this thread.
                            Some(check) => _ = sender.send((position, check)),
                            None => waiting().push_back((position, Turn::Second)),
                        }
                    }
                });
            }
            let mut checks = Vec::new();
            loop {
                let limit = self.time_limit.filter(|_| self.pool.stop_reason().is_none());
                match receiver.recv_timeout(
                    limit.map_or(Duration::MAX, |it| it.saturating_sub(start.elapsed())),
                ) {
                    Ok(check) => checks.push(check),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        self.pool.stop("the time limit was reached")
                    }
                    Err(mpsc::RecvTimeoutError::Disconnected) => break,
                }
            }
            checks.sort_by_key(|&(position, _)| position);
            checks.into_iter().map(|(_, check)| check).collect()
        })
    }

    /// The test's check, or nothing if it needs a second turn.
    fn one(
        &self,
        entry: &Entry<'_>,
        turn: Turn,
        time: Option<Duration>,
        progress: &Progress,
    ) -> Option<Check> {
        let (start, whole) = (Instant::now(), self.search.budget);
        let mut budget = time.map_or(whole, |time| whole.within(time));
        if turn == Turn::Second {
            budget.execution_ms = whole.execution_ms;
        }
        let search = Search { budget, shard: entry.share, ..self.search.clone() };
        let was_stopped = self.pool.stop_reason().is_some();
        let outcome = self
            .tests
            .search(entry.test, search, &|how_far| progress.under_way(&entry.id, how_far));
        if outcome.was_too_long && budget.execution_ms < whole.execution_ms {
            return None;
        }
        let mut check = self.tests.check(entry.test, outcome);
        check.id.clone_from(&entry.id);
        check.elapsed_ms = start.elapsed().as_millis() as u64;
        if !was_stopped {
            progress.done(&check);
        }
        if self.fails_fast && check.verdict == Verdict::Fail {
            self.pool.stop("another test had failed, and --fail-fast was given");
        }
        Some(check)
    }
}
