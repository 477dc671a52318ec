//! The steps of an execution, as a timeline. The steps inside one call of std or of a dependency are
//! folded into one, unless they matter to the fault.

use std::collections::VecDeque;

use evidence::{Span, TimeUnit, Timeline};
use explorer::{Event, EventId, EventKind, Interleaving, ThreadId};

use super::Explainer;
use super::names::Names;
use crate::execution::Place;
use crate::execution::{Action, Backtrace, Manner, Mark, Panic, Touch, Waking};
use crate::symbols::Author;

/// A longer trace keeps its marked steps and its last ones.
const MOST_STEPS: usize = 150;

/// A marked step that is no event.
pub(super) struct Remark {
    thread: ThreadId,
    when: When,
    label: String,
    backtrace: Backtrace,
    /// Whether it is about the atomic operation at which the execution ended.
    is_of_the_last_event: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    /// Before its thread's first event with this time, or a later one.
    Time(u32),
    /// After this many of its thread's events.
    Events(u32),
    End,
}

impl Action {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Free => "free",
            Self::EndOfVariable => "end of the variable",
        }
    }
}

impl Touch {
    /// Such as `plain read` or `free`.
    pub(super) fn label(&self) -> String {
        let manner = match (self.action, self.manner) {
            (Action::Free | Action::EndOfVariable, _) => "",
            (_, Manner::Plain) => "plain ",
            (_, Manner::Atomic) => "atomic ",
            (_, Manner::Volatile) => "volatile ",
        };
        format!("{manner}{}", self.action.word())
    }
}

impl Remark {
    pub(super) fn touch(touch: &Touch, is_last: bool) -> Self {
        let is_event = touch.manner != Manner::Plain;
        let when = if is_last { When::End } else { When::Time(touch.time + u32::from(is_event)) };
        let remark = Self::at_the_end(touch.thread, touch.label(), &touch.backtrace);
        Self { when, is_of_the_last_event: is_last && is_event, ..remark }
    }

    pub(super) fn panic(panic: &Panic) -> Self {
        let remark = Self::at_the_end(panic.thread, "panics".to_owned(), &panic.backtrace);
        Self { when: When::Events(panic.events), ..remark }
    }

    pub(super) fn at_the_end(thread: ThreadId, label: String, backtrace: &Backtrace) -> Self {
        Self {
            thread,
            when: When::End,
            label,
            backtrace: backtrace.clone(),
            is_of_the_last_event: false,
        }
    }
}

struct Writer<'a> {
    explainer: &'a Explainer<'a>,
    names: Names<'a>,
    spans: Vec<Span>,
    /// The call that the last span folds.
    folded: Option<(ThreadId, Place)>,
    /// Whether steps in dependencies are shown, as they are when those are what is checked.
    least_shown: Author,
    clock: u64,
    blamed_calls: &'a [usize],
    /// The index of each call's span.
    call_spans: Vec<usize>,
}

impl Explainer<'_> {
    pub(super) fn trace(
        &self,
        mut told: Interleaving,
        mut remarks: Vec<Remark>,
        blamed: &[EventId],
        blamed_calls: &[usize],
    ) -> Timeline {
        let graph = self.explorer.graph();
        if remarks.iter().any(|remark| remark.is_of_the_last_event) {
            told.end_with_the_last_event(graph);
        }
        let least_shown =
            if self.transcript.calls.is_empty() { Author::User } else { Author::Dependency };
        let mut writer = Writer {
            explainer: self,
            names: Names::new(&self.symbols.sources),
            spans: Vec::new(),
            folded: None,
            least_shown,
            clock: 0,
            blamed_calls,
            call_spans: vec![0; self.transcript.calls.len()],
        };
        let mut counts = vec![0; graph.thread_count()];
        let mut marks = vec![VecDeque::new(); counts.len()];
        self.transcript.marks.iter().for_each(|&mark| marks[mark.thread.index()].push_back(mark));
        let mut times = vec![Vec::new(); counts.len()];
        graph.events().iter().for_each(|event| times[event.thread().index()].push(event.time()));
        for remark in &mut remarks {
            if let When::Time(time) = remark.when {
                remark.when = When::Events(
                    times[remark.thread.index()].partition_point(|&it| it < time) as u32,
                );
            }
        }
        let mut catch_up =
            |writer: &mut Writer<'_>, thread: ThreadId, count: u32, is_about_to_step: bool| {
                // A call is drawn as short as its steps let it be.
                let is_due =
                    |mark: &mut Mark| mark.events <= count && (is_about_to_step || !mark.is_start);
                while let Some(mark) = marks[thread.index()].pop_front_if(is_due) {
                    writer.mark(mark);
                }
                for remark in remarks
                    .extract_if(.., |it| (it.thread, it.when) == (thread, When::Events(count)))
                {
                    writer.remark(remark);
                }
            };
        for &id in &told.order {
            let thread = graph.event(id).thread();
            catch_up(&mut writer, thread, counts[thread.index()], true);
            writer.event(id, told.out_of_order.contains(&id), blamed.contains(&id));
            counts[thread.index()] += 1;
            catch_up(&mut writer, thread, counts[thread.index()], false);
        }
        marks.into_iter().flatten().for_each(|mark| writer.mark(mark));
        remarks.into_iter().for_each(|remark| writer.remark(remark));
        writer.timeline(counts.len())
    }
}

impl Writer<'_> {
    fn push(&mut self, thread: ThreadId, label: String, detail: Option<String>, marked: bool) {
        self.clock += 1;
        self.spans.push(Span {
            detail,
            marked,
            ..Span::new(thread.index(), self.clock, Some(self.clock), label)
        });
        self.folded = None;
    }

    /// Gives the last step the text of the innermost line whose author is at least this.
    fn quote(&mut self, backtrace: &[usize], least: Author) {
        let frames = self.explainer.symbols.frames(backtrace);
        if let Some(frame) = frames.iter().find(|frame| frame.author >= least) {
            self.quote_line(&frame.place);
        }
    }

    fn quote_line(&mut self, place: &Place) {
        if let Some(span) = self.spans.last_mut() {
            span.source = self.explainer.symbols.sources.borrow_mut().line(place);
        }
    }

    fn mark(&mut self, Mark { call, is_start, thread, .. }: Mark) {
        if is_start {
            self.call_spans[call] = self.spans.len();
            let label = self.explainer.judge.label(&self.explainer.transcript.call(call));
            self.push(thread, label, None, self.blamed_calls.contains(&call));
        } else {
            self.clock += 1;
        }
        self.spans[self.call_spans[call]].end = (!is_start).then_some(self.clock);
    }

    fn remark(&mut self, remark: Remark) {
        let detail = self.explainer.symbols.describe(&remark.backtrace);
        self.push(remark.thread, remark.label, Some(detail), true);
        self.quote(&remark.backtrace, Author::Dependency);
    }

    fn event(&mut self, id: EventId, is_stale: bool, is_blamed: bool) {
        let Explainer { explorer, notes, symbols, .. } = self.explainer;
        let (event, note) = (explorer.graph().event(id), &notes.steps[id.index()]);
        let caller = symbols
            .caller_of_atomic(&note.backtrace)
            .filter(|_| note.size > 0 || event.kind == EventKind::Fence);
        let is_shown = caller.as_ref().is_some_and(|it| it.author >= self.least_shown);
        if is_stale || is_shown || (is_blamed && note.waking.is_none()) {
            let mut label = self.access(event, note.size, caller.as_ref().map(|it| &it.place));
            if is_stale {
                label += &self.staleness(event);
            } else if is_blamed {
                label += ", the ordering at fault";
            }
            let detail = symbols.describe_ordering(&note.backtrace);
            self.push(event.thread(), label, Some(detail), is_stale || is_blamed);
            return match caller {
                Some(caller) => self.quote_line(&caller.place),
                None => self.quote(&note.backtrace, Author::Dependency),
            };
        }
        let frames = symbols.frames(&note.backtrace);
        // A thread that a dependency started may have no line of the user's.
        let first = |least| frames.iter().find(|frame| frame.author >= least);
        let Some(call) = first(self.least_shown).or_else(|| first(Author::Dependency)) else {
            return;
        };
        let mut inner = frames.iter().take_while(|&frame| frame != call);
        if inner.any(|frame| frame.function.starts_with("drop_in_place<std::thread::")) {
            return;
        }
        let key = Some((event.thread(), call.place.clone()));
        let is_marked = event.is_unusual() || is_blamed;
        let is_a_wait = matches!(note.waking, Some(Waking::Sleeps | Waking::Resumes));
        if is_marked || is_a_wait || self.folded != key {
            let mut label = match (self.names.receiver(&call.place), self.names.callee(&call.place))
            {
                _ if event.kind == EventKind::Choice && event.is_unusual() => {
                    "wakes spuriously".to_owned()
                }
                _ if event.is_unusual() => "a weak exchange fails spuriously".to_owned(),
                (Some(receiver), Some(method)) => format!("{receiver}.{method}()"),
                (None, Some(function)) => format!("{function}()"),
                (_, None) if frames.iter().any(|it| it.function.contains("MutexGuard")) => {
                    "unlock".to_owned()
                }
                (_, None) if frames.iter().any(|it| it.function.contains("drop")) => {
                    "drop".to_owned()
                }
                (_, None) => "a call".to_owned(),
            };
            label += match note.waking {
                Some(Waking::Sleeps) => " sleeps",
                Some(Waking::Resumes) => " resumes",
                Some(Waking::WakesNobody) => " wakes no thread",
                None => "",
            };
            self.push(event.thread(), label, Some(call.place.brief()), is_marked);
            self.quote(&note.backtrace, call.author);
            self.folded = key;
        }
    }

    fn access(&mut self, event: &Event, size: u8, place: Option<&Place>) -> String {
        let Some(location) = event.location else { return format!("fence({:?})", event.order) };
        let graph = self.explainer.explorer.graph();
        let [read, wrote] =
            [event.read, event.wrote].map(|id| id.map(|id| value(graph.store(id).value, size)));
        let method = place.and_then(|place| self.names.callee(place));
        let usual = if wrote.is_none() {
            "load"
        } else if read.is_none() {
            "store"
        } else {
            "update"
        };
        let call = format!(
            "{}.{}({:?})",
            self.names.atomic(place, location),
            method.as_deref().unwrap_or(usual),
            event.order
        );
        match (read, wrote) {
            (Some(read), Some(wrote)) => format!("{call} changes {read} to {wrote}"),
            (Some(read), None) if event.is_unusual() => {
                format!("{call} reads {read} and fails spuriously")
            }
            (Some(read), None) => format!("{call} reads {read}"),
            (None, wrote) => format!("{call} writes {}", wrote.unwrap_or_default()),
        }
    }

    fn staleness(&self, event: &Event) -> String {
        let Explainer { notes, symbols, .. } = self.explainer;
        match event.source {
            _ if event.wrote.is_some() => ", before an earlier store takes effect".to_owned(),
            None => ", stale: its first value".to_owned(),
            Some(store) => format!(
                ", stale: stored at {}",
                symbols.describe(&notes.steps[store.index()].backtrace)
            ),
        }
    }

    fn timeline(mut self, threads: usize) -> Timeline {
        let (all, mut position) = (self.spans.len(), 0);
        let mut marked_left = MOST_STEPS / 4;
        self.spans.retain(|span| {
            position += 1;
            position + MOST_STEPS > all
                || (span.marked && marked_left > 0 && {
                    marked_left -= 1;
                    true
                })
        });
        let mut title = self.explainer.judge.title();
        if self.spans.len() < all {
            title += &format!(", without {} earlier steps", all - self.spans.len());
        }
        let lane = |thread| {
            let number = if thread == 0 { "main".to_owned() } else { format!("thread {thread}") };
            self.explainer.with_name(number, ThreadId(thread as u16))
        };
        Timeline {
            title,
            unit: TimeUnit::Steps,
            lanes: (0..threads).map(lane).collect(),
            spans: self.spans,
        }
    }
}

/// Small numbers are written in decimal, with a sign where they look negative, and others in hex.
fn value(bits: u64, size: u8) -> String {
    let unused = 64 - 8 * u32::from(size.max(1));
    match (bits << unused) as i64 >> unused {
        small @ -1_000..0 if size > 1 => small.to_string(),
        _ if bits < 1 << 20 => bits.to_string(),
        _ => format!("{bits:#x}"),
    }
}
