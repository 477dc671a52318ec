//! Putting a flawed execution in the user's words: what went wrong, where, and the steps that led to it.

mod culprit;
mod names;
mod stale;
mod steps;

use evidence::{Finding, FindingKind};
use explorer::{EventId, EventKind, Explorer, ThreadId};

use self::culprit::Culprit;
use self::steps::Remark;
use crate::Judge;
use crate::execution::{Action, Crash, Fault, Notes, Panic, Touch, Transcript};
use crate::loaded::{Flaw, Leak};
use crate::symbols::{Author, Symbols};

/// The most waiting threads that a message names.
const MOST_NAMED: usize = 6;

pub(crate) struct Explainer<'a> {
    pub(crate) explorer: &'a Explorer,
    /// They are empty if the execution was too long to trace.
    pub(crate) notes: &'a Notes,
    pub(crate) symbols: &'a Symbols,
    pub(crate) transcript: &'a Transcript,
    pub(crate) judge: &'a dyn Judge,
}

pub(crate) fn thread_number(thread: ThreadId) -> String {
    if thread == ThreadId::MAIN {
        "the main thread".to_owned()
    } else {
        format!("thread {}", thread.0)
    }
}

impl Explainer<'_> {
    pub(crate) fn finding(&self, flaw: Flaw, leak_site: Option<u32>) -> Finding {
        let kind = flaw.kind(self.transcript);
        let (mut remarks, mut culprit) = (Vec::new(), None);
        let is_open = |&call: &usize| self.transcript.calls[call].result.is_none();
        let mut blamed_calls: Vec<usize> =
            (0..self.transcript.calls.len()).filter(is_open).collect();
        let mut finding = match flaw {
            // The order in which a trace tells such an execution need not be the one that is wrong.
            Flaw::Rejected { finding, is_in_time: true, .. } if self.explorer.is_exhaustive() => {
                return *finding;
            }
            Flaw::Rejected { finding, calls, .. } => {
                blamed_calls = calls;
                *finding
            }
            Flaw::Leaks(leaks) => Finding::new(kind, self.leaks(&leaks, leak_site)),
            Flaw::Stuck => {
                culprit = self.early_notify();
                Finding::new(kind, self.stuck(&mut remarks))
            }
            Flaw::Fault(fault) => {
                if let Fault::Race(both) = &fault {
                    culprit = self.cause_of_race(both);
                }
                Finding::new(kind, self.fault(&fault, &mut remarks))
            }
        };
        let told = (!self.notes.steps.is_empty()).then(|| {
            let mut told = self.explorer.graph().interleaving();
            told.out_of_order.retain(|&id| self.is_atomic(id));
            told
        });
        let out_of_order = told.as_ref().map_or(&[][..], |told| &told.out_of_order);
        finding.after_stale_load = !out_of_order.is_empty();
        let is_late = self.explorer.has_stalled()
            || (self.explorer.is_exhaustive() && self.transcript.has_long_delay);
        if is_late && finding.kind == FindingKind::Panic {
            finding.message += ". A sleep or a timeout ended while another thread was held up";
        }
        let is_explained = finding.kind == FindingKind::DataRace
            && culprit.as_ref().is_some_and(|it| !it.events.is_empty());
        if let Some(place) = self.spurious_failure().filter(|_| !is_explained) {
            finding.message += &format!(
                ". The weak exchange at {place} failed although it read the expected value, as it may on ARM"
            );
        }
        let stale = if is_explained { None } else { self.cause_of_staleness(out_of_order) };
        let mut blamed = Vec::new();
        for Culprit { events, sentence } in culprit.into_iter().chain(stale) {
            finding.message = format!("{}. {sentence}", finding.message.trim_end_matches('.'));
            blamed.extend(events);
        }
        if let Some(told) = told {
            finding.timeline = Some(self.trace(told, remarks, &blamed, &blamed_calls));
        }
        finding
    }

    /// Whether the event is an atomic operation of the guest's.
    fn is_atomic(&self, id: EventId) -> bool {
        self.notes.steps.get(id.index()).is_some_and(|note| note.size > 0)
    }

    /// Adds the name that the guest gave the thread, if it gave one.
    fn with_name(&self, number: String, thread: ThreadId) -> String {
        match self.notes.names.get(&thread) {
            Some(Some(name)) => format!("{number} ({})", name.escape_debug()),
            _ => number,
        }
    }

    fn thread_name(&self, thread: ThreadId) -> String {
        self.with_name(thread_number(thread), thread)
    }

    /// The place of the last weak exchange that failed spuriously.
    fn spurious_failure(&self) -> Option<String> {
        let mut steps = self.explorer.graph().events().iter().zip(&self.notes.steps);
        let (_, note) =
            steps.rfind(|(event, _)| event.kind == EventKind::Load && event.is_unusual())?;
        Some(self.symbols.describe(&note.backtrace))
    }

    fn fault(&self, fault: &Fault, remarks: &mut Vec<Remark>) -> String {
        let at = |backtrace: &[usize]| self.symbols.describe(backtrace);
        let mut pair = |[first, second]: &[Touch; 2]| {
            remarks.extend([Remark::touch(first, false), Remark::touch(second, true)]);
            [first, second].map(|touch| {
                let what = touch.label();
                let (what, thread) =
                    (what.trim_start_matches("plain "), self.thread_name(touch.thread));
                format!("the {what} by {thread} {}", self.whereabouts(touch))
            })
        };
        match fault {
            Fault::Race(both) => {
                let [first, second] = pair(both);
                format!("{first} races with {second}")
            }
            Fault::UseAfterFree(both) | Fault::DoubleFree(both) => {
                let [free, late] = pair(both);
                format!("{late} comes after {free}")
            }
            Fault::DeadStack(touch, owner) => {
                remarks.push(Remark::touch(touch, true));
                let (thread, owner) = (self.thread_name(touch.thread), self.thread_name(*owner));
                format!(
                    "the {} by {thread} at {} is to a variable of {owner} whose function has returned",
                    touch.action.word(),
                    at(&touch.backtrace)
                )
            }
            Fault::Failed(reason) if !reason.is_empty() => match self.cause_of_panic() {
                Some(panic) if reason.contains("panic does not") => {
                    format!("{reason}: {}", self.panic(panic, remarks))
                }
                // `Termination` has printed the error.
                _ => {
                    match String::from_utf8_lossy(&self.transcript.stderr).rsplit_once("Error: ") {
                        Some((_, error)) if reason.ends_with("an error") => {
                            format!("{reason}: {}", error.trim())
                        }
                        _ => reason.clone(),
                    }
                }
            },
            Fault::Failed(_) | Fault::Aborted(_) if let Some(panic) = self.cause_of_panic() => {
                self.panic(panic, remarks)
            }
            Fault::Failed(_) => "it panicked, with no message".to_owned(),
            Fault::Aborted(backtrace) => format!("the program aborted at {}", at(backtrace)),
            Fault::InvalidFree(backtrace) => {
                format!("a pointer that was never allocated is freed at {}", at(backtrace))
            }
            Fault::Crash(crash, backtrace) => {
                let what = match crash {
                    Crash::NullPointer => "a null pointer is used",
                    Crash::StackOverflow => "the stack overflows",
                    Crash::BadAddress => "a wild pointer is used",
                    Crash::IllegalInstruction => "code that was declared unreachable runs",
                };
                format!("{what} at {}", at(backtrace))
            }
        }
    }

    /// The line of an access. The harness's own lines would tell the user nothing, so where it makes an
    /// argument, or reads or drops a result, this names the call.
    fn whereabouts(&self, touch: &Touch) -> String {
        let frames = self.symbols.frames(&touch.backtrace);
        let mut marks = self.transcript.marks.iter().filter(|mark| mark.thread == touch.thread);
        let returned = marks.clone().find(|mark| !mark.is_start && mark.time >= touch.time);
        let started = marks.rfind(|mark| mark.is_start && mark.time <= touch.time);
        let mark = if touch.action == Action::Write { started } else { returned.or(started) };
        match mark.filter(|_| frames.iter().all(|frame| frame.author == Author::Std)) {
            Some(mark) => {
                format!("of a value in {}", self.judge.invocation(&self.transcript.call(mark.call)))
            }
            None => format!("at {}", self.symbols.describe(&touch.backtrace)),
        }
    }

    /// The last panic that does not just pass another on.
    fn cause_of_panic(&self) -> Option<&Panic> {
        const ECHOES: [&str; 6] = [
            "a scoped thread panicked",
            "Any { .. }",
            "PoisonError",
            "panic in a destructor during cleanup",
            "panic in a function that cannot unwind",
            "previously been poisoned",
        ];
        let panics = &self.transcript.panics;
        panics
            .iter()
            .rev()
            .find(|it| !ECHOES.iter().any(|echo| it.text.contains(echo)))
            .or(panics.last())
    }

    fn panic(&self, panic: &Panic, remarks: &mut Vec<Remark>) -> String {
        // std writes "thread 'name' (id) panicked at file:line:column:", and the message below it.
        let text = panic.text.trim().split_once('\n').map_or("", |(_, message)| message);
        let text: Vec<&str> =
            text.lines().filter(|line| !line.starts_with("note: ")).map(str::trim).collect();
        let (text, place) = (text.join("; "), self.symbols.describe(&panic.backtrace));
        remarks.push(Remark::panic(panic));
        format!("{} panicked at {place}: {text}", self.thread_name(panic.thread))
    }

    fn stuck(&self, remarks: &mut Vec<Remark>) -> String {
        let (mut parts, calls) = (Vec::new(), &self.transcript.calls);
        // Where calls are marked, a thread that is in none only waits for the others to end.
        let has_open_calls = calls.iter().any(|call| call.result.is_none());
        for (thread, backtrace) in &self.notes.waiting {
            let verb = if self.transcript.spinners.contains(thread) { "spins" } else { "waits" };
            let (name, place) = (self.thread_name(*thread), self.symbols.describe(backtrace));
            match calls.iter().rposition(|call| call.thread == *thread && call.result.is_none()) {
                Some(call) => {
                    let mut part =
                        format!("{name} in {}", self.judge.invocation(&self.transcript.call(call)));
                    if self
                        .symbols
                        .frames(backtrace)
                        .iter()
                        .any(|it| it.author >= Author::Dependency)
                    {
                        part += &format!(", which {verb} at {place}");
                    }
                    parts.push(part);
                }
                None if has_open_calls => {}
                None => parts.push(format!("{name} {verb} at {place}")),
            }
            remarks.push(Remark::at_the_end(*thread, format!("{verb} for ever"), backtrace));
        }
        if parts.len() > MOST_NAMED {
            let others = format!("and {} more", parts.len() - MOST_NAMED);
            parts.splice(MOST_NAMED.., [others]);
        }
        let mut message = "no thread can go on".to_owned();
        if !parts.is_empty() {
            let lead = if has_open_calls { "; stuck:" } else { ":" };
            message = format!("{message}{lead} {}", parts.join("; "));
        }
        if let Some(panic) = self.cause_of_panic() {
            message = format!("{message}. Before that, {}", self.panic(panic, remarks));
        }
        message
    }

    fn leaks(&self, leaks: &[Leak], site: Option<u32>) -> String {
        let named = leaks.iter().find(|leak| Some(leak.site()) == site).unwrap_or(&leaks[0]);
        let (size, thread, place) = (
            named.size,
            self.thread_name(named.thread),
            self.symbols.describe(&named.allocated_at),
        );
        let message =
            format!("nothing can reach the {size} bytes that {thread} allocated at {place}");
        match leaks.len() - 1 {
            0 => message,
            1 => format!("{message}, nor 1 other block"),
            others => format!("{message}, nor {others} other blocks"),
        }
    }
}
