//! The model of a whole queue, stack, priority queue or set, for the general search.

use super::recorded::{About, Entry};
use super::{Action, Object, Value};
use crate::search::{Model, Step, Timed};

/// Its state is the values held: a set's in their own order, and otherwise the next to leave last.
pub(super) struct Collection<'a>(pub(super) &'a About);

impl Collection<'_> {
    fn next(&self, held: &[Value], call: &Entry) -> Option<Vec<Value>> {
        let about = self.0;
        let with = |at: usize, value| [&held[..at], &[value], &held[at..]].concat();
        match call.action {
            Action::Push(value) => Some(match about.object {
                Object::Queue => with(0, value),
                Object::Stack => with(held.len(), value),
                _ => {
                    let priority = about.priority(value);
                    with(held.partition_point(|&other| about.priority(other) < priority), value)
                }
            }),
            Action::Pop(got) => (call.is_pending() || got.as_ref() == held.last())
                .then(|| held[..held.len().saturating_sub(1)].to_vec()),
            Action::Peek(got) => (got.as_ref() == held.last()).then(|| held.to_vec()),
            Action::Members(got) => (about.values.list(got) == held).then(|| held.to_vec()),
            action => {
                let (value, (before, after)) = (action.element()?, action.presence());
                let place = held.binary_search(&value);
                before.is_none_or(|before| before == place.is_ok()).then(|| match (place, after) {
                    (Err(at), Some(true)) => with(at, value),
                    (Ok(at), Some(false)) => [&held[..at], &held[at + 1..]].concat(),
                    _ => held.to_vec(),
                })
            }
        }
    }
}

impl Model for Collection<'_> {
    type Call = Entry;
    type State = Vec<Value>;
    type Class = Action;

    fn steps(&self, held: &Vec<Value>, call: &Entry) -> impl Iterator<Item = Step<Vec<Value>>> {
        self.next(held, call).map(Step::to).into_iter()
    }

    fn is_harmless(&self, _held: &Vec<Value>, call: &Entry) -> bool {
        call.only_reads()
    }

    fn class(&self, call: &Entry) -> Option<Action> {
        Some(call.action)
    }

    fn may_reach(&self, held: &Vec<Value>, reader: &Entry) -> bool {
        let Action::Members(got) = reader.action else { return true };
        let mut members = self.0.values.list(got).iter();
        held.iter().all(|value| members.any(|member| member == value))
    }

    fn supplies(&self, writer: &Entry, _reader: &Entry) -> bool {
        matches!(writer.action, Action::Remove(..))
    }
}
