//! Runs a test program on the explorer.

use super::program::{
    Behaviour, Execution, Instruction, LOCATIONS, Name, Program, SPIN_LOCK, updated,
};
use crate::{
    Access, End, EventId, Explorer, LocationId, Operation, Order, Strategy, ThreadId, Turn, Wait,
};

struct Thread {
    /// The event that started it, until it has joined that.
    spawn: Option<EventId>,
    next: usize,
    last_read: u64,
    /// The number of its events at the start of the current instruction.
    turn_start: u32,
}

struct Interpreter<'a, S> {
    explorer: &'a mut Explorer<S>,
    program: &'a Program,
    locations: [LocationId; LOCATIONS],
    threads: Vec<Thread>,
    /// For each event, the access that it completed.
    names: Vec<Option<Name>>,
    plain: Vec<(ThreadId, u32, bool)>,
    has_raced: bool,
}

/// What at most `limit` executions show, and how many of them ran to their end.
pub(super) fn explore<S: Strategy>(
    explorer: &mut Explorer<S>,
    program: &Program,
    limit: usize,
) -> (Behaviour, usize) {
    let (mut found, mut count) = (Behaviour::default(), 0);
    for _ in 0..limit {
        if !explorer.begin(0) {
            break;
        }
        let locations = std::array::from_fn(|_| explorer.location(0));
        let (threads, names, plain) = (Vec::new(), Vec::new(), Vec::new());
        let mut run =
            Interpreter { explorer, program, locations, threads, names, plain, has_raced: false };
        let Err(end) = run.run();
        assert_ne!(end, End::Diverged);
        found.can_race |= run.has_raced;
        if end == End::Quiet && run.explorer.live_threads().is_empty() {
            found.executions.insert(run.execution());
            count += 1;
        } else {
            found.can_hang |= end == End::Quiet;
        }
        explorer.finish();
    }
    (found, count)
}

impl<S: Strategy> Interpreter<'_, S> {
    fn run(&mut self) -> Result<std::convert::Infallible, End> {
        loop {
            let id = self.explorer.next_thread()?;
            let Some(index) = id.index().checked_sub(1) else {
                let spawn = Some(self.explorer.spawn().0);
                self.threads.push(Thread { spawn, next: 0, last_read: 0, turn_start: 0 });
                if self.threads.len() == self.program.len() {
                    self.explorer.wait(id, Wait::Ended);
                }
                continue;
            };
            match self.threads[index].spawn.take() {
                Some(spawn) => _ = self.explorer.join(spawn),
                None => self.step(id, index)?,
            }
            self.go_to_next_event(id, index);
        }
    }

    fn step(&mut self, id: ThreadId, index: usize) -> Result<(), End> {
        let thread = &mut self.threads[index];
        let (at, order, operation, awaited) = match self.program[index][thread.next] {
            Instruction::Access(at, order, operation) => (at, order, operation, None),
            Instruction::Await(at, order, value) => (at, order, Operation::Load, Some(value)),
            Instruction::SpinLock => (SPIN_LOCK, Order::Acquire, Operation::Update, Some(0)),
            Instruction::Fence(order) => {
                self.explorer.fence(order);
                thread.next += 1;
                return Ok(());
            }
            other => unreachable!("{other:?} is no event"),
        };
        let done =
            self.explorer.access(&Access { location: self.locations[at], order, operation })?;
        if operation == Operation::Update {
            self.explorer.set_value(done.event, updated(at, done.found));
        }
        if awaited.is_some_and(|value| value != done.found) {
            assert_ne!(self.explorer.turn(id, thread.turn_start), Turn::Changed);
            self.explorer.spin(thread.turn_start)?;
        } else if done.wrote || !matches!(operation, Operation::Take { .. }) {
            self.names.resize(done.event.index(), None);
            self.names.push(Some((index, thread.next)));
            thread.next += 1;
            if !matches!(operation, Operation::Store(_)) {
                thread.last_read = done.found;
            }
        }
        Ok(())
    }

    fn go_to_next_event(&mut self, id: ThreadId, index: usize) {
        let (thread, graph) = (&mut self.threads[index], self.explorer.graph());
        thread.turn_start = graph.event_count(id);
        let wait = loop {
            match self.program[index].get(thread.next) {
                None => break Wait::Ended,
                Some(&Instruction::SkipUnless(value, count)) => {
                    thread.next += if thread.last_read == value { 0 } else { count };
                }
                Some(&Instruction::Plain { writes }) => {
                    self.has_raced |= self.plain.iter().any(|&(other, time, wrote)| {
                        (writes || wrote) && !graph.has_seen(graph.view(id), other, time)
                    });
                    self.plain.push((id, graph.next_time(id), writes));
                }
                Some(&Instruction::Access(at, _, Operation::Take { free, .. })) => {
                    break Wait::Value(self.locations[at], free);
                }
                Some(_) => break Wait::Nothing,
            }
            thread.next += 1;
        };
        self.explorer.wait(id, wait);
    }

    /// The execution without its idle turns.
    fn execution(&self) -> Execution {
        let graph = self.explorer.graph();
        let name = |id: EventId| self.names.get(id.index()).copied().flatten();
        let mut execution = Execution::default();
        for (id, event) in graph.events().iter().enumerate() {
            if let Some(reader) = name(EventId::new(id)).filter(|_| event.read.is_some()) {
                let mut sources = std::iter::successors(event.source, |&id| graph.event(id).source);
                execution.reads.insert((reader, sources.find_map(name)));
            }
        }
        for (writers, &location) in execution.writers.iter_mut().zip(&self.locations) {
            let stores = graph.location(location).stores.iter();
            writers.extend(stores.filter_map(|&id| graph.store(id).event).filter_map(name));
        }
        execution
    }
}
