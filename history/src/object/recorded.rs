use super::value::{Name, Values};
use super::{Action, Object, Value};
use crate::search::{NEVER, ThreadOrder, Timed};
use crate::{Budget, Judgement};

/// Every call made on one built-in object, or on one for each key.
#[derive(Clone, Debug)]
pub struct ObjectHistory {
    pub(crate) about: About,
    pub(super) entries: Vec<Entry>,
    /// The calls that never returned, with those that only read and are not kept.
    pending: usize,
    /// The calls that the file says did not happen.
    pub(crate) failed: usize,
}

/// All that is known of a history but its calls.
#[derive(Clone, Debug)]
pub(crate) struct About {
    pub(crate) object: Object,
    pub(crate) values: Values,
    pub(crate) clock: Clock,
    pub(crate) smallest_first: bool,
    /// By the entries' ids. A format with no threads or keys has none, and its ids are lines.
    origins: Vec<Origin>,
    /// How many calls there are.
    pub(super) total: usize,
}

/// How a history's times stand to those of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    /// They are the same.
    Plain,
    /// The file orders calls that touch. Its times are doubled, and each call that takes any time
    /// is one shorter at both ends.
    Doubled,
}

/// Where a call comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub(crate) line: u32,
    pub(crate) thread: Option<Value>,
    pub(crate) key: Option<Value>,
}

/// One call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) action: Action,
    /// Rises in the order of the file.
    pub(super) id: u32,
}

const _: () = assert!(size_of::<Entry>() == 32);

impl Timed for Entry {
    fn start(&self) -> u64 {
        self.start
    }

    fn end(&self) -> u64 {
        self.end
    }
}

impl Entry {
    /// The order in which the judges take calls, which is also each thread's own.
    pub(super) fn rank(&self) -> (u64, u64, u32) {
        (self.start, self.end, self.id)
    }

    pub(super) fn only_reads(&self) -> bool {
        !self.is_pending() && self.action.only_reads()
    }

    /// The call as if it had never returned, unless it then means nothing.
    pub(super) fn unreturned(self) -> Option<Self> {
        Some(Self { end: NEVER, action: self.action.without_result()?, ..self })
    }
}

impl Clock {
    /// A start or an end as the file has it.
    pub(super) fn shown(self, start: u64, end: Option<u64>) -> (u64, Option<u64>) {
        match self {
            Self::Plain => (start, end),
            Self::Doubled => (start / 2, end.map(|end| end.div_ceil(2))),
        }
    }
}

impl About {
    pub(super) fn origin(&self, entry: &Entry) -> Origin {
        let of_line = Origin { line: entry.id, thread: None, key: None };
        self.origins.get(entry.id as usize).copied().unwrap_or(of_line)
    }

    pub(super) fn has_threads(&self) -> bool {
        !self.origins.is_empty()
    }

    pub(super) fn thread_order(&self, entries: &[Entry]) -> ThreadOrder {
        let entries = if self.has_threads() { entries } else { &[] };
        ThreadOrder::new(entries, |entry| self.origin(entry).thread)
    }

    /// In a priority queue, the greater comes out first.
    pub(super) fn priority(&self, value: Value) -> i128 {
        let number = self.values.number(value).expect("a priority is a number");
        if self.smallest_first { !number } else { number }
    }
}

impl ObjectHistory {
    /// A history with no calls.
    pub fn new(object: Object) -> Self {
        let (values, origins) = Default::default();
        let about =
            About { object, values, clock: Clock::Plain, smallest_first: false, origins, total: 0 };
        Self { about, entries: Vec::new(), pending: 0, failed: 0 }
    }

    /// Makes a priority queue give its smallest number first.
    pub fn set_smallest_first(&mut self, smallest_first: bool) {
        self.about.smallest_first = smallest_first;
    }

    /// Drops the pops and peeks so far that found nothing, for an object that may say so at any time.
    pub fn allow_spurious_empty(&mut self) {
        let is_empty = |action| matches!(action, Action::Pop(None) | Action::Peek(None));
        self.entries.retain(|entry| entry.is_pending() || !is_empty(entry.action));
    }

    /// The value of a number.
    pub fn number(&mut self, number: impl Into<i128>) -> Value {
        self.about.values.intern(Name::Number(number.into()))
    }

    /// The value of a string.
    pub fn text(&mut self, text: &str) -> Value {
        self.about.values.intern(Name::Text(text.into()))
    }

    /// The value of an [`Action::Cas`].
    pub fn pair(&mut self, expected: Value, new: Value) -> Value {
        self.about.values.intern(Name::List([expected, new].into()))
    }

    /// The value of an [`Action::Members`].
    pub fn members(&mut self, mut members: Vec<Value>) -> Value {
        members.sort_unstable();
        members.dedup();
        self.about.values.intern(Name::List(members.into()))
    }

    /// Adds a call, in any order. One with no `end` never returned, and may or may not have taken
    /// effect. A finding names the first call that was added "line 1".
    ///
    /// A call precedes another if it ends strictly before the other starts, or if it starts earlier
    /// in the same thread.
    ///
    /// # Panics
    ///
    /// If the object has no such call, a priority is no number, a key-value store is given no
    /// string, or the call ends before it starts.
    pub fn record(&mut self, thread: u64, action: Action, start: u64, end: Option<u64>) {
        self.record_for_key(None, thread, action, start, end);
    }

    /// Like [`record`](Self::record), where each key has an object of its own.
    pub fn record_for_key(
        &mut self,
        key: Option<Value>,
        thread: u64,
        action: Action,
        start: u64,
        end: Option<u64>,
    ) {
        let origin = Origin { line: self.len() as u32 + 1, thread: Some(self.number(thread)), key };
        if let Err(fault) = self.add(origin, action, start, end) {
            panic!("{fault}");
        }
    }

    /// Adds a call, or says what is wrong with it. Either all have a thread, or none.
    pub(crate) fn add(
        &mut self,
        origin: Origin,
        action: Action,
        start: u64,
        end: Option<u64>,
    ) -> Result<(), String> {
        let about = &mut self.about;
        let action = if end.is_some() { Some(action) } else { action.without_result() };
        match action {
            _ if about.total == crate::History::MAX_CALLS => {
                return Err(crate::Malformed::TooLong.to_string());
            }
            _ if end.is_some_and(|end| end < start) => {
                return Err("this call ends before it starts".to_owned());
            }
            Some(action) if !action.suits(about.object) => {
                return Err(format!("{} has no such call", about.object));
            }
            Some(Action::Push(value) | Action::Pop(Some(value)) | Action::Peek(Some(value)))
                if about.object == Object::PriorityQueue
                    && about.values.number(value).is_none() =>
            {
                let value = about.values.spell(value);
                return Err(format!("the value is {value}; a priority must be a whole number"));
            }
            Some(Action::Read(value) | Action::Write(value) | Action::Append(value))
                if about.object == Object::KeyValue && about.values.text(value).is_none() =>
            {
                let value = about.values.spell(value);
                return Err(format!(
                    "the value is {value}, but a key-value store holds strings; for other values \
                     use `--object register`, which takes keys too"
                ));
            }
            _ => {}
        }
        about.total += 1;
        self.pending += usize::from(end.is_none());
        let Some(action) = action else { return Ok(()) };
        let mut id = origin.line;
        if origin.thread.is_some() {
            id = about.origins.len() as u32;
            about.origins.push(origin);
        }
        self.entries.push(Entry {
            start,
            end: end.map_or(NEVER, |end| end.min(NEVER - 1)),
            action,
            id,
        });
        Ok(())
    }

    /// The kind of object.
    pub fn object(&self) -> Object {
        self.about.object
    }

    /// How many calls there are.
    pub fn len(&self) -> usize {
        self.about.total
    }

    /// Whether there is no call.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many of the calls never returned.
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// How many more calls the file has that failed, and so are left out.
    pub fn failed(&self) -> usize {
        self.failed
    }

    /// How many different keys the calls have.
    pub fn keys(&self) -> usize {
        let keys = self.about.origins.iter().filter_map(|origin| origin.key);
        keys.collect::<rustc_hash::FxHashSet<_>>().len()
    }

    /// Decides whether the object could have given the results. It sorts the calls in place.
    pub fn judge(&mut self, budget: Budget) -> Judgement {
        self.about.judge(&mut self.entries, budget)
    }
}
