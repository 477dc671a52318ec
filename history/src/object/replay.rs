//! Checks an order on a plain object. It shares nothing with the methods whose answers it checks.

use std::collections::{BinaryHeap, VecDeque};

use super::recorded::{About, Entry};
use super::{Action, Object, Value};
use crate::search::{ThreadOrder, Timed};

/// Whether the calls at `order` are a linearization: each that returned is there once, none is
/// ahead of one that precedes it, and a plain object gives their results.
pub(super) fn replays(
    about: &About,
    entries: &[Entry],
    threads: &ThreadOrder,
    order: &[u32],
) -> bool {
    let mut object = Plain::default();
    let mut placed = vec![false; entries.len()];
    let mut latest_start = 0;
    for &index in order {
        let entry = &entries[index as usize];
        latest_start = entry.start.max(latest_start);
        let in_turn = threads.previous(index).is_none_or(|before| placed[before as usize]);
        let is_new = !std::mem::replace(&mut placed[index as usize], true);
        let agrees = object.call(about, entry.action) || entry.is_pending();
        if !(entry.end >= latest_start && in_turn && is_new && agrees) {
            return false;
        }
    }
    entries.iter().zip(placed).all(|(entry, placed)| placed || entry.is_pending())
}

/// Each kind of object uses one of the fields.
#[derive(Default)]
struct Plain {
    sequence: VecDeque<Value>,
    heap: BinaryHeap<(i128, Value)>,
    /// Sorted.
    members: Vec<Value>,
    register: Option<Value>,
    text: String,
}

impl Plain {
    /// Makes the call, and says whether it gave the recorded result.
    fn call(&mut self, about: &About, action: Action) -> bool {
        let text = |value| about.values.text(value).expect("a key-value store holds strings");
        let held = self.register.unwrap_or(Value::NIL);
        match (action, about.object) {
            (Action::Push(value), Object::Queue) => self.sequence.push_back(value),
            (Action::Push(value), Object::Stack) => self.sequence.push_front(value),
            (Action::Push(value), _) => self.heap.push((about.priority(value), value)),
            (Action::Pop(got), Object::PriorityQueue) => {
                return self.heap.pop().map(|(_, value)| value) == got;
            }
            (Action::Peek(got), Object::PriorityQueue) => {
                return self.heap.peek().map(|&(_, value)| value) == got;
            }
            (Action::Pop(got), _) => return self.sequence.pop_front() == got,
            (Action::Peek(got), _) => return self.sequence.front().copied() == got,
            (Action::Insert(value, said), _) => {
                let gap = self.members.binary_search(&value).err();
                gap.inspect(|&at| self.members.insert(at, value));
                return said.is_none_or(|was_new| was_new == gap.is_some());
            }
            (Action::Remove(value, said), _) => {
                let at = self.members.binary_search(&value).ok();
                let removed = at.map(|at| self.members.remove(at));
                return said.is_none_or(|was_there| was_there == removed.is_some());
            }
            (Action::Contains(value, said), _) => {
                return self.members.binary_search(&value).is_ok() == said;
            }
            (Action::Members(got), _) => return self.members == about.values.list(got),
            (Action::Read(got), Object::KeyValue) => return self.text == text(got),
            (Action::Write(value), Object::KeyValue) => text(value).clone_into(&mut self.text),
            (Action::Append(value), _) => self.text += text(value),
            (Action::Read(got), _) => return held == got,
            (Action::Write(value), _) => self.register = Some(value),
            (Action::Cas(pair, said), _) => {
                let (expected, new) = about.values.pair(pair);
                self.register = Some(if held == expected { new } else { held });
                return said == (held == expected);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::ObjectHistory;

    #[test]
    fn a_replay_of_a_stack_refuses_every_wrong_order() {
        let mut history = ObjectHistory::new(Object::Stack);
        let seven = history.number(7);
        history.record(0, Action::Pop(None), 0, Some(1));
        history.record(0, Action::Peek(None), 1, Some(2));
        history.record(1, Action::Push(seven), 1, Some(5));
        history.record(2, Action::Pop(Some(seven)), 3, Some(5));
        let threads = history.about.thread_order(&history.entries);
        let replays = |order| replays(&history.about, &history.entries, &threads, order);
        assert!(replays(&[0, 1, 2, 3]));
        // Against a thread's order, against time, a wrong result, a call left out, one made twice.
        for order in [&[1, 0, 2, 3][..], &[0, 2, 3, 1], &[0, 2, 1, 3], &[0, 2, 3], &[0, 0, 1, 2, 3]]
        {
            assert!(!replays(order), "{order:?}");
        }
    }
}
