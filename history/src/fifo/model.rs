//! What a correct queue does when its calls come one at a time.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{History, Op, Request};

/// Whether the history's calls at `order` are a linearization of the calls that `counts`: each of
/// those that returned is there once, none is ahead of one that precedes it, and a plain queue
/// gives their results. It shares nothing with the searches whose answers it checks.
pub(super) fn replays(history: &History, counts: impl Fn(Op) -> bool, order: &[u32]) -> bool {
    let calls = history.calls();
    let mut queue = PlainQueue {
        values: VecDeque::new(),
        capacity: history.capacity().unwrap_or(usize::MAX),
        evicts: history.evicts(),
        closed: false,
    };
    let mut latest_of_thread = FxHashMap::default();
    let mut latest_start = 0;
    let mut returned = 0;
    for &index in order {
        let call = &calls[index as usize];
        latest_start = call.start.max(latest_start);
        let in_time = call.end >= latest_start;
        let in_turn = latest_of_thread.insert(call.thread, index).is_none_or(|last| last < index);
        let result = queue.call(call.op.request());
        if !(in_time && in_turn && counts(call.op) && (call.op.is_pending() || call.op == result)) {
            return false;
        }
        returned += usize::from(!call.op.is_pending());
    }
    returned == calls.iter().filter(|call| counts(call.op) && !call.op.is_pending()).count()
}

struct PlainQueue {
    values: VecDeque<u64>,
    capacity: usize,
    evicts: bool,
    closed: bool,
}

impl PlainQueue {
    fn call(&mut self, request: Request) -> Op {
        match request {
            Request::Push(value) if self.closed => Op::PushClosed(value),
            Request::Push(value) if self.values.len() < self.capacity => {
                self.values.push_back(value);
                Op::Pushed(value)
            }
            Request::Push(pushed) if self.evicts => {
                let evicted = self.values.pop_front().expect("the capacity is at least 1");
                self.values.push_back(pushed);
                Op::Evicted { pushed, evicted }
            }
            Request::Push(value) => Op::Full(value),
            Request::Pop => match self.values.pop_front() {
                Some(value) => Op::Popped(value),
                None if self.closed => Op::PopClosed,
                None => Op::Empty,
            },
            Request::Close => {
                self.closed = true;
                Op::Close
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use queue::Overflow;

    use super::*;
    use crate::fifo::Call;

    #[test]
    fn a_replay_refuses_every_wrong_order() {
        let call = |thread, op, start, end| Call { thread, op, start, end };
        let calls = vec![
            call(0, Op::Empty, 0, 1),
            call(0, Op::Empty, 1, 2),
            call(1, Op::Pushed(7), 1, 5),
            call(2, Op::Popped(7), 3, 5),
        ];
        let history = History::new(Some(1), Overflow::Wait, calls).unwrap();
        assert!(replays(&history, |_| true, &[0, 1, 2, 3]));
        for (order, fault) in [
            (&[1, 0, 2, 3][..], "against a thread's order"),
            (&[0, 2, 3, 1], "against time"),
            (&[0, 2, 1, 3], "a wrong result"),
            (&[0, 2, 3], "a call left out"),
            (&[0, 0, 2, 3], "a call made twice"),
        ] {
            assert!(!replays(&history, |_| true, order), "{fault}");
        }
    }
}
