//! Running a recorded execution again, and making it shorter to read.

use serde::{Deserialize, Serialize};

use super::{spurious_pick, stale_picks};
use crate::{Access, End, Pick, Run, Strategy, ThreadId};

/// The choices of one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u16, u32)", into = "(u16, u32)")]
pub struct Step {
    /// The thread that made it.
    pub thread: ThreadId,
    /// Its outcome, where 0 is the usual one.
    pub choice: u32,
}

impl From<(u16, u32)> for Step {
    fn from((thread, choice): (u16, u32)) -> Self {
        Self { thread: ThreadId(thread), choice }
    }
}

impl From<Step> for (u16, u32) {
    fn from(step: Step) -> Self {
        (step.thread.0, step.choice)
    }
}

/// Runs one execution from the schedule of any strategy but the exhaustive one.
///
/// A step that is not possible is left out, and after the last one each thread runs as far as it
/// can. So any list of steps gives a real execution.
pub struct Replay {
    steps: std::vec::IntoIter<Step>,
    choice: u32,
    has_begun: bool,
}

impl Replay {
    /// Follows these steps.
    pub fn new(steps: Vec<Step>) -> Self {
        Self { steps: steps.into_iter(), choice: 0, has_begun: false }
    }
}

impl Strategy for Replay {
    fn begin(&mut self) -> bool {
        !std::mem::replace(&mut self.has_begun, true)
    }

    fn next_thread(&mut self, run: &Run) -> Option<ThreadId> {
        let usual = run.ready_in_turn().next()?;
        let can_run = |id| run.live.contains(&id) && (run.is_ready(id) || run.can_wake_early(id));
        let step = self.steps.find(|step| can_run(step.thread));
        self.choice = step.map_or(0, |step| step.choice);
        Some(step.map_or(usual, |step| step.thread))
    }

    fn pick(&mut self, run: &mut Run, access: &Access) -> Result<Pick, End> {
        if self.choice == 0 {
            return Ok(Pick::default());
        }
        let mut possible = stale_picks(run, access).chain(spurious_pick(run, access));
        Ok(possible.find(|&pick| pick == Pick::decode(self.choice)).unwrap_or_default())
    }

    fn choose(&mut self, _run: &Run, _options: u32) -> u32 {
        self.choice
    }
}

/// Looks for a schedule with fewer unusual outcomes and fewer switches that still shows a fault.
///
/// `run` replays a schedule, and gives the steps that were really taken if the fault showed. It is
/// called at most `attempts` times.
pub fn shorten(
    mut best: Vec<Step>,
    mut attempts: usize,
    mut run: impl FnMut(Vec<Step>) -> Option<Vec<Step>>,
) -> Vec<Step> {
    let mut edit = 0;
    let mut has_improved = false;
    while attempts > 0 {
        let Some(candidate) = edited(&best, edit) else {
            if !std::mem::take(&mut has_improved) {
                break;
            }
            edit = 0;
            continue;
        };
        attempts -= 1;
        match run(candidate).filter(|steps| cost(steps) < cost(&best)) {
            Some(better) => (best, has_improved) = (better, true),
            None => edit += 1,
        }
    }
    best
}

fn streaks(steps: &[Step]) -> impl Iterator<Item = &[Step]> {
    steps.chunk_by(|a, b| a.thread == b.thread)
}

fn cost(steps: &[Step]) -> (usize, usize, usize) {
    (steps.iter().filter(|step| step.choice != 0).count(), streaks(steps).count(), steps.len())
}

/// The schedule after the edit with this number, if there are that many.
fn edited(steps: &[Step], edit: usize) -> Option<Vec<Step>> {
    let mut result = steps.to_vec();
    let unusual = cost(steps).0;
    if edit <= unusual {
        let choices = result.iter_mut().filter(|step| step.choice != 0);
        let (skip, take) = if edit == 0 { (0, unusual) } else { (edit - 1, 1) };
        choices.skip(skip).take(take).for_each(|step| step.choice = 0);
        return Some(result);
    }
    // Two edits for each streak: it joins its thread's next streak, or that one joins it.
    let (index, is_delayed) = ((edit - unusual - 1) / 2, (edit - unusual) % 2 == 1);
    let mut streaks: Vec<&[Step]> = streaks(steps).collect();
    let thread = streaks.get(index)?[0].thread;
    match (index + 1..streaks.len()).find(|&later| streaks[later][0].thread == thread) {
        Some(next) if is_delayed => streaks[index..next].rotate_left(1),
        Some(next) => streaks[index + 1..=next].rotate_right(1),
        None if is_delayed => streaks[index..].rotate_left(1),
        None => streaks.truncate(index + 1),
    }
    Some(streaks.concat())
}
