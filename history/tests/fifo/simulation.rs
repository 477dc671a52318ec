//! Histories of a correct queue, in which each call starts, takes effect and returns in three steps
//! that are interleaved at random.

use std::collections::VecDeque;

use fastrand::Rng;
use queue::Overflow;

// Through the parent, as the benchmarks and the crate's own tests include this file too.
use history::{Call, History, Op, Request};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Simulation {
    pub(crate) calls: usize,
    pub(crate) threads: usize,
    pub(crate) capacity: Option<usize>,
    pub(crate) overflow: Overflow,
    /// The share of calls that are pushes.
    pub(crate) pushes: f64,
    /// The chance that a call is a close.
    pub(crate) closes: f64,
    /// The chance, at each step of a call, that its thread dies and another takes over.
    pub(crate) crashes: f64,
    /// The chance that a thread is descheduled at a step, and for up to how many steps.
    pub(crate) naps: (f64, u64),
    /// Steps in one unit of time. Above 1, calls tie and touch.
    pub(crate) clock: u64,
    /// Values count up to this and start again.
    pub(crate) values: u64,
}

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    Started(usize),
    Done(usize, Op),
}

impl Simulation {
    pub(crate) fn new(calls: usize, threads: usize, capacity: Option<usize>) -> Self {
        Self {
            calls,
            threads,
            capacity,
            overflow: Overflow::Wait,
            pushes: 0.5,
            closes: 0.0,
            crashes: 0.0,
            naps: (0.0, 0),
            clock: 1,
            values: u64::MAX,
        }
    }

    pub(crate) fn history(&self, calls: Vec<Call>) -> History {
        History::new(self.capacity, self.overflow, calls).unwrap()
    }

    pub(crate) fn run(&self, rng: &mut Rng) -> Vec<Call> {
        let mut queue = Model::default();
        let mut calls: Vec<Call> = Vec::new();
        let mut phases = vec![Phase::Idle; self.threads];
        let mut names: Vec<u64> = (0..self.threads as u64).collect();
        let mut asleep_until = vec![0; self.threads];
        let mut under_way = 0;
        for step in 0.. {
            if calls.len() == self.calls && under_way == 0 {
                break;
            }
            let thread = rng.usize(..self.threads);
            if rng.f64() < self.naps.0 && step >= asleep_until[thread] {
                asleep_until[thread] = step + rng.u64(..=self.naps.1);
            }
            phases[thread] = match phases[thread] {
                phase if step < asleep_until[thread] => phase,
                Phase::Idle if calls.len() == self.calls => Phase::Idle,
                Phase::Idle => {
                    let request = self.request(rng, calls.len());
                    calls.push(Call::pending(names[thread], request, step / self.clock));
                    under_way += 1;
                    Phase::Started(calls.len() - 1)
                }
                _ if rng.f64() < self.crashes => {
                    names[thread] += self.threads as u64;
                    under_way -= 1;
                    Phase::Idle
                }
                Phase::Started(at) => Phase::Done(
                    at,
                    queue.call(calls[at].op.request(), self.capacity, self.overflow),
                ),
                Phase::Done(at, op) => {
                    (calls[at].op, calls[at].end) = (op, step / self.clock);
                    under_way -= 1;
                    Phase::Idle
                }
            };
        }
        calls
    }

    fn request(&self, rng: &mut Rng, number: usize) -> Request {
        if rng.f64() < self.closes {
            Request::Close
        } else if rng.f64() < self.pushes {
            Request::Push(number as u64 % self.values)
        } else {
            Request::Pop
        }
    }
}

/// A queue whose calls come one at a time.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Model {
    values: VecDeque<u64>,
    closed: bool,
}

impl Model {
    pub(crate) fn call(
        &mut self,
        request: Request,
        capacity: Option<usize>,
        overflow: Overflow,
    ) -> Op {
        let full = Some(self.values.len()) == capacity;
        match request {
            Request::Close => {
                self.closed = true;
                Op::Close
            }
            Request::Pop => {
                let nothing = if self.closed { Op::PopClosed } else { Op::Empty };
                self.values.pop_front().map_or(nothing, Op::Popped)
            }
            Request::Push(value) if self.closed => Op::PushClosed(value),
            Request::Push(value) if full && overflow != Overflow::Latest => Op::Full(value),
            Request::Push(pushed) => {
                self.values.push_back(pushed);
                let evicted = if full { self.values.pop_front() } else { None };
                evicted.map_or(Op::Pushed(pushed), |evicted| Op::Evicted { pushed, evicted })
            }
        }
    }
}
