//! The plain simulator. Nothing is called a miss, or exact, until it has happened here.

use std::collections::{BTreeSet, VecDeque};

use super::locks::Waiters;
use super::model::{Level, Model, OPEN, Periodic};
use crate::{Kind, Policy, Time};

/// What is left open about one job. The default is on time and as long as possible.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    /// How long after its arrival it is released; at most the jitter counts.
    pub delay: Time,
    /// How much shorter than its longest each piece of the job runs, as far as `min_cost` allows.
    pub savings: Vec<Time>,
    /// Among equals the lowest runs first. An idle superloop stands at the lowest.
    pub tie: i64,
    /// The job masks interrupts, for its task's [`critical`](crate::Timing::critical) time, when
    /// it first runs at or after this instant. With none, it does not.
    pub masks_at: Option<Time>,
}

/// One job of a [`Schedule`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// The index of its task in the table.
    pub task: usize,
    /// When it was due to arrive.
    pub arrival: Time,
    /// When the scheduler learned of it.
    pub release: Time,
    /// Its absolute deadline.
    pub deadline: Time,
    /// When it finished, if it did before the schedule ends.
    pub finish: Option<Time>,
    savings: Vec<Time>,
    tie: i64,
    masks_at: Option<Time>,
}

/// A stretch in which one piece of one job has the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// An index into [`Schedule::runs`].
    pub run: usize,
    /// Which piece of the job.
    pub piece: usize,
    /// Whether it is the job's [`critical`](crate::Timing::critical) time.
    pub masked: bool,
    /// Its first instant.
    pub start: Time,
    /// The instant after its last.
    pub end: Time,
}

/// What happened from time zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// Every job that arrived, in order of release.
    pub runs: Vec<Run>,
    /// Who had the processor, in order of time.
    pub slices: Vec<Slice>,
    /// The last instant that was simulated.
    pub end: Time,
}

impl Schedule {
    /// The finish of a job, or the earliest that it can be if the schedule ends first.
    pub fn least_finish(&self, run: &Run) -> Time {
        run.finish.unwrap_or(self.end + 1)
    }

    /// The time from a job's arrival to its [least finish](Self::least_finish).
    pub fn response(&self, run: &Run) -> Time {
        self.least_finish(run) - run.arrival
    }

    /// The jobs that miss their deadlines.
    pub fn misses(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| self.least_finish(run) > run.deadline)
    }
}

impl Model {
    /// Runs every job that arrives up to `end`.
    ///
    /// A task with no offset first arrives at `phase(task)`, and `choose(task, arrival)` settles
    /// each job. Choices are held to what the table allows, so the result can always happen.
    pub fn simulate(
        &self,
        end: Time,
        phase: impl Fn(usize) -> Time,
        mut choose: impl FnMut(usize, Time) -> Choice,
    ) -> Schedule {
        let mut runs = Vec::new();
        for (task, Periodic { timing, pieces, .. }) in self.tasks.iter().enumerate() {
            let first = timing.offset.unwrap_or_else(|| phase(task));
            let mut release = 0;
            for job in 0..timing.arrivals_within(end - first + 1) {
                let arrival = first + timing.after(job);
                let Choice { delay, mut savings, tie, masks_at } = choose(task, arrival);
                release = release.max(arrival + delay.clamp(0, timing.jitter));
                let mut spare = timing.cost - timing.min_cost;
                for (saving, piece) in savings.iter_mut().zip(pieces) {
                    *saving = (*saving).clamp(0, piece.length.min(spare));
                    spare -= *saving;
                }
                let (deadline, finish) = (arrival + timing.deadline, None);
                let masks_at = masks_at.filter(|_| timing.critical > 0);
                runs.push(Run { task, arrival, release, deadline, finish, savings, tie, masks_at });
            }
        }
        runs.sort_by_key(|run| run.release);
        let mut processor = Processor {
            model: self,
            schedule: Schedule { runs, slices: Vec::new(), end },
            queues: vec![Queue::default(); self.tasks.len()],
            ready: BTreeSet::new(),
            holders: Vec::new(),
            polled: None,
            owners: vec![None; self.lock_count],
            waiting: Vec::new(),
        };
        processor.run();
        processor.schedule
    }
}

/// The released jobs of one task, and how far the first has come.
#[derive(Clone, Default)]
struct Queue {
    runs: VecDeque<usize>,
    piece: usize,
    progress: Time,
}

/// The order of ready tasks: level, deadline under EDF, tie, and last the task itself.
type Rank = (Level, Time, i64, usize);

struct Processor<'a> {
    model: &'a Model,
    schedule: Schedule,
    queues: Vec<Queue>,
    ready: BTreeSet<Rank>,
    /// Tasks in mid-job that keep others out, with their ceilings, which fall towards the top.
    holders: Vec<(usize, Level)>,
    /// The task that a superloop ran last, unless it has been idle since.
    polled: Option<usize>,
    /// The task that holds each lock.
    owners: Vec<Option<usize>>,
    /// Tasks that are out of `ready` until some lock is given back.
    waiting: Vec<Rank>,
}

impl Processor<'_> {
    fn run(&mut self) {
        let (mut now, mut released) = (0, 0);
        while now <= self.schedule.end {
            while let Some(run) = self.schedule.runs.get(released).filter(|run| run.release <= now)
            {
                if self.queues[run.task].runs.is_empty() {
                    self.ready.insert(self.rank(released));
                }
                self.queues[run.task].runs.push_back(released);
                released += 1;
            }
            let next_release =
                self.schedule.runs.get(released).map_or(Time::MAX, |run| run.release);
            let until = next_release.min(self.schedule.end + 1);
            now = self.pick().map_or(until, |task| self.advance(task, now, until));
        }
    }

    fn rank(&self, run: usize) -> Rank {
        let Run { task, deadline, tie, .. } = self.schedule.runs[run];
        let Periodic { kind, level, .. } = self.model.tasks[task];
        match (kind, self.model.policy) {
            (Kind::Task, Policy::Edf) => (level, deadline, tie, task),
            (Kind::Task, Policy::Superloop) => (level, 0, 0, task),
            _ => (level, 0, tie, task),
        }
    }

    /// The task that runs next.
    fn pick(&mut self) -> Option<usize> {
        loop {
            let holders = self.holders.len();
            let chosen = self.choose()?;
            if self.model.waiters == Waiters::Nobody {
                return Some(chosen);
            }
            // A task that has to wait keeps nobody out, so it has only its own priority to lend.
            let kept_others_out = self.holders.len() < holders;
            if kept_others_out && self.take_locks(chosen).is_err() {
                continue;
            }
            // A chain of holders that is longer than the table is a deadlock.
            let mut task = chosen;
            for _ in 0..if self.model.inherits { self.queues.len() } else { 1 } {
                let Err(owner) = self.take_locks(task) else {
                    self.holders.retain(|&(holder, _)| holder != task);
                    return Some(task);
                };
                task = owner;
            }
            let rank = self.rank(self.queues[chosen].runs[0]);
            self.ready.remove(&rank);
            self.waiting.push(rank);
        }
    }

    /// Takes the locks that `task` needs to go on, or names the task that it must wait for.
    fn take_locks(&mut self, task: usize) -> Result<(), usize> {
        let Periodic { pieces, needs_free, .. } = &self.model.tasks[task];
        let Queue { piece, progress, .. } = self.queues[task];
        let is_free =
            |owner: Option<usize>| owner.filter(|&owner| owner != task).map_or(Ok(()), Err);
        if (piece, progress) == (0, 0) {
            needs_free.iter().try_for_each(|&lock| is_free(self.owners[lock]))?;
        }
        for &lock in &pieces[piece].takes {
            is_free(self.owners[lock])?;
            self.owners[lock] = Some(task);
        }
        Ok(())
    }

    /// The task that the policy and the ceilings choose, whatever locks it needs.
    fn choose(&mut self) -> Option<usize> {
        let Some(&(level, .., best)) = self.ready.first() else {
            self.polled = None;
            return None;
        };
        if let Some((holder, _)) = self.holders.pop_if(|(_, ceiling)| level >= *ceiling) {
            return Some(holder);
        }
        if self.model.policy != Policy::Superloop || level < self.model.task_level {
            return Some(best);
        }
        let task = |rank: &Rank| rank.3;
        let tie = |&task: &usize| self.schedule.runs[self.queues[task].runs[0]].tie;
        self.polled = match self.polled {
            Some(last) => {
                self.ready.range((level, 0, 0, last + 1)..).next().map(task).or(Some(best))
            }
            None => self.ready.iter().map(task).min_by_key(tie),
        };
        self.polled
    }

    /// Runs `task` until its piece ends or `until`, and returns the time then.
    fn advance(&mut self, task: usize, now: Time, until: Time) -> Time {
        let pieces = &self.model.tasks[task].pieces;
        let queue = &mut self.queues[task];
        let (run, piece) = (queue.runs[0], queue.piece);
        let saving = self.schedule.runs[run].savings.get(piece).copied().unwrap_or(0);
        let done = now + pieces[piece].length - saving - queue.progress;
        let masks_at = &mut self.schedule.runs[run].masks_at;
        let masked = masks_at.take_if(|instant| *instant <= now).is_some();
        let end = done.min(match masked {
            true => now + self.model.tasks[task].timing.critical,
            false => masks_at.map_or(until, |instant| instant.min(until)),
        });
        match self.schedule.slices.last_mut() {
            Some(last) if (last.run, last.piece, last.masked) == (run, piece, masked) => {
                last.end = end
            }
            _ => self.schedule.slices.push(Slice { run, piece, masked, start: now, end }),
        }
        let ceiling = if end < done {
            queue.progress += end - now;
            pieces[piece].during
        } else {
            for &lock in &pieces[piece].releases {
                self.owners[lock] = None;
                self.ready.extend(self.waiting.drain(..));
            }
            (queue.piece, queue.progress) = ((piece + 1) % pieces.len(), 0);
            pieces[queue.piece].before
        };
        if ceiling != OPEN {
            let place = self.holders.partition_point(|&(_, other)| other >= ceiling);
            self.holders.insert(place, (task, ceiling));
        }
        if end == done && piece + 1 == pieces.len() {
            queue.runs.pop_front();
            let next = queue.runs.front().copied();
            self.schedule.runs[run].finish = Some(end);
            self.ready.remove(&self.rank(run));
            self.ready.extend(next.map(|next| self.rank(next)));
        }
        end
    }
}
