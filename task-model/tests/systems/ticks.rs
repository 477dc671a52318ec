//! Every state of a small system, one nanosecond at a time. All times in a state are ages.

use std::collections::HashSet;

use crate::sketch::Sketch;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct RowState {
    /// The time since the current period began, once the first has.
    phase: Option<u32>,
    /// Jobs that their jitter holds back, and those that are released.
    held: Vec<u32>,
    jobs: Vec<u32>,
    /// The work that the first job has left, once it has begun.
    left: Option<u32>,
    messages: Vec<u32>,
    /// The pushes that it has yet to make, as a queue and an age.
    pushes: Vec<(usize, u32)>,
    streak: u32,
    skipped: u32,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// It stops once every first arrival that has a latest time is past.
    clock: u32,
    rows: Vec<RowState>,
    queues: Vec<Vec<u32>>,
    /// Rows that wait for room, in order.
    waiters: Vec<usize>,
    running: [Option<usize>; 2],
    polled: [Option<usize>; 2],
}

/// The worst of all runs.
#[derive(Debug, Default)]
pub(crate) struct Worst {
    pub(crate) responses: Vec<u32>,
    pub(crate) streaks: Vec<u32>,
    pub(crate) ages: Vec<u32>,
    /// One more than the capacity if a push found the queue full.
    pub(crate) depths: Vec<u32>,
    pub(crate) fails: bool,
    /// Whether every state was seen.
    pub(crate) is_complete: bool,
}

struct Tick<'a> {
    sketch: &'a Sketch,
    state: State,
    worst: &'a mut Worst,
    /// Each choice of this tick and how many there were. Those up to `made` have been used.
    choices: &'a mut Vec<(u32, u32)>,
    made: usize,
}

pub(crate) fn explore(sketch: &Sketch, most_states: usize) -> Worst {
    let (rows, queues) = (sketch.rows.len(), sketch.queues.len());
    let [responses, streaks, ages, depths] = [rows, rows, rows, queues].map(|count| vec![0; count]);
    let mut worst = Worst { responses, streaks, ages, depths, ..Worst::default() };
    let (rows, queues) = (vec![RowState::default(); rows], vec![Vec::new(); queues]);
    let (mut open, mut seen) = (vec![State { rows, queues, ..State::default() }], HashSet::new());
    while !open.is_empty() && seen.len() < most_states {
        for state in std::mem::take(&mut open) {
            let choices = &mut Vec::new();
            loop {
                let tick =
                    Tick { sketch, state: state.clone(), worst: &mut worst, choices, made: 0 };
                let next = tick.run();
                if seen.insert(next.clone()) {
                    open.push(next);
                }
                while choices.pop_if(|(choice, of)| *choice + 1 == *of).is_some() {}
                let Some((choice, _)) = choices.last_mut() else { break };
                *choice += 1;
            }
        }
    }
    Worst { is_complete: open.is_empty(), ..worst }
}

fn raise(worst: &mut u32, value: u32) {
    *worst = value.max(*worst);
}

impl Tick<'_> {
    fn choose(&mut self, count: u32) -> u32 {
        if self.made == self.choices.len() {
            self.choices.push((0, count));
        }
        self.made += 1;
        self.choices[self.made - 1].0
    }

    fn run(mut self) -> State {
        self.end_jobs();
        (0..self.sketch.rows.len()).for_each(|row| self.arrive(row));
        while {
            // A pop on one core may let a waiting sender give another core a job.
            let mut waiters = usize::MAX;
            while std::mem::replace(&mut waiters, self.state.waiters.len()) != waiters {
                (0..2).for_each(|core| self.pick(core));
            }
            self.end_jobs()
        } {}
        let state = &mut self.state;
        for row in state.running.into_iter().flatten() {
            state.rows[row].left = state.rows[row].left.map(|left| left - 1);
        }
        for (row, own) in self.sketch.rows.iter().zip(&mut state.rows) {
            own.phase = own.phase.zip(row.period).map(|(phase, period)| (phase + 1) % period);
            let ages = [&mut own.held, &mut own.jobs, &mut own.messages].into_iter().flatten();
            ages.chain(own.pushes.iter_mut().map(|push| &mut push.1)).for_each(|age| *age += 1);
        }
        state.queues.iter_mut().flatten().for_each(|age| *age += 1);
        let mut rows = self.sketch.rows.iter().zip(&state.rows);
        let is_due = rows.any(|(row, own)| {
            own.phase.is_none()
                && row.period.is_some()
                && (row.offset.is_some() || row.takes.is_some())
        });
        state.clock = if is_due { state.clock + 1 } else { 0 };
        self.state
    }

    fn arrive(&mut self, index: usize) {
        let (row, clock) = (&self.sketch.rows[index], self.state.clock);
        let Some(period) = row.period else { return };
        let must_start = row.takes.is_some() && clock + 1 == period;
        if self.state.rows[index].phase.is_none()
            && row.offset.map_or_else(|| must_start || self.choose(2) == 1, |first| first == clock)
        {
            self.state.rows[index].phase = Some(0);
        }
        let own = &mut self.state.rows[index];
        let arrivals = (0..row.burst).filter(|nth| own.phase == Some(nth * row.burst_gap));
        own.held.extend(arrivals.map(|_| 0));
        while let Some(&age) = self.state.rows[index].held.first()
            && (age == row.jitter || self.choose(2) == 1)
        {
            let own = &mut self.state.rows[index];
            own.held.remove(0);
            if row.skips && !own.jobs.is_empty() {
                (own.skipped, self.worst.fails) = (own.skipped + 1, true);
            } else {
                own.jobs.push(age);
            }
        }
    }

    fn pick(&mut self, core: usize) {
        let (sketch, state) = (self.sketch, &self.state);
        let is_ready = |&row: &usize| {
            let own = &state.rows[row];
            sketch.rows[row].core == core && !own.jobs.is_empty() && own.pushes.is_empty()
        };
        let rank = |&index: &usize| {
            let (row, own) = (&sketch.rows[index], &state.rows[index]);
            let is_new = own.left.is_none();
            let order = match sketch.policy {
                _ if row.is_handler => return (0, 2 * row.priority as i64 + i64::from(is_new)),
                _ if !sketch.is_preemptive && !is_new => i64::MIN,
                "edf" => {
                    row.deadline.map_or(i64::MAX, |due| i64::from(due) - i64::from(own.jobs[0]))
                }
                "superloop" => state.polled[core]
                    .map_or(0, |last| (index + if index > last { 0 } else { 100 }) as i64),
                _ => row.priority as i64,
            };
            (1, order)
        };
        let ready = (0..sketch.rows.len()).filter(is_ready);
        let best = ready.clone().map(|row| rank(&row)).min();
        let equals: Vec<usize> = ready.filter(|row| Some(rank(row)) == best).collect();
        let chosen =
            (!equals.is_empty()).then(|| equals[self.choose(equals.len() as u32) as usize]);
        self.state.running[core] = chosen;
        if sketch.policy == "superloop" && chosen.is_none_or(|row| !sketch.rows[row].is_handler) {
            self.state.polled[core] = chosen;
        }
        if let Some(row) = chosen.filter(|&row| self.state.rows[row].left.is_none()) {
            self.begin(row);
        }
    }

    fn begin(&mut self, index: usize) {
        let (row, state) = (&self.sketch.rows[index], &mut self.state);
        let own = &mut state.rows[index];
        while let Some(queue) = row.takes.filter(|&queue| !state.queues[queue].is_empty())
            && own.messages.len() < row.batch
        {
            let age = state.queues[queue].remove(0);
            let is_stale = self.sketch.queues[queue].freshness.is_some_and(|fresh| age >= fresh);
            self.worst.fails |= is_stale;
            own.messages.extend((!is_stale).then_some(age));
        }
        let longest = row.cost + row.cost_per_message * own.messages.len() as u32;
        self.state.rows[index].left = Some(longest - self.choose(longest - row.min_cost + 1));
        while let Some(at) = self.state.waiters.iter().position(|&waiter| {
            let queue = self.state.rows[waiter].pushes[0].0;
            self.state.queues[queue].len() < self.sketch.queues[queue].capacity
        }) {
            self.push(self.state.waiters[at]);
        }
        self.trigger();
    }

    /// Ends the jobs that have no work left, and says whether there were any.
    fn end_jobs(&mut self) -> bool {
        let running = self.state.running.into_iter().flatten();
        let mut ending: Vec<usize> =
            running.filter(|&row| self.state.rows[row].left == Some(0)).collect();
        ending.sort_by_key(|&row| (!self.sketch.rows[row].is_handler, row));
        for &index in &ending {
            let (row, own) = (&self.sketch.rows[index], &mut self.state.rows[index]);
            let ages = if row.takes.is_some() { &own.messages } else { &own.jobs[..1] };
            let into = |&queue: &usize| ages.iter().map(move |&age| (queue, age));
            own.pushes = row.sends.iter().flat_map(into).collect();
            self.state.running[row.core] = None;
            self.push(index);
            self.trigger();
        }
        !ending.is_empty()
    }

    /// Makes a job's pushes and then counts it as done, unless it has to wait for room.
    fn push(&mut self, index: usize) {
        let (row, state, worst) = (&self.sketch.rows[index], &mut self.state, &mut *self.worst);
        let own = &mut state.rows[index];
        while let Some(&(at, age)) = own.pushes.first() {
            let (rules, queue) = (&self.sketch.queues[at], &mut state.queues[at]);
            raise(&mut worst.depths[at], queue.len() as u32 + 1);
            let is_full = queue.len() == rules.capacity;
            if is_full && rules.policy == "wait" {
                let is_new = !state.waiters.contains(&index);
                return state.waiters.extend(is_new.then_some(index));
            }
            queue.push(age);
            if is_full {
                queue.remove(if rules.policy == "latest" { 0 } else { rules.capacity });
                worst.fails = true;
            }
            own.pushes.remove(0);
            if own.pushes.first().is_none_or(|next| next.0 != at) {
                state.waiters.retain(|&waiter| waiter != index);
            }
        }
        let response = own.jobs.remove(0);
        let is_late = row.deadline.is_some_and(|deadline| response > deadline);
        own.streak = if is_late { own.streak + 1 } else { 0 } + std::mem::take(&mut own.skipped);
        raise(&mut worst.responses[index], response);
        raise(&mut worst.streaks[index], own.streak);
        raise(&mut worst.ages[index], own.messages.drain(..).max().unwrap_or(0));
        (own.left, worst.fails) = (None, worst.fails || is_late);
    }

    /// A row without a period has a job ready whenever its queue is not empty. If another row
    /// empties the queue first, the job is gone, and is missed if its deadline has passed.
    fn trigger(&mut self) {
        for (index, (row, own)) in self.sketch.rows.iter().zip(&mut self.state.rows).enumerate() {
            let (None, Some(queue), None) = (row.period, row.takes, own.left) else { continue };
            if !self.state.queues[queue].is_empty() {
                own.jobs.resize(1, 0);
            } else if let Some(waited) = own.jobs.pop() {
                let is_late = row.deadline.is_some_and(|deadline| waited > deadline);
                own.streak = if is_late { own.streak + 1 } else { 0 };
                raise(&mut self.worst.streaks[index], own.streak);
                self.worst.fails |= is_late;
            }
        }
    }
}
