//! Every behaviour of a small task table, a tick at a time, until no new state appears.

use rustc_hash::FxHashSet;
use task_model::{Kind, Policy, Step, Switching, Task, TaskTable, Time, Timing};

/// Smaller is more urgent. As a ceiling, it lets in only what is smaller.
type Rank = (u8, i64);
const NOBODY: Rank = (0, Time::MIN);
const HANDLERS: Rank = (1, Time::MIN);
const ANYBODY: Rank = (2, 0);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Lane {
    /// Ticks to the next arrival, or none while a task of unknown phase has not begun.
    next: Option<Time>,
    /// Ticks since each pending job arrived, oldest first.
    ages: Vec<Time>,
    released: usize,
    /// The oldest job's current work step, its ticks left once begun, and the ticks it has saved.
    part: usize,
    left: Option<Time>,
    saved: Time,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    lanes: Vec<Lane>,
    polled: Option<usize>,
}

struct Part {
    ticks: Time,
    before: Rank,
    during: Rank,
}

struct Explorer<'a> {
    table: &'a TaskTable,
    parts: Vec<Vec<Part>>,
    worst: Vec<Time>,
}

/// Each task's worst response, unless the table has more states than `most`.
pub(crate) fn worst_responses(table: &TaskTable, most: usize) -> Option<Vec<Time>> {
    let parts = table.tasks.iter().map(|task| parts(table, task)).collect();
    let mut explorer = Explorer { table, parts, worst: vec![0; table.tasks.len()] };
    let lane = |task: &Task| Lane { next: task.timing.unwrap().offset, ..Lane::default() };
    let mut open = vec![State { lanes: table.tasks.iter().map(lane).collect(), polled: None }];
    let mut seen = FxHashSet::default();
    while let Some(state) = open.pop() {
        let mut released = vec![state];
        for task in 0..table.tasks.len() {
            released = released.iter().flat_map(|state| explorer.releases(state, task)).collect();
        }
        let mut next = Vec::new();
        released.into_iter().for_each(|state| explorer.decide(state, &mut next));
        open.extend(next.into_iter().filter(|state| seen.insert(state.clone())));
        if seen.len() > most {
            return None;
        }
    }
    Some(explorer.worst)
}

fn rank(table: &TaskTable, task: &Task) -> Rank {
    match (task.kind, table.policy) {
        (Kind::Interrupt, _) => (0, task.priority),
        (Kind::Task, Policy::FixedPriority) => (1, task.priority),
        (Kind::Task, _) => (1, 0),
    }
}

fn parts(table: &TaskTable, task: &Task) -> Vec<Part> {
    let base = match (task.kind, table.switching) {
        (Kind::Interrupt, _) => rank(table, task),
        (Kind::Task, Switching::Cooperative) => HANDLERS,
        (Kind::Task, Switching::Preemptive) => ANYBODY,
    };
    let (mut parts, mut open, mut before) = (Vec::new(), vec![ANYBODY], ANYBODY);
    for step in &task.steps {
        match step {
            Step::EnterCritical => open.push(NOBODY),
            Step::Lock(_) => {
                let users = table.tasks.iter().filter(|user| user.steps.contains(step));
                open.extend(users.map(|user| rank(table, user)).min());
            }
            Step::LeaveCritical | Step::Unlock(_) => drop(open.pop()),
            _ => {}
        }
        let held = *open.iter().min().unwrap();
        if let Step::Work(ticks) = *step {
            parts.push(Part { ticks, before, during: held.min(base) });
            before = NOBODY;
        }
        before = before.max(if *step == Step::Yield { held } else { held.min(base) });
    }
    if parts.is_empty() {
        parts.push(Part { ticks: task.timing.unwrap().cost, before: ANYBODY, during: base });
    }
    parts
}

impl Explorer<'_> {
    fn timing(&self, task: usize) -> Timing {
        self.table.tasks[task].timing.unwrap()
    }

    /// Every way in which one task's jobs may arrive and be released at this instant.
    fn releases(&self, state: &State, task: usize) -> Vec<State> {
        let (timing, mut state) = (self.timing(task), state.clone());
        let mut ways = Vec::from_iter(state.lanes[task].next.is_none().then(|| state.clone()));
        let lane = &mut state.lanes[task];
        if lane.next.is_none_or(|next| next == 0) {
            lane.next = Some(timing.period);
            lane.ages.push(0);
        }
        let due = lane.ages.iter().filter(|&&age| age >= timing.jitter).count();
        for released in due.max(lane.released)..=lane.ages.len() {
            state.lanes[task].released = released;
            ways.push(state.clone());
        }
        ways
    }

    /// Everyone who may have the processor now.
    fn choices(&self, state: &State) -> Vec<usize> {
        let ready = || (0..state.lanes.len()).filter(|&task| state.lanes[task].released > 0);
        let key = |task: usize| {
            let is_edf =
                self.table.policy == Policy::Edf && self.table.tasks[task].kind == Kind::Task;
            let deadline =
                if is_edf { self.timing(task).deadline - state.lanes[task].ages[0] } else { 0 };
            (rank(self.table, &self.table.tasks[task]), deadline)
        };
        let ceiling = |task: usize| {
            let part = &self.parts[task][state.lanes[task].part];
            if state.lanes[task].left.is_some() { part.during } else { part.before }
        };
        let Some(best) = ready().map(key).min() else { return Vec::new() };
        let holder = ready().min_by_key(|&task| ceiling(task)).unwrap();
        if best.0 >= ceiling(holder) {
            return vec![holder];
        }
        let equals: Vec<usize> = ready().filter(|&task| key(task) == best).collect();
        match state.polled {
            Some(last) if best.0 > HANDLERS => {
                vec![*equals.iter().find(|&&t| t > last).unwrap_or(&equals[0])]
            }
            _ => equals,
        }
    }

    /// Adds every state that can follow at the next instant.
    fn decide(&mut self, mut state: State, next: &mut Vec<State>) {
        let choices = self.choices(&state);
        if choices.is_empty() {
            state.polled = None;
            next.push(tick(state.clone()));
        }
        for task in choices {
            let (timing, lane) = (self.timing(task), &state.lanes[task]);
            let most = self.parts[task][lane.part].ticks;
            let least = (most - (timing.cost - timing.min_cost - lane.saved)).max(0);
            for ticks in lane.left.map_or(least..=most, |left| left..=left) {
                let mut state = state.clone();
                if self.table.policy == Policy::Superloop
                    && self.table.tasks[task].kind == Kind::Task
                {
                    state.polled = Some(task);
                }
                if lane.left.is_none() && timing.min_cost > 0 {
                    state.lanes[task].saved += most - ticks;
                }
                if ticks > 0 {
                    state = tick(state);
                }
                state.lanes[task].left = (ticks > 1).then_some(ticks - 1);
                if ticks <= 1 {
                    self.end_part(&mut state.lanes[task], task);
                }
                if ticks > 0 { next.push(state) } else { self.decide(state, next) }
            }
        }
    }

    fn end_part(&mut self, lane: &mut Lane, task: usize) {
        lane.part += 1;
        if lane.part == self.parts[task].len() {
            self.worst[task] = self.worst[task].max(lane.ages.remove(0));
            (lane.part, lane.saved, lane.released) = (0, 0, lane.released - 1);
        }
    }
}

fn tick(mut state: State) -> State {
    for lane in &mut state.lanes {
        lane.next = lane.next.map(|next| next - 1);
        lane.ages.iter_mut().for_each(|age| *age += 1);
    }
    state
}
