//! The models of objects that hold one thing: a register, a key's string, one value of a set.
//!
//! Each has a state that stands for "anything", from which an excerpt can begin. Each also merges
//! the states that no call of the history can tell apart, which keeps the search small.
//! A read of "anything" settles what it is, so there it does not only read.

use std::cell::OnceCell;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::recorded::Entry;
use super::value::Values;
use super::{Action, Value};
use crate::search::{Model, Step};

/// A model whose state is `None` while it could be anything.
pub(super) trait Cell: Model<Call = Entry, State = Option<Self::Content>> {
    type Content: Clone + Eq + std::hash::Hash;

    fn initial(&self) -> Self::Content;
}

pub(super) struct Register<'a> {
    values: &'a Values,
    /// The values that some call reads or expects.
    read: FxHashSet<Value>,
}

impl<'a> Register<'a> {
    pub(super) fn new(values: &'a Values, entries: &[Entry]) -> Self {
        let read = entries.iter().filter_map(|entry| match entry.action {
            Action::Read(value) => Some(value),
            Action::Cas(pair, _) => Some(values.pair(pair).0),
            _ => None,
        });
        Self { values, read: read.collect() }
    }

    /// What the register must hold for this result, and what the call writes.
    fn effect(&self, action: Action) -> (Option<Value>, Option<Value>) {
        let merged = |value| Some(if self.read.contains(&value) { value } else { Value::UNREAD });
        match action {
            Action::Read(value) => (Some(value), None),
            Action::Write(value) => (None, merged(value)),
            Action::Cas(pair, true) => {
                let (expected, new) = self.values.pair(pair);
                (Some(expected), merged(new))
            }
            _ => (None, None),
        }
    }
}

impl Model for Register<'_> {
    type Call = Entry;
    type State = Option<Value>;
    type Class = (Option<Value>, Option<Value>);

    fn steps(
        &self,
        held: &Option<Value>,
        call: &Entry,
    ) -> impl Iterator<Item = Step<Option<Value>>> {
        let (needs, writes) = self.effect(call.action);
        let fits = match call.action {
            Action::Cas(pair, false) => *held != Some(self.values.pair(pair).0),
            _ => self.may_reach(held, call),
        };
        fits.then(|| Step::to(writes.or(needs).or(*held))).into_iter()
    }

    fn is_harmless(&self, held: &Self::State, call: &Entry) -> bool {
        held.is_some() && call.only_reads()
    }

    fn class(&self, call: &Entry) -> Option<Self::Class> {
        (!call.only_reads()).then(|| self.effect(call.action))
    }

    fn may_reach(&self, held: &Option<Value>, reader: &Entry) -> bool {
        held.zip(self.effect(reader.action).0).is_none_or(|(held, needs)| held == needs)
    }

    fn supplies(&self, writer: &Entry, reader: &Entry) -> bool {
        self.effect(writer.action).1 == self.effect(reader.action).0
    }
}

impl Cell for Register<'_> {
    type Content = Value;

    fn initial(&self) -> Value {
        Value::NIL
    }
}

/// One key of a key-value store.
pub(super) struct Text<'a> {
    values: &'a Values,
    /// The strings that calls read, sorted.
    read: Vec<&'a [u8]>,
    entries: &'a [Entry],
    /// The values of appends that are part of some string that is read.
    seen: OnceCell<FxHashSet<Value>>,
}

/// A string, known only as the first `len` bytes of the strings `from..to` that are read. Every
/// string that begins none of them is the default.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Prefix {
    from: u32,
    to: u32,
    len: u32,
}

impl<'a> Text<'a> {
    pub(super) fn new(values: &'a Values, entries: &'a [Entry]) -> Self {
        let mut text = Self { values, read: Vec::new(), entries, seen: OnceCell::new() };
        text.read = entries.iter().filter_map(|entry| text.result(entry)).collect();
        text.read.sort_unstable();
        text.read.dedup();
        text
    }

    fn bytes(&self, value: Value) -> &'a [u8] {
        self.values.text(value).expect("a key-value store holds strings").as_bytes()
    }

    fn result(&self, call: &Entry) -> Option<&'a [u8]> {
        if let Action::Read(value) = call.action { Some(self.bytes(value)) } else { None }
    }

    fn extend(&self, prefix: Prefix, more: &[u8]) -> Prefix {
        let (begun, len) =
            (&self.read[prefix.from as usize..prefix.to as usize], prefix.len as usize);
        let before = begun.partition_point(|read| &read[len..] < more);
        match begun[before..].partition_point(|read| read[len..].starts_with(more)) {
            0 => Prefix::default(),
            count => {
                let from = prefix.from + before as u32;
                Prefix { from, to: from + count as u32, len: (len + more.len()) as u32 }
            }
        }
    }

    /// Whether no read can have seen what the call wrote, in any order of the calls.
    fn is_unseen(&self, call: &Entry) -> bool {
        match call.action {
            Action::Write(value) => {
                self.spelled(self.extend(self.initial(), self.bytes(value))).is_none()
            }
            Action::Append(value) => {
                !self.seen.get_or_init(|| self.seen_appends()).contains(&value)
            }
            _ => false,
        }
    }

    fn seen_appends(&self) -> FxHashSet<Value> {
        let appended = self.entries.iter().filter_map(|entry| match entry.action {
            Action::Append(value) => Some(value),
            _ => None,
        });
        let appended = Vec::from_iter(appended.collect::<FxHashSet<Value>>());
        match AhoCorasick::new(appended.iter().map(|&value| self.bytes(value))) {
            Ok(finder) => {
                let found = self.read.iter().flat_map(|read| finder.find_overlapping_iter(read));
                found.map(|part| appended[part.pattern()]).collect()
            }
            // Too many to look for, so any may have been seen.
            Err(_) => appended.into_iter().collect(),
        }
    }

    /// The string, if some call reads one that begins with it.
    fn spelled(&self, prefix: Prefix) -> Option<&[u8]> {
        (prefix.from < prefix.to).then(|| &self.read[prefix.from as usize][..prefix.len as usize])
    }
}

impl Model for Text<'_> {
    type Call = Entry;
    type State = Option<Prefix>;
    type Class = Action;

    fn steps(
        &self,
        held: &Option<Prefix>,
        call: &Entry,
    ) -> impl Iterator<Item = Step<Self::State>> {
        let whole = |value| Some(self.extend(self.initial(), self.bytes(value)));
        let next = match (call.action, *held) {
            (Action::Read(value), Some(prefix)) => {
                (self.spelled(prefix) == Some(self.bytes(value))).then_some(*held)
            }
            (Action::Read(value) | Action::Write(value), _) => Some(whole(value)),
            (Action::Append(value), _) => {
                Some(held.map(|held| self.extend(held, self.bytes(value))))
            }
            _ => None,
        };
        next.map(Step::to).into_iter()
    }

    fn is_harmless(&self, held: &Self::State, call: &Entry) -> bool {
        // A string that nobody reads stays one, and no order needs the unseen call anywhere else.
        held.is_some_and(|held| {
            call.only_reads() || held == Prefix::default() && self.is_unseen(call)
        })
    }

    fn class(&self, call: &Entry) -> Option<Action> {
        Some(call.action)
    }

    fn may_reach(&self, held: &Option<Prefix>, reader: &Entry) -> bool {
        let begins = |(held, read): (Prefix, &[u8])| {
            self.spelled(held).is_some_and(|held| read.starts_with(held))
        };
        held.zip(self.result(reader)).is_none_or(begins)
    }

    fn supplies(&self, writer: &Entry, reader: &Entry) -> bool {
        matches!((writer.action, self.result(reader)),
            (Action::Write(value), Some(read)) if read.starts_with(self.bytes(value)))
    }
}

impl Cell for Text<'_> {
    type Content = Prefix;

    fn initial(&self) -> Prefix {
        Prefix { from: 0, to: self.read.len() as u32, len: 0 }
    }
}

/// Whether one value is in a set.
pub(super) struct Presence;

impl Model for Presence {
    type Call = Entry;
    type State = Option<bool>;
    type Class = Action;

    fn steps(&self, held: &Option<bool>, call: &Entry) -> impl Iterator<Item = Step<Option<bool>>> {
        let (before, after) = call.action.presence();
        let fits = held.zip(before).is_none_or(|(held, before)| held == before);
        fits.then(|| Step::to(after)).into_iter()
    }

    fn is_harmless(&self, held: &Self::State, call: &Entry) -> bool {
        held.is_some() && call.only_reads()
    }

    fn class(&self, call: &Entry) -> Option<Action> {
        Some(call.action)
    }
}

impl Cell for Presence {
    type Content = bool;

    fn initial(&self) -> bool {
        false
    }
}
