//! A missed deadline told in words and as a chart, the same for job sets and task tables.

use std::cmp::Reverse;
use std::fmt::Write;

use evidence::{Finding, FindingKind, Span, TimeUnit, Timeline};

use crate::Time;

/// How many turns are shown at each end of the wait. Those between become one bar.
const TURNS_AT_EACH_END: usize = 8;
/// How many names a sentence lists.
const MOST_NAMES: usize = 4;

/// A time as people write it, with nothing rounded away.
pub(crate) fn show(time: Time, unit: TimeUnit) -> String {
    format!("{}{}", if time < 0 { "-" } else { "" }, unit.format(time.unsigned_abs()))
}

/// The first few of `names`, and how many more there are.
pub(crate) fn list(names: impl IntoIterator<Item = String>) -> String {
    let mut names: Vec<String> = names.into_iter().collect();
    if names.len() > MOST_NAMES + 1 {
        let more = names.drain(MOST_NAMES..).count();
        names.push(format!("{more} more"));
    }
    match names.split_last() {
        Some((last, [_, ..])) => format!("{} and {last}", names[..names.len() - 1].join(", ")),
        _ => names.concat(),
    }
}

/// A number of deadlines, in words.
pub(crate) fn deadlines(count: usize) -> String {
    evidence::plural(count, "deadline")
}

/// What a fix leaves for the task or job that comes closest to its deadline, as a sentence.
pub(crate) fn slack_left(who: &str, slack: Time, unit: TimeUnit) -> String {
    match slack {
        0 => format!("That leaves no slack for {who}."),
        _ => format!("That leaves {who}, the tightest, a slack of {}.", show(slack, unit)),
    }
}

/// What a turn on the processor is to the late job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Its own.
    Late,
    /// One that it would have gone ahead of, had it not begun already.
    Blocker,
    /// Any other.
    Other,
}

/// One turn on the processor.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    pub(crate) task: String,
    /// Which job or part of the task runs, such as `job 3` or `critical section`.
    pub(crate) label: Option<String>,
    pub(crate) start: Time,
    pub(crate) end: Time,
    pub(crate) role: Role,
}

/// A late job, and the turns without a gap that lead to its finish.
#[derive(Clone, Debug)]
pub(crate) struct Story {
    pub(crate) unit: TimeUnit,
    pub(crate) task: String,
    /// The late job as the subject of a sentence.
    pub(crate) subject: String,
    pub(crate) release: Time,
    pub(crate) deadline: Time,
    /// None if it is still unfinished when the turns end.
    pub(crate) finish: Option<Time>,
    pub(crate) scenes: Vec<Scene>,
}

impl Story {
    /// `tally` is the last sentence, which counts the schedule's misses.
    pub(crate) fn finding(&self, tally: &str) -> Finding {
        let show = |time| show(time, self.unit);
        let (subject, release, deadline) = (&self.subject, show(self.release), show(self.deadline));
        let mut message = match self.finish {
            Some(finish) => format!(
                "{subject} is released at {release} and finishes at {}, {} after its deadline of \
                 {deadline}.",
                show(finish),
                show(finish - self.deadline)
            ),
            None => format!(
                "{subject} is released at {release} and is not done by its deadline of {deadline}."
            ),
        };
        let blockers = self.blockers();
        for Scene { task, label, start, end, .. } in blockers.iter().take(MOST_NAMES) {
            let effect =
                if *end > self.release { "blocks it" } else { "holds up the work ahead of it" };
            let (start, end) = (show(*start), show(*end));
            let part = label.as_ref().map_or(String::new(), |label| format!(" ({label})"));
            let _ = write!(message, " {task}{part} starts at {start} and {effect} until {end}.");
        }
        if blockers.len() > MOST_NAMES {
            let others = blockers[MOST_NAMES..].iter().map(|scene| scene.task.clone());
            let _ = write!(message, " It is blocked by {} too.", list(others));
        }
        let waits = self.waits();
        if !waits.is_empty() {
            let waits = waits.into_iter().map(|(task, time)| format!("{task} ({})", show(time)));
            let also = if blockers.is_empty() { "" } else { "also " };
            let _ = write!(message, " It {also}waits for {}.", list(waits));
        }
        Finding::new(FindingKind::DeadlineMiss, format!("{message} {tally}"))
            .with_timeline(self.timeline())
    }

    /// For each task that blocks, one scene from its first blocking turn to its last.
    fn blockers(&self) -> Vec<Scene> {
        let mut blockers: Vec<Scene> = Vec::new();
        for scene in self.scenes.iter().filter(|scene| scene.role == Role::Blocker) {
            match blockers.iter_mut().find(|known| known.task == scene.task) {
                Some(known) => {
                    known.end = scene.end;
                    known.label.take_if(|label| Some(&*label) != scene.label.as_ref());
                }
                None => blockers.push(scene.clone()),
            }
        }
        blockers
    }

    /// How long each task keeps the late job waiting, blockers aside, longest first.
    fn waits(&self) -> Vec<(&str, Time)> {
        let mut waits = std::collections::BTreeMap::new();
        for scene in self.scenes.iter().filter(|scene| scene.role == Role::Other) {
            *waits.entry(scene.task.as_str()).or_insert(0) +=
                (scene.end - scene.start.max(self.release)).max(0);
        }
        let mut waits: Vec<_> = waits.into_iter().filter(|&(_, time)| time > 0).collect();
        waits.sort_by_key(|&(_, time)| Reverse(time));
        waits
    }

    fn timeline(&self) -> Timeline {
        let blocker = self.scenes.iter().position(|scene| scene.role == Role::Blocker);
        let released = self.scenes.partition_point(|scene| scene.end <= self.release);
        let first = blocker.map_or(released, |at| at.min(released)).saturating_sub(3);
        let scenes = &self.scenes[first..];
        let mut lanes = vec![self.task.clone()];
        let mut span = |task: &str, start: Time, end: Time, label: &str, marked| {
            let lane = lanes.iter().position(|lane| lane == task).unwrap_or_else(|| {
                lanes.push(task.to_owned());
                lanes.len() - 1
            });
            Span { marked, ..Span::new(lane, start as u64, Some(end as u64), label) }
        };
        let mut spans = vec![
            span(&self.task, self.release, self.release, "released", false),
            span(&self.task, self.deadline, self.deadline, "deadline", true),
        ];
        let hidden = TURNS_AT_EACH_END..scenes.len().saturating_sub(TURNS_AT_EACH_END);
        for (index, Scene { task, label, start, end, role }) in scenes.iter().enumerate() {
            if hidden.len() < 2 || !hidden.contains(&index) {
                let label = match (label, role) {
                    (Some(label), Role::Blocker) => &format!("{label}, blocking"),
                    (Some(label), _) => label,
                    (None, Role::Blocker) => "blocking",
                    (None, _) => "runs",
                };
                spans.push(span(task, *start, *end, label, *role != Role::Other));
            } else if index == hidden.start {
                let label = format!("{} more turns", hidden.len());
                spans.push(span("(others)", *start, scenes[hidden.end - 1].end, &label, false));
            }
        }
        spans.sort_by_key(|span| span.start);
        Timeline { title: format!("How {} is late", self.task), unit: self.unit, lanes, spans }
    }
}
