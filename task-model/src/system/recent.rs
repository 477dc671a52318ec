//! Who has had a core lately, to say who held it when something was lost.

use evidence::{Span, TimeUnit, Timeline};

use super::plan::Plan;
use crate::Time;

/// The turns that are remembered, of tasks and of all rows.
const REMEMBERED: usize = 4096;
/// The turns of each kind that a timeline shows.
const TASK_TURNS_SHOWN: usize = 10;
const HANDLER_TURNS_SHOWN: usize = 6;

/// From when on a row, or nobody, had the core.
type Turn = (Time, Option<usize>);

/// The latest turns. It fills up and then goes round.
#[derive(Clone, Default)]
struct Ring {
    turns: Vec<Turn>,
    written: usize,
    holder: Option<usize>,
}

impl Ring {
    #[inline]
    fn turn_to(&mut self, now: Time, holder: Option<usize>) {
        if holder != std::mem::replace(&mut self.holder, holder) {
            match self.turns.get_mut(self.written % REMEMBERED) {
                Some(turn) => *turn = (now, holder),
                None => self.turns.push((now, holder)),
            }
            self.written += 1;
        }
    }

    /// The older turns and the newer.
    fn halves(&self) -> [&[Turn]; 2] {
        let (newer, older) = self.turns.split_at((self.written % REMEMBERED).min(self.turns.len()));
        [older, newer]
    }

    /// The turn that was under way just before `instant`, unless it has been forgotten.
    fn before(&self, instant: Time) -> Option<Turn> {
        let last =
            |turns: &[Turn]| turns[..turns.partition_point(|t| t.0 < instant)].last().copied();
        let [older, newer] = self.halves();
        last(newer).or_else(|| last(older)).or((self.written <= REMEMBERED).then_some((0, None)))
    }

    /// The turns that have a holder, latest first, as row, start and end.
    fn latest(&self, now: Time) -> impl Iterator<Item = (usize, Time, Time)> {
        let turns = self.halves().into_iter().flatten().rev();
        let ended =
            turns.scan(now, |end, &(start, row)| Some((row, start, std::mem::replace(end, start))));
        ended.filter_map(|(row, start, end)| Some((row?, start, end)))
    }
}

/// Who held a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    Row(usize),
    /// It was idle, or ran only handlers.
    NoTask,
    /// It was too long before the loss came to light.
    Forgotten,
}

#[derive(Clone, Default)]
pub(super) struct Recent {
    /// A handler's time goes to the task that it interrupts.
    tasks: Ring,
    all: Ring,
}

impl Recent {
    #[inline]
    pub(super) fn switched(&mut self, now: Time, running: Option<usize>, task: Option<usize>) {
        self.tasks.turn_to(now, task);
        self.all.turn_to(now, running);
    }

    /// Who held the core just before `instant` and since when. Handlers count only if asked for.
    pub(super) fn holder(&self, instant: Time, with_handlers: bool) -> (Holder, Time) {
        let ring = if with_handlers { &self.all } else { &self.tasks };
        let turn = ring.before(instant);
        turn.map_or((Holder::Forgotten, 0), |(since, row)| {
            (row.map_or(Holder::NoTask, Holder::Row), since)
        })
    }

    /// The turns that led up to `now`, with an instant marked on the lane `subject`.
    pub(super) fn timeline(
        &self,
        plan: &Plan<'_>,
        now: Time,
        subject: &str,
        mark: (Time, &str),
    ) -> Timeline {
        let is_handler = |row: usize| plan.rows[row].row.kind == crate::Kind::Interrupt;
        let tasks = self.tasks.latest(now).take(TASK_TURNS_SHOWN);
        let handlers =
            self.all.latest(now).filter(|turn| is_handler(turn.0)).take(HANDLER_TURNS_SHOWN);
        let instant = mark.0 as u64;
        let mut lanes = vec![subject.to_owned()];
        let mut spans = vec![Span { marked: true, ..Span::new(0, instant, Some(instant), mark.1) }];
        for (row, start, end) in tasks.chain(handlers) {
            let name = &plan.rows[row].row.name;
            if !lanes.contains(name) {
                lanes.push(name.clone());
            }
            let lane = lanes.iter().position(|lane| lane == name).unwrap_or_default();
            spans.push(Span::new(lane, start as u64, Some(end as u64), "runs"));
        }
        spans.sort_by_key(|span| (span.start, span.marked));
        let title = format!("The last turns on the processor before this happens to {subject}");
        Timeline { title, unit: TimeUnit::Nanoseconds, lanes, spans }
    }
}
