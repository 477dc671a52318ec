//! A simulated schedule with a late job, and who is to blame for it.

use std::collections::BTreeMap;

use evidence::TimeUnit;

use super::model::{Model, Part};
use super::{Run, Schedule, Slice};
use crate::story::{Role, Scene, Story, show};
use crate::{Policy, Time};

/// A simulated schedule with a late job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    /// The schedule.
    pub schedule: Schedule,
    /// The index of the late job among its runs.
    pub late: usize,
}

impl Witness {
    /// The first instant after the late job's release at which no released job is left, unless
    /// the schedule ends before it.
    pub fn backlog_clears_at(&self) -> Option<Time> {
        let Schedule { runs, end, .. } = &self.schedule;
        let mut busy_until = 0;
        for (index, run) in runs.iter().enumerate() {
            if index > self.late && run.release >= busy_until {
                break;
            }
            busy_until = run.finish?.max(busy_until);
        }
        (busy_until <= *end + 1).then_some(busy_until)
    }

    /// The deadlines that are missed until the backlog has cleared, or else until the schedule ends.
    pub fn missed(&self) -> usize {
        let until = self.backlog_clears_at().unwrap_or(Time::MAX);
        let ends_in_time = |run: &&Run| self.schedule.least_finish(run) <= until;
        self.schedule.misses().filter(ends_in_time).count()
    }

    /// The slices without a gap that lead to the late job's finish, or else to its deadline.
    fn lead_up(&self) -> &[Slice] {
        let (late, slices) = (&self.schedule.runs[self.late], &self.schedule.slices);
        let last = slices.iter().rposition(|slice| match late.finish {
            Some(_) => slice.run == self.late,
            None => slice.start <= late.deadline,
        });
        let slices = &slices[..last.map_or(0, |last| last + 1)];
        slices.chunk_by(|a, b| a.end == b.start).next_back().unwrap_or_default()
    }

    /// Whether the late job would have gone ahead of `run`, which has the processor from `start`.
    fn is_lesser(&self, model: &Model, run: &Run, start: Time) -> bool {
        let late = &self.schedule.runs[self.late];
        let (own, other) = (model.tasks[late.task].level, model.tasks[run.task].level);
        match model.policy {
            _ if other != own || own < model.task_level => other > own,
            Policy::FixedPriority => false,
            Policy::Edf => run.deadline > late.deadline,
            Policy::Superloop => run.task != late.task && start < late.release,
        }
    }

    /// The role of each slice of the lead-up. A section that blocks is a blocker from its start,
    /// however often it was interrupted.
    fn roles(&self, model: &Model) -> Vec<Role> {
        let (slices, runs) = (self.lead_up(), &self.schedule.runs);
        let late = &runs[self.late];
        let is_lesser = |slice: &Slice| {
            slice.start < slice.end && self.is_lesser(model, &runs[slice.run], slice.start)
        };
        // The last less urgent slice may have ended before the late job came, and still have
        // held up the work ahead of it.
        let holds_up_work = |&at: &usize| {
            let slice = &slices[at];
            let waits = |next: &Slice| runs[next.run].release < slice.end;
            slices[at + 1..].iter().any(waits)
        };
        let last = slices.iter().rposition(is_lesser).filter(holds_up_work);

        let mut roles = vec![Role::Other; slices.len()];
        let mut next_fragment = BTreeMap::<usize, &Slice>::new();
        for (at, slice) in slices.iter().enumerate().rev() {
            let leads_on = next_fragment.remove(&slice.run).is_some_and(|next| {
                let piece = &model.tasks[runs[slice.run].task].pieces[next.piece];
                let is_shut = |ceiling| ceiling <= model.tasks[late.task].level;
                let is_locked = piece.holds.len() > piece.takes.len();
                match slice.piece == next.piece {
                    true => is_shut(piece.during) || !piece.holds.is_empty(),
                    false => is_shut(piece.before) || is_locked,
                }
            });
            if slice.run == self.late {
                roles[at] = Role::Late;
            } else if leads_on || Some(at) == last || (is_lesser(slice) && slice.end > late.release)
            {
                roles[at] = Role::Blocker;
                next_fragment.insert(slice.run, slice);
            }
        }
        roles
    }

    /// The task and part that block the late job for longest.
    pub(super) fn blocker(&self, model: &Model) -> Option<(usize, Part)> {
        let mut times = BTreeMap::new();
        for (slice, role) in self.lead_up().iter().zip(self.roles(model)) {
            if role == Role::Blocker {
                *times.entry(self.part_of(model, slice)).or_insert(0) += slice.end - slice.start;
            }
        }
        times.into_iter().max_by_key(|&(_, time)| time).map(|(part, _)| part)
    }

    /// A slice's task and part. Masking counts only where the piece would have let the late job in.
    fn part_of(&self, model: &Model, slice: &Slice) -> (usize, Part) {
        let task = self.schedule.runs[slice.run].task;
        let level = model.tasks[self.schedule.runs[self.late].task].level;
        let by_mask = slice.masked && level < model.tasks[task].pieces[slice.piece].during;
        (task, if by_mask { Part::Mask } else { Part::Piece(slice.piece) })
    }

    pub(super) fn story(&self, model: &Model) -> Story {
        let late = &self.schedule.runs[self.late];
        let scene = |(slice, role): (&Slice, Role)| {
            let (task, part) = self.part_of(model, slice);
            let task = &model.tasks[task];
            let label = task.section_of(part).map(str::to_owned);
            Scene { task: task.name.clone(), label, start: slice.start, end: slice.end, role }
        };
        let name = &model.tasks[late.task].name;
        let subject = match late.release - late.arrival {
            0 => name.clone(),
            _ => format!("{name}, due at {},", show(late.arrival, TimeUnit::Nanoseconds)),
        };
        Story {
            unit: TimeUnit::Nanoseconds,
            task: name.clone(),
            subject,
            release: late.release,
            deadline: late.deadline,
            finish: late.finish,
            scenes: self.lead_up().iter().zip(self.roles(model)).map(scene).collect(),
        }
    }
}
