//! Puts calls and violations into words.

use evidence::{Finding, FindingKind, Span};

use super::recorded::{About, Entry};
use super::{Action, Object, Value};
use crate::Judgement;
use crate::search::Timed;
use crate::timeline::{self, MAX_SHOWN};

/// A longer value is shown by its two ends.
const LONGEST_VALUE: usize = 48;

impl About {
    pub(super) fn spell(&self, value: Value) -> String {
        let letters: Vec<char> = self.values.spell(value).chars().collect();
        match letters.len().checked_sub(LONGEST_VALUE) {
            None | Some(0) => letters.into_iter().collect(),
            Some(extra) => {
                let (head, rest) = letters.split_at(LONGEST_VALUE / 3);
                head.iter().chain(&['…']).chain(&rest[extra..]).collect()
            }
        }
    }

    /// A call in a sentence: `pop -> 7 (line 12)`.
    pub(super) fn cite(&self, entry: &Entry) -> String {
        format!("{} (line {})", self.label(entry), self.origin(entry).line)
    }

    fn label(&self, entry: &Entry) -> String {
        let (stores, ranks) =
            (self.object == Object::KeyValue, self.object == Object::PriorityQueue);
        let seen = |value: Option<Value>| Some(value.map_or("empty".to_owned(), |v| self.spell(v)));
        let said = |answer: Option<bool>| answer.map(|answer| answer.to_string());
        let (verb, argument, result) = match entry.action {
            Action::Push(value) => (if ranks { "insert" } else { "push" }, Some(value), None),
            Action::Pop(value) => (if ranks { "poll" } else { "pop" }, None, seen(value)),
            Action::Peek(value) => ("peek", None, seen(value)),
            Action::Insert(value, was_new) => ("insert", Some(value), said(was_new)),
            Action::Remove(value, was_there) => ("remove", Some(value), said(was_there)),
            Action::Contains(value, is_there) => ("contains", Some(value), said(Some(is_there))),
            Action::Members(value) | Action::Read(value) => {
                (if stores { "get" } else { "read" }, None, seen(Some(value)))
            }
            Action::Write(value) => (if stores { "put" } else { "write" }, Some(value), None),
            Action::Cas(pair, is_set) => ("cas", Some(pair), said(Some(is_set))),
            Action::Append(value) => ("append", Some(value), None),
        };
        let argument = argument.map(|value| format!(" {}", self.spell(value)));
        let result = if entry.is_pending() { Some("pending".to_owned()) } else { result };
        let result = result.map(|result| format!(" -> {result}"));
        format!("{verb}{}{}", argument.unwrap_or_default(), result.unwrap_or_default())
    }

    /// `the calls on lines 3, 4, 9`, or their number if they are too many to show.
    pub(super) fn cite_lines(&self, entries: &[Entry]) -> String {
        let mut lines: Vec<u32> = entries.iter().map(|entry| self.origin(entry).line).collect();
        lines.sort_unstable();
        lines.dedup();
        let spelled: Vec<String> = lines.iter().map(u32::to_string).collect();
        match &spelled[..] {
            [only] => format!("the call on line {only}"),
            [first, .., last] if lines.len() > MAX_SHOWN => {
                format!("{} calls from line {first} to line {last}", entries.len())
            }
            _ => format!("the calls on lines {}", spelled.join(", ")),
        }
    }

    /// The verdict that `culprit` cannot be right, drawn with the calls of `context` nearest to it.
    pub(super) fn violation(
        &self,
        kind: FindingKind,
        message: &str,
        culprit: &Entry,
        context: &[Entry],
    ) -> Judgement {
        let mut shown: Vec<&Entry> = context.iter().filter(|call| call.id != culprit.id).collect();
        shown.sort_by_key(|call| call.start.abs_diff(culprit.start));
        shown.truncate(MAX_SHOWN - 1);
        shown.push(culprit);
        shown.sort_by_key(|call| call.rank());
        let spans = shown.into_iter().map(|call| {
            let origin = self.origin(call);
            let (start, end) =
                self.clock.shown(call.start, (!call.is_pending()).then_some(call.end));
            let span = Span {
                detail: Some(format!("line {}", origin.line)),
                marked: call.id == culprit.id,
                ..Span::new(0, start, end, self.label(call))
            };
            (origin.thread.map(|thread| self.spell(thread)), span)
        });
        let finding = Finding::new(kind, format!("{}{message}", self.key_prefix(culprit)));
        let timeline = timeline::draw(spans.collect(), self.total);
        Judgement::Violation(Box::new(finding.with_timeline(timeline)))
    }

    /// `key 7: `, if the call has a key.
    pub(super) fn key_prefix(&self, entry: &Entry) -> String {
        let key = self.origin(entry).key;
        key.map(|key| format!("key {}: ", self.spell(key))).unwrap_or_default()
    }

    /// The violation of calls that were searched in full, and have no order past `culprit`.
    pub(super) fn dead_end(&self, entries: &[Entry], culprit: u32) -> Judgement {
        let near = timeline::neighbours(entries, culprit);
        let near: Vec<Entry> = near.into_iter().map(|index| entries[index as usize]).collect();
        let culprit = &entries[culprit as usize];
        let message = format!(
            "no order of the whole history gives its results; every attempt fails by {}, which is \
             shown with its neighbours",
            self.cite(culprit)
        );
        self.violation(FindingKind::NotLinearizable, &message, culprit, &near)
    }
}
