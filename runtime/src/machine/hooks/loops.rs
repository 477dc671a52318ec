//! Finding the turns of a loop that change nothing, so that a loop that waits needs no annotation.
//!
//! The instrumenter says whether a loop's variables changed, the journal whether memory did, and the
//! explorer whether any atomic did.
//!
//! A back-off counter changes in every turn. An exhaustive search tries such a loop for no idle turn
//! and for all of them: after one idle turn, the following ones repeat its reads without events,
//! until the counter makes the loop do something else or can no longer matter.

use explorer::{EventId, EventKind, Operation, Spin, Turn, Wait};

use super::time;
use crate::abi::{Arrival, Atomic, LOOP_MARK_BYTES};
use crate::execution::Ending;
use crate::machine::{Machine, attempt, memory, schedule, site_hash, with};

/// The most reads and fences that a turn can repeat.
const LONGEST_REPEAT: usize = 8;

/// The thread as it was at the start of a turn. It lives in the loop's stack frame.
#[repr(C)]
#[derive(Clone, Default)]
pub(super) struct Mark {
    /// The counters when the loop was entered, at the start of this turn, and when the present run
    /// of idle turns began.
    first_counters: u64,
    pub(super) counters: u64,
    counters_before_idle: u64,
    events: u32,
    events_before_idle: u32,
    idle_turns: u32,
    writes: u32,
    effects: u32,
    hints: u32,
    clock_reads: u32,
}

const _: () = assert!(size_of::<Mark>() <= LOOP_MARK_BYTES);

/// The events that the running turn repeats.
#[derive(Clone, Copy)]
pub(in crate::machine) struct Repeat {
    mark: usize,
    /// The last one first.
    events: [Option<EventId>; LONGEST_REPEAT],
    left: usize,
}

/// What a thread does before its next turn.
enum Next {
    GoOn,
    /// It only watches the clock.
    Sleep(u64),
    /// Nothing that another thread does can end the loop.
    Never,
}

pub(super) extern "C" fn turn(
    mark: &mut Mark,
    arrival: Arrival,
    counters: u64,
    limit: u64,
    is_used_afterwards: u64,
) -> u64 {
    let next = attempt(|machine| {
        if machine.take_hint() {
            machine.explorer().hint_yield(machine.running);
        }
        machine.transcript.work += 1;
        if machine.transcript.work > machine.most_work {
            return Err(Ending::TooLong.into());
        }
        // Each number of turns is then an execution of its own.
        let is_counted =
            is_used_afterwards != 0 && machine.is_exhaustive && counters != mark.counters;
        if is_counted && arrival != Arrival::Entered {
            (mark.counters, mark.idle_turns) = (counters, 0);
            return Ok(Next::GoOn);
        }
        machine.end_turn(mark, arrival, counters, limit)
    });
    match next {
        Next::GoOn => {}
        Next::Sleep(duration_ns) => time::sleep(duration_ns),
        Next::Never => schedule(Wait::Unblock),
    }
    with(|machine| machine.start_turn(mark));
    mark.counters
}

impl Machine {
    /// Whether the running thread of a native guest has changed nothing since the mark.
    pub(super) fn has_changed_nothing(&self, mark: &Mark) -> bool {
        self.threads[self.running.index()].life.effects == mark.effects
            && self.explorer().turn(self.running, mark.events) != Turn::Changed
    }

    #[inline]
    fn start_turn(&mut self, mark: &mut Mark) {
        mark.events = self.explorer().graph().event_count(self.running);
        if mark.idle_turns == 0 {
            (mark.events_before_idle, mark.counters_before_idle) = (mark.events, mark.counters);
        }
        let thread = self.thread();
        (mark.writes, mark.hints) = (thread.journal.count(), thread.hints);
        (mark.effects, mark.clock_reads) = (thread.life.effects, thread.life.clock_reads);
    }

    #[inline]
    fn end_turn(
        &mut self,
        mark: &mut Mark,
        arrival: Arrival,
        counters: u64,
        limit: u64,
    ) -> Result<Next, Box<Ending>> {
        let address = std::ptr::from_mut(mark).addr();
        let repeated = self.thread().life.repeat.take_if(|repeat| repeat.mark == address);
        let counters_before = std::mem::replace(&mut mark.counters, counters);
        let has_counted = counters_before != counters;
        let idle_turns = std::mem::take(&mut mark.idle_turns);
        if arrival == Arrival::Entered {
            mark.first_counters = counters;
            return Ok(Next::GoOn);
        }
        if arrival == Arrival::Changed && !(has_counted && self.is_exhaustive) {
            return Ok(Next::GoOn);
        }
        let (caller, running) = (self.image.caller(), self.running);
        let thread = &self.threads[running.index()];
        let unused_stack = memory::stack(running).start..caller.sp;
        let is_restored = thread.life.effects == mark.effects
            && thread.journal.is_restored(mark.writes, &unused_stack);
        let turn =
            if is_restored { self.explorer().turn(running, mark.events) } else { Turn::Changed };
        let (has_hinted, has_read_clock) =
            (thread.hints != mark.hints, thread.life.clock_reads != mark.clock_reads);
        if has_counted && self.is_exhaustive {
            if self.exact.contains(&(caller.pc as u64)) {
                return Ok(Next::GoOn);
            }
            // A counter that also counts useful turns is no back-off. The first pause may be empty.
            let has_paused = has_hinted || counters_before == mark.first_counters;
            if (turn == Turn::Changed || !has_paused) && counters != mark.first_counters {
                return Err(Ending::NeedsExact(caller.pc as u64).into());
            }
        }
        if turn == Turn::Changed || arrival == Arrival::Changed {
            return Ok(Next::GoOn);
        }
        self.thread().caller = caller;
        mark.idle_turns = idle_turns.saturating_add(1);
        if has_read_clock {
            // Each nap is a little longer than the last, so that a long wait takes few turns.
            return Ok(Next::Sleep(1_000 << (idle_turns / 2).min(32)));
        }
        let graph = self.explorer().graph();
        let is_unusual =
            graph.events_since(running, mark.events).any(|id| graph.event(id).is_unusual());
        if has_counted && u64::from(idle_turns) < limit && !(is_unusual && self.is_exhaustive) {
            if self.is_exhaustive && turn == Turn::OnlyRead {
                self.thread().life.repeat = self.next_repeat(mark, repeated);
            }
            return Ok(Next::GoOn);
        }
        mark.idle_turns = 0;
        let has_events = graph.event_count(running) > mark.events_before_idle;
        match self.explorer().spin(mark.events_before_idle).map_err(|end| self.ending_for(end))? {
            Spin::TakenBack => mark.counters = mark.counters_before_idle,
            Spin::Sleep | Spin::Stop => {}
        }
        Ok(if has_events { Next::GoOn } else { Next::Never })
    }

    /// What the next turn repeats, after one that only read.
    fn next_repeat(&self, mark: &Mark, repeated: Option<Repeat>) -> Option<Repeat> {
        let graph = self.explorer().graph();
        let mut events = [None; LONGEST_REPEAT];
        let mut own = graph.events_since(self.running, mark.events);
        events.fill_with(|| own.next());
        if let Some(repeated) = repeated.filter(|_| events[0].is_none()) {
            events = repeated.events;
        }
        let can_repeat =
            own.next().is_none() && events.iter().flatten().all(|&id| graph.can_read_again(id));
        let (mark, left) = (std::ptr::from_ref(mark).addr(), events.iter().flatten().count());
        can_repeat.then_some(Repeat { mark, events, left })
    }

    /// Takes the next event to repeat, if the running hook was called from the same place. Anything
    /// else ends the repetition.
    fn next_repeated(&mut self) -> Option<EventId> {
        let mut repeat = self.thread().life.repeat.take()?;
        repeat.left = repeat.left.checked_sub(1)?;
        let site = site_hash(self.thread().caller);
        let event = repeat.events[repeat.left].filter(|id| self.event_sites[id.index()] == site)?;
        self.thread().life.repeat = Some(repeat);
        Some(event)
    }

    /// The value of a read that only repeats one of the last turn's.
    #[inline]
    pub(super) fn repeated_read(
        &mut self,
        address: usize,
        how: Atomic,
        operation: Operation,
    ) -> Option<u64> {
        self.thread().life.repeat?;
        let graph = self.explorer().graph();
        let location = self.known_location(address, how.size.into());
        let event =
            self.next_repeated().map(|id| graph.event(id)).filter(|it| it.location == location);
        let value = event.and_then(|event| event.read).map(|store| graph.store(store).value);
        let value = value.filter(|&value| match operation {
            Operation::Exchange { expected, .. } => expected != value,
            _ => operation == Operation::Load,
        });
        if value.is_none() {
            self.thread().life.repeat = None;
        }
        value
    }

    /// Whether a fence only repeats one of the last turn's.
    pub(super) fn repeats_fence(&mut self) -> bool {
        self.next_repeated()
            .is_some_and(|id| self.explorer().graph().event(id).kind == EventKind::Fence)
    }
}
