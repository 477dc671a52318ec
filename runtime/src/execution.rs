//! What one execution of a guest is given, and what it comes to.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use explorer::{Order, ThreadId, View};
use serde::{Deserialize, Serialize};

use crate::Call;

/// What to run, and in what world.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// The bytes that tell the guest what to run.
    pub input: Vec<u8>,
    /// For how long, in all, threads that could run may be held up so that a deadline passes first.
    pub stall_ns: u64,
    /// A timeout this long never passes, so a thread that only it would wake is stuck.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endless_timeout_ns: Option<u64>,
    /// Whether the first panic of any thread is a fault, whoever might catch it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails_at_a_panic: bool,
    /// Whether `thread::park` may return with no `unpark`, as it does for a caller that holds a token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub parks_end_spuriously: bool,
    /// Whether sampled executions are sequentially consistent, with no stale load.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_sequentially_consistent: bool,
    /// How many blocks an execution may leak. With no number, a leak is a fault only if it depends on
    /// the schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowed_leaks: Option<usize>,
    /// An ordering to replace by a weaker one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weakening: Option<Weakening>,
}

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// The file, as the compiler was given it.
    pub(crate) file: String,
    /// The line, from 1.
    pub(crate) line: u32,
    /// The column, from 1.
    pub(crate) column: u32,
}

/// What an ordering is given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// A load.
    Load,
    /// A store.
    Store,
    /// A read-modify-write, or an exchange that succeeds.
    Update,
    /// An exchange that fails.
    FailedExchange,
    /// A fence.
    Fence,
}

/// An atomic operation outside std.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Site {
    /// Its line, after the end of its file's path: `src/lib.rs:10`.
    pub place: String,
    /// Its column.
    pub column: u32,
    /// What it does.
    pub operation: Operation,
    /// Its ordering.
    pub order: Order,
}

/// One atomic operation, with another ordering.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weakening {
    /// The operation.
    pub site: Site,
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
    /// A thread reached a part of another's stack that was assumed private, so it must be run again.
    SharedStack,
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
    /// An access to a frame of this other thread that has returned.
    DeadStack(Touch, ThreadId),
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
    pub(crate) manner: Manner,
    pub(crate) action: Action,
    pub(crate) backtrace: Backtrace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    Plain,
    Atomic,
    /// It counts as atomic, because it races on purpose.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Read,
    Write,
    Free,
    EndOfVariable,
}

/// What a traced execution notes beside its graph.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// For each event.
    pub(crate) steps: Vec<StepNote>,
    /// Where each thread that did not end stands.
    pub(crate) waiting: Vec<(ThreadId, Backtrace)>,
    /// What the guest calls its threads. A number that several threads have had gets no name.
    pub(crate) names: BTreeMap<ThreadId, Option<String>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StepNote {
    pub(crate) backtrace: Backtrace,
    /// The width of an atomic operation of the guest's, or 0 for a step of the operating system.
    pub(crate) size: u8,
    pub(crate) waking: Option<Waking>,
}

/// The part that a step has in a wait on a condition variable, or in a wake-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Waking {
    Sleeps,
    Resumes,
    WakesNobody,
}

/// A panic's message as std prints it, and the thread's number of events by then.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub(crate) thread: ThreadId,
    pub(crate) events: u32,
    pub(crate) text: String,
    pub(crate) backtrace: Backtrace,
}

impl Panic {
    /// With debug assertions, the compiler checks a pointer before it is used, and panics.
    pub(crate) fn is_of_a_null_pointer(&self) -> bool {
        self.text.contains("null pointer dereference occurred")
    }
}

/// A call that the guest marked. The ranges are in the transcript's `call_bytes`.
#[derive(Clone, Debug)]
pub(crate) struct MarkedCall {
    pub(crate) id: u32,
    pub(crate) thread: ThreadId,
    pub(crate) description: Range<usize>,
    pub(crate) result: Option<Range<usize>>,
}

/// The start or the return of a call, between two events of its thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    /// An index into the transcript's `calls`.
    pub(crate) call: usize,
    pub(crate) is_start: bool,
    pub(crate) thread: ThreadId,
    pub(crate) view: View,
    pub(crate) time: u32,
    /// How many events its thread had made.
    pub(crate) events: u32,
}

/// What the guest said and did in one execution.
#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) stdout: Vec<u8>,
    pub(crate) output: Vec<u8>,
    pub(crate) panics: Vec<Panic>,
    pub(crate) calls: Vec<MarkedCall>,
    pub(crate) call_bytes: Vec<u8>,
    pub(crate) marks: Vec<Mark>,
    /// Whether it slept, or timed out, for longer than threads may be held up.
    pub(crate) has_long_delay: bool,
    /// Whether threads were still busy a while after the main one had returned.
    pub(crate) was_cut: bool,
    /// The threads that spin at its end, by their own code's choice.
    pub(crate) spinners: Vec<ThreadId>,
    /// The end of what it wrote to standard error.
    pub(crate) stderr: Vec<u8>,
    /// A measure of the time that it took, the same on every machine: about 10 ns each.
    pub(crate) work: u64,
    /// How much of that a checkpoint spares. It is the same whether this execution made one or used one.
    pub(crate) skippable_work: u64,
}

impl Transcript {
    pub(crate) fn clear(&mut self) {
        self.stdout.clear();
        self.output.clear();
        self.panics.clear();
        self.calls.clear();
        self.call_bytes.clear();
        self.marks.clear();
        self.spinners.clear();
        self.stderr.clear();
        (self.has_long_delay, self.was_cut) = (false, false);
        (self.work, self.skippable_work) = (0, 0);
    }

    /// Becomes a copy of one that is under way, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.clear();
        self.stdout.extend(&other.stdout);
        self.output.extend(&other.output);
        self.panics.extend_from_slice(&other.panics);
        self.calls.extend_from_slice(&other.calls);
        self.call_bytes.extend(&other.call_bytes);
        self.marks.extend(&other.marks);
        self.stderr.extend(&other.stderr);
        (self.has_long_delay, self.work) = (other.has_long_delay, other.work);
    }

    /// The call with this index, with no times.
    pub(crate) fn call(&self, index: usize) -> Call<'_> {
        let MarkedCall { id, description, result, .. } = self.calls[index].clone();
        let (description, result) =
            (&self.call_bytes[description], result.map(|it| &self.call_bytes[it]));
        Call { id, description, result, start: 0, end: result.and(Some(0)) }
    }
}
