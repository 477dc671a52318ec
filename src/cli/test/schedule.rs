//! Running many tests on the cores, within a time limit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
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

impl Run<'_> {
    /// The checks, in the entries' order. Once the pool is stopped, the rest are inconclusive.
    pub(super) fn all(&self, entries: &[Entry<'_>]) -> Vec<Check> {
        let (start, next, cores) =
            (Instant::now(), AtomicUsize::new(0), rayon::current_num_threads());
        let progress = Progress::new(entries.len());
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            // These threads only plan. The jobs run on rayon, which a last long test then has to itself.
            for sender in vec![sender; cores] {
                let (next, progress) = (&next, &progress);
                scope.spawn(move || {
                    let positions = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                    for position in positions.take_while(|&position| position < entries.len()) {
                        let turns = (entries.len() - position).div_ceil(cores) as u32;
                        let time = self
                            .time_limit
                            .map(|limit| limit.saturating_sub(start.elapsed()) / (turns + 1));
                        // The receiver outlives this thread.
                        let _ =
                            sender.send((position, self.one(&entries[position], time, progress)));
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

    fn one(&self, entry: &Entry<'_>, time: Option<Duration>, progress: &Progress) -> Check {
        let start = Instant::now();
        let budget = time.map_or(self.search.budget, |time| self.search.budget.within(time));
        let search = Search { budget, shard: entry.share, ..self.search.clone() };
        let was_stopped = self.pool.stop_reason().is_some();
        let mut check =
            self.tests.run(entry.test, search, &|how_far| progress.under_way(&entry.id, how_far));
        check.id.clone_from(&entry.id);
        check.elapsed_ms = start.elapsed().as_millis() as u64;
        if !was_stopped {
            progress.done(&check);
        }
        if self.fails_fast && check.verdict == Verdict::Fail {
            self.pool.stop("another test had failed, and --fail-fast was given");
        }
        check
    }
}
