//! Every behaviour of a small task table, a tick at a time, until no new state appears.

use rustc_hash::FxHashSet;
use task_model::{Kind, Locks, Policy, Step, Switching, Task, TaskTable, Time, Timing};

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
    /// The ticks for which the oldest job still masks interrupts, once it has begun to.
    masked: Option<Time>,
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
    /// The lock without a ceiling that it runs under, and whether it takes it.
    lock: Option<(Step, bool)>,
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
        (Kind::Task, _) if table.no_time_slicing && table.policy == Policy::FixedPriority => {
            rank(table, task)
        }
        (Kind::Task, Switching::Preemptive) => ANYBODY,
    };
    let (mut parts, mut open, mut before) = (Vec::new(), vec![ANYBODY], ANYBODY);
    let mut lock = None;
    for step in &task.steps {
        match step {
            Step::EnterCritical => open.push(NOBODY),
            Step::Lock(_) => {
                let users = table.tasks.iter().filter(|user| user.steps.contains(step));
                let top = users.map(|user| rank(table, user)).min().unwrap();
                let has_ceiling = table.locks == Some(Locks::Ceiling)
                    || (table.locks == Some(Locks::Inheritance) && top < HANDLERS);
                open.push(if has_ceiling { top } else { ANYBODY });
                lock = (!has_ceiling).then(|| (step.clone(), true));
            }
            Step::LeaveCritical | Step::Unlock(_) => {
                open.pop();
                lock = None;
            }
            _ => {}
        }
        let held = *open.iter().min().unwrap();
        if let Step::Work(ticks) = *step {
            parts.push(Part { ticks, before, during: held.min(base), lock: lock.clone() });
            lock.iter_mut().for_each(|(_, takes)| *takes = false);
            before = NOBODY;
        }
        before = before.max(if *step == Step::Yield { held } else { held.min(base) });
    }
    if parts.is_empty() {
        parts.push(Part {
            ticks: task.timing.unwrap().cost,
            before: ANYBODY,
            during: base,
            lock: None,
        });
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

    /// Who holds a lock that `task` needs now. A handler needs all of its own in order to start.
    fn awaited(&self, state: &State, task: usize) -> Option<usize> {
        let (lane, parts) = (&state.lanes[task], &self.parts[task]);
        let starts = self.table.tasks[task].kind == Kind::Interrupt && lane.part == 0;
        let wanted = if starts { parts } else { &parts[lane.part..=lane.part] };
        let holds = |&other: &usize| {
            let lane = &state.lanes[other];
            self.parts[other][lane.part].lock.as_ref().is_some_and(|(held, takes)| {
                (lane.left.is_some() || !takes)
                    && wanted.iter().any(|part| part.lock.as_ref().is_some_and(|l| l.0 == *held))
            })
        };
        (0..state.lanes.len()).filter(|&other| other != task && lane.left.is_none()).find(holds)
    }

    /// Everyone who may have the processor now.
    fn choices(&self, state: &State) -> Vec<usize> {
        let turns = self.turns(state).into_iter();
        turns.map(|task| self.awaited(state, task).unwrap_or(task)).collect()
    }

    /// Everyone whose turn it may be. One that waits has a turn only to lend it to the holder.
    fn turns(&self, state: &State) -> Vec<usize> {
        let lends =
            self.table.locks == Some(Locks::Inheritance) && self.table.policy != Policy::Superloop;
        let waits = |task| self.awaited(state, task).is_some();
        let is_ready = |&task: &usize| state.lanes[task].released > 0 && (lends || !waits(task));
        let ready = || (0..state.lanes.len()).filter(is_ready);
        let key = |task: usize| {
            let is_edf =
                self.table.policy == Policy::Edf && self.table.tasks[task].kind == Kind::Task;
            let deadline =
                if is_edf { self.timing(task).deadline - state.lanes[task].ages[0] } else { 0 };
            (rank(self.table, &self.table.tasks[task]), deadline)
        };
        let ceiling = |task: usize| {
            let part = &self.parts[task][state.lanes[task].part];
            match state.lanes[task] {
                _ if waits(task) => ANYBODY,
                Lane { masked: Some(1..), .. } => NOBODY,
                Lane { left: Some(_), .. } => part.during,
                _ => part.before,
            }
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
            let may_mask = if lane.masked.is_none() { timing.critical } else { 0 };
            let lengths = lane.left.map_or(least..=most, |left| left..=left);
            for (ticks, mask) in lengths.flat_map(|n| (0..=may_mask).map(move |mask| (n, mask))) {
                let mut state = state.clone();
                let masked = lane.masked.or((mask > 0).then_some(mask));
                state.lanes[task].masked = masked.map(|left| (left - 1).max(0));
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
            (lane.part, lane.saved, lane.masked, lane.released) = (0, 0, None, lane.released - 1);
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
