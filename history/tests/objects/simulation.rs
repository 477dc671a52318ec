//! Histories of correct objects, in which each call starts, takes effect and returns in three steps
//! that are interleaved at random.

use std::collections::BTreeMap;
use std::task::Poll;

use fastrand::Rng;
use history::object::{Action, Object, ObjectHistory};
use history::spec::{Operation, Specification};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ask {
    Push(u64),
    Pop,
    Peek,
    Insert(u64),
    Remove(u64),
    /// An insert that does not say whether the value was new.
    Add(u64),
    Contains(u64),
    Read,
    Write(u64),
    Cas(u64, u64),
    Append(u64),
}

/// A key and a request. Every result is a list: of the values seen, or `[1]` for "true".
pub(crate) type Call = Operation<(u64, Ask), Vec<u64>>;

/// An object for each key, whose calls come one at a time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Plain {
    object: &'static str,
    keys: BTreeMap<u64, Vec<u64>>,
}

impl Plain {
    pub(crate) fn new(object: Object) -> Self {
        Self { object: object.name(), keys: BTreeMap::new() }
    }

    pub(crate) fn call(&mut self, (key, ask): (u64, Ask)) -> Vec<u64> {
        let held = self.keys.entry(key).or_default();
        let result = match ask {
            Ask::Push(value) => {
                let at = match self.object {
                    "queue" => 0,
                    "stack" => held.len(),
                    _ => held.partition_point(|&other| other < value),
                };
                held.insert(at, value);
                None
            }
            Ask::Pop => held.pop(),
            Ask::Peek => held.last().copied(),
            Ask::Insert(value) | Ask::Add(value) => {
                let gap = held.binary_search(&value).err().inspect(|&at| held.insert(at, value));
                gap.filter(|_| ask != Ask::Add(value)).map(|_| 1)
            }
            Ask::Remove(value) => {
                held.binary_search(&value).ok().map(|at| held.remove(at)).map(|_| 1)
            }
            Ask::Contains(value) => held.binary_search(&value).ok().map(|_| 1),
            Ask::Read => return held.clone(),
            Ask::Write(value) => {
                *held = vec![value];
                None
            }
            Ask::Cas(expected, new) => (*held == [expected]).then(|| *held = vec![new]).map(|()| 1),
            Ask::Append(value) => {
                held.push(value);
                None
            }
        };
        result.into_iter().collect()
    }
}

impl Specification for Plain {
    type Call = (u64, Ask);
    type Return = Vec<u64>;

    fn apply(&mut self, call: &(u64, Ask)) -> Poll<Vec<u64>> {
        Poll::Ready(self.call(*call))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Simulation {
    pub(crate) object: Object,
    pub(crate) calls: usize,
    pub(crate) threads: usize,
    pub(crate) keys: u64,
    /// Values are drawn from so many. With none they are distinct.
    pub(crate) values: Option<u64>,
    /// The share of calls that are peeks, or the set's calls that only Jepsen has.
    pub(crate) extras: f64,
    /// The chance, at each step of a call, that its thread dies and another takes over.
    pub(crate) crashes: f64,
    /// Steps in one unit of time. Above 1, calls tie and touch.
    pub(crate) clock: u64,
}

impl Simulation {
    pub(crate) fn new(object: Object, calls: usize, threads: usize) -> Self {
        Self { object, calls, threads, keys: 1, values: None, extras: 0.0, crashes: 0.0, clock: 1 }
    }

    pub(crate) fn run(&self, rng: &mut Rng) -> Vec<Call> {
        let mut object = Plain::new(self.object);
        let mut calls: Vec<Call> = Vec::new();
        // For each thread, its call and then that call's result.
        let mut phases: Vec<Option<(usize, Option<Vec<u64>>)>> = vec![None; self.threads];
        let mut names: Vec<u64> = (0..self.threads as u64).collect();
        for step in 0.. {
            if calls.len() == self.calls && phases.iter().all(Option::is_none) {
                break;
            }
            let (thread, time) = (rng.usize(..self.threads), step / self.clock);
            phases[thread] = match phases[thread].take() {
                None if calls.len() == self.calls => None,
                None => {
                    let call = (rng.u64(..self.keys), self.ask(rng, calls.len() as u64));
                    calls.push(Call { thread: names[thread], call, start: time, returned: None });
                    Some((calls.len() - 1, None))
                }
                Some(_) if rng.f64() < self.crashes => {
                    names[thread] += self.threads as u64;
                    None
                }
                Some((at, None)) => Some((at, Some(object.call(calls[at].call)))),
                Some((at, Some(result))) => {
                    calls[at].returned = Some((result, time));
                    None
                }
            };
        }
        calls
    }

    fn ask(&self, rng: &mut Rng, number: u64) -> Ask {
        let draw =
            |rng: &mut Rng, distinct| self.values.map_or(distinct, |values| rng.u64(..values));
        let (back, is_extra) = (rng.u64(..8), rng.f64() < self.extras);
        let recent = draw(rng, number.saturating_sub(back));
        // Distinct, and in no order.
        let scattered = draw(rng, number.wrapping_mul(0x9e37_79b1) % (1 << 32));
        let new = draw(rng, number);
        match (self.object, rng.u8(..6)) {
            (Object::Set, 0..2) if is_extra => Ask::Read,
            (Object::Set, _) if is_extra => Ask::Add(recent),
            (Object::Set, 0..2) => Ask::Insert(new),
            (Object::Set, 2..4) => Ask::Remove(recent),
            (Object::Set, _) => Ask::Contains(recent),
            (Object::Register | Object::KeyValue, 0..2) => Ask::Read,
            (Object::Register, 2..4) | (Object::KeyValue, 2) => Ask::Write(new),
            (Object::Register, _) => Ask::Cas(recent, new),
            (Object::KeyValue, _) => Ask::Append(new),
            _ if is_extra => Ask::Peek,
            (_, choice) if choice < 3 => Ask::Push(scattered),
            _ => Ask::Pop,
        }
    }

    pub(crate) fn history(&self, calls: &[Call]) -> ObjectHistory {
        let mut history = ObjectHistory::new(self.object);
        for Call { thread, call: (key, ask), start, returned } in calls {
            let result = returned.as_ref().map_or(&[][..], |(result, _)| result);
            let action = self.action(&mut history, *ask, result);
            let key = (self.keys > 1).then(|| history.number(*key));
            history.record_for_key(
                key,
                *thread,
                action,
                *start,
                returned.as_ref().map(|&(_, end)| end),
            );
        }
        history
    }

    fn action(&self, history: &mut ObjectHistory, ask: Ask, result: &[u64]) -> Action {
        let text =
            |values: &[u64]| values.iter().map(|value| format!("{value};")).collect::<String>();
        let (seen, is_true) =
            (result.first().map(|&value| history.number(value)), !result.is_empty());
        match (ask, self.object) {
            (Ask::Push(value), _) => Action::Push(history.number(value)),
            (Ask::Pop, _) => Action::Pop(seen),
            (Ask::Peek, _) => Action::Peek(seen),
            (Ask::Insert(value), _) => Action::Insert(history.number(value), Some(is_true)),
            (Ask::Add(value), _) => Action::Insert(history.number(value), None),
            (Ask::Remove(value), _) => Action::Remove(history.number(value), Some(is_true)),
            (Ask::Contains(value), _) => Action::Contains(history.number(value), is_true),
            (Ask::Read, Object::Set) => {
                let members = result.iter().map(|&value| history.number(value)).collect();
                Action::Members(history.members(members))
            }
            (Ask::Read, Object::KeyValue) => Action::Read(history.text(&text(result))),
            (Ask::Write(value), Object::KeyValue) => Action::Write(history.text(&text(&[value]))),
            (Ask::Append(value), _) => Action::Append(history.text(&text(&[value]))),
            (Ask::Read, _) => Action::Read(seen.unwrap_or(history::object::Value::NIL)),
            (Ask::Write(value), _) => Action::Write(history.number(value)),
            (Ask::Cas(expected, new), _) => {
                let (expected, new) = (history.number(expected), history.number(new));
                Action::Cas(history.pair(expected, new), is_true)
            }
        }
    }
}
