//! What one execution of a guest is given, and what it comes to.

use std::collections::BTreeSet;
use std::ops::Range;

use explorer::{EventId, Graph, Order, ThreadId, View};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// What to run, and in what world.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// The bytes that tell the guest what to run.
    pub input: Vec<u8>,
    /// For how long, in all, threads that could run may be held up so that a deadline passes first.
    pub stall_ns: u64,
    /// How many blocks an execution may leak. With no number, a leak is a fault only if it depends on
    /// the schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowed_leaks: Option<usize>,
    /// An ordering to replace by a weaker one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weakening: Option<Weakening>,
}

/// A place in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

/// The atomic operation at one place, with another ordering.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weakening {
    /// Where it is.
    pub place: Place,
    /// The ordering that it has.
    pub from: Order,
    /// The ordering that it gets.
    pub to: Order,
}

/// The addresses of the reference counts and loops that an exhaustive search follows step by step.
///
/// The search first assumes that the order of a count's changes does not matter, and that a loop's
/// counter only paces its waiting. Each execution checks that, and where it is not so the search
/// starts again with the address added here.
pub(crate) type Exact = BTreeSet<u64>;

/// Return addresses in the guest, the innermost first.
pub(crate) type Backtrace = Vec<usize>;

/// How an execution ended.
#[derive(Clone, Debug)]
pub(crate) enum Ending {
    /// The main thread returned.
    Finished,
    /// No thread can go on, and the main thread has not returned.
    Stuck,
    /// Another execution of the search shows all that this one would.
    Redundant,
    Diverged,
    TooLong,
    NeedsExact(u64),
    /// It did what we cannot control.
    Foreign(String, Backtrace),
    Fault(Fault),
}

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// The guest said that it failed.
    Failed(String),
    Aborted(Backtrace),
    Crash(Crash, Backtrace),
    Race([Touch; 2]),
    /// The free, and the access after it.
    UseAfterFree([Touch; 2]),
    DoubleFree([Touch; 2]),
    InvalidFree(Backtrace),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Crash {
    NullPointer,
    StackOverflow,
    BadAddress,
    IllegalInstruction,
}

/// One side of a conflict over memory.
#[derive(Clone, Debug)]
pub(crate) struct Touch {
    pub(crate) thread: ThreadId,
    pub(crate) time: u32,
    pub(crate) is_atomic: bool,
    /// `read`, `write` or `free`.
    pub(crate) verb: &'static str,
    pub(crate) backtrace: Backtrace,
}

/// What a traced execution notes beside its graph.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// For each event.
    pub(crate) steps: Vec<StepNote>,
    /// Where each thread that did not end stands.
    pub(crate) waiting: Vec<(ThreadId, Backtrace)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StepNote {
    pub(crate) backtrace: Backtrace,
    /// The width of an atomic operation of the guest's, or 0 for a step of the operating system.
    pub(crate) size: u8,
}

/// A panic's message as std prints it, and the thread's number of events by then.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub(crate) thread: ThreadId,
    pub(crate) events: u32,
    pub(crate) text: String,
    pub(crate) backtrace: Backtrace,
}

/// A call that the guest marked, with [`Message::CallStarted`](crate::abi::Message::CallStarted).
#[derive(Clone, Debug)]
pub struct Call {
    /// The guest's number for it.
    pub id: u32,
    /// The thread that made it.
    pub thread: ThreadId,
    pub(crate) start: Moment,
    pub(crate) end: Option<(Moment, Range<usize>)>,
}

/// A point between two events of a thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) thread: ThreadId,
    pub(crate) view: View,
    pub(crate) time: u32,
    pub(crate) events: u32,
    /// Its place among all marks of the execution.
    pub(crate) serial: u32,
}

/// What the guest said and did in one execution.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) stdout: Vec<u8>,
    pub(crate) output: Vec<u8>,
    pub(crate) panics: Vec<Panic>,
    pub(crate) calls: Vec<Call>,
    pub(crate) results: Vec<u8>,
    /// How many starts and returns of calls there were.
    pub(crate) marks: u32,
    /// Whether it slept, or timed out, for longer than threads may be held up.
    pub(crate) has_long_delay: bool,
    /// Whether threads were still busy a while after the main one had returned.
    pub(crate) was_cut: bool,
    /// A measure of the time that it took, the same on every machine: about 10 ns each.
    pub(crate) work: u64,
}

impl Transcript {
    pub(crate) fn clear(&mut self) {
        self.stdout.clear();
        self.output.clear();
        self.panics.clear();
        self.calls.clear();
        self.results.clear();
        (self.has_long_delay, self.was_cut, self.marks, self.work) = (false, false, 0, 0);
    }
}

/// One execution that has ended, for a judge to look at.
pub struct Observed<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) transcript: &'a Transcript,
    pub(crate) is_stuck: bool,
    pub(crate) is_in_running_order: bool,
}

impl Observed<'_> {
    /// What the guest sent as [`Message::Output`](crate::abi::Message::Output).
    pub fn output(&self) -> &[u8] {
        &self.transcript.output
    }

    /// Whether it ended because every thread waited or spun for ever.
    pub fn is_stuck(&self) -> bool {
        self.is_stuck
    }

    /// The calls that started.
    pub fn calls(&self) -> &[Call] {
        &self.transcript.calls
    }

    /// The result of a call, if it returned.
    pub fn result(&self, call: &Call) -> Option<&[u8]> {
        call.end.as_ref().map(|(_, result)| &self.transcript.results[result.clone()])
    }

    /// Whether the return of `a` happens before the start of `b`.
    pub fn returned_before_started(&self, a: &Call, b: &Call) -> bool {
        a.end.as_ref().is_some_and(|(end, _)| {
            end.serial < b.start.serial && self.graph.has_seen(b.start.view, end.thread, end.time)
        })
    }

    /// The start and end of each call in real time, or none if a stale load or a store out of order
    /// means that the execution has no such time. No two stamps are equal.
    pub fn stamps(&self) -> Option<Vec<(u64, Option<u64>)>> {
        let graph = self.graph;
        let order = if self.is_in_running_order && graph.ran_in_order() {
            (0..graph.events().len()).map(EventId::new).collect()
        } else {
            let told = graph.interleaving();
            told.out_of_order.is_empty().then_some(told.order)?
        };
        let mut places: Vec<Vec<u64>> = Vec::new();
        for (place, &id) in (1..).zip(&order) {
            let thread = graph.event(id).thread().index();
            places.resize_with(places.len().max(thread + 1), Vec::new);
            places[thread].push(place);
        }
        // A call is made as short as its events allow, which asks the most of its result.
        let stamp = |moment: Moment, is_late: bool| {
            let own = places.get(moment.thread.index()).map_or(&[][..], Vec::as_slice);
            let next = own.get(moment.events as usize).filter(|_| is_late);
            let last = moment.events.checked_sub(1).map_or(0, |last| own[last as usize]);
            next.map_or(2 * last + 1, |next| 2 * next) << 20 | u64::from(moment.serial)
        };
        // A start cannot be put off past a later return of the same thread.
        let ends = self.calls().iter().filter_map(|call| call.end.as_ref().map(|end| end.0));
        let mut last_ends = FxHashMap::default();
        for end in ends {
            let last = last_ends.entry((end.thread, end.events)).or_insert(0);
            *last = end.serial.max(*last);
        }
        let stamps = self.calls().iter().map(|Call { start, end, .. }| {
            let last_end = last_ends.get(&(start.thread, start.events));
            let is_late = last_end.is_none_or(|&serial| serial < start.serial);
            (stamp(*start, is_late), end.as_ref().map(|end| stamp(end.0, false)))
        });
        Some(stamps.collect())
    }
}
