//! Small random programs, with branches, locks, loops that wait and plain memory.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::{Operation, Order};

/// Locations 0 and 1 hold data, and these two are locks.
pub(super) const MUTEX: usize = 2;
pub(super) const SPIN_LOCK: usize = 3;
pub(super) const LOCATIONS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    /// An access. An update adds 1, or writes 0 to the mutex.
    Access(usize, Order, Operation),
    /// Loads until it reads the value.
    Await(usize, Order, u64),
    /// Swaps 1 into the spin lock until it reads 0.
    SpinLock,
    Fence(Order),
    /// Skips so many instructions unless the last value read is this one.
    SkipUnless(u64, usize),
    Plain {
        writes: bool,
    },
}

pub(super) type Program = Vec<Vec<Instruction>>;

/// An access, as its thread and its number among that thread's instructions.
pub(super) type Name = (usize, usize);

/// A whole execution: whom each access read from and whether it wrote, and each location's writers.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Execution {
    pub(super) reads: BTreeSet<(Name, Option<Name>)>,
    pub(super) writers: [Vec<Name>; LOCATIONS],
}

/// All that can be seen of a program.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Behaviour {
    pub(super) executions: BTreeSet<Execution>,
    pub(super) can_race: bool,
    pub(super) can_hang: bool,
}

pub(super) fn updated(location: usize, found: u64) -> u64 {
    match location {
        MUTEX => 0,
        SPIN_LOCK => 1,
        _ => found + 1,
    }
}

pub(super) fn random(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let threads = rng.usize(2..=3);
    let strong = rng.u32(..4);
    let mut weak_exchanges = 0;
    let mut thread = |rng: &mut Rng| {
        weak_exchanges = 1;
        let count = if threads == 2 { rng.usize(2..=4) } else { rng.usize(1..=2) };
        let mut body = Vec::new();
        for _ in 0..count {
            body.extend(instructions(rng, strong, &mut weak_exchanges));
        }
        let (from, to) = (rng.usize(..body.len()), body.len());
        let is_simple = body.iter().all(|step| !matches!(step, Instruction::SkipUnless(..)));
        let unlock = Instruction::Access(MUTEX, Order::Release, Operation::Update);
        let around = match rng.u32(..12) {
            0..=2 => vec![take(Operation::Take { free: 0, taken: 1 }), unlock],
            3 => {
                let attempt = exchange(0, 1, Order::Relaxed, false);
                vec![take(attempt), Instruction::SkipUnless(0, to - from + 1), unlock]
            }
            4 | 5 => {
                let unlock = Instruction::Access(SPIN_LOCK, Order::Release, Operation::Store(0));
                vec![Instruction::SpinLock, unlock]
            }
            _ => Vec::new(),
        };
        if let Some((last, first)) = around.split_last().filter(|_| is_simple) {
            body.splice(from..from, first.iter().copied());
            body.push(*last);
        }
        body
    };
    (0..threads).map(|_| thread(&mut rng)).collect()
}

fn take(operation: Operation) -> Instruction {
    Instruction::Access(MUTEX, Order::Acquire, operation)
}

fn exchange(expected: u64, new: u64, failure: Order, weak: bool) -> Operation {
    Operation::Exchange { expected, new, failure, weak }
}

/// `strong` is the chance, in thirds, that an ordering is SeqCst.
fn instructions(rng: &mut Rng, strong: u32, weak_exchanges: &mut u32) -> Vec<Instruction> {
    use Order::{AcqRel, Acquire, Relaxed, Release, SeqCst};
    let mut order = |weaker: &[Order]| {
        if rng.u32(..3) < strong { SeqCst } else { weaker[rng.usize(..weaker.len())] }
    };
    let (load, store) = (order(&[Relaxed, Acquire]), order(&[Relaxed, Release]));
    let (update, fence) = (order(&[Relaxed, Acquire, Release, AcqRel]), order(&[AcqRel, SeqCst]));
    let (location, value) = (rng.usize(..2), rng.u64(1..3));
    let access = |order, operation| Instruction::Access(location, order, operation);
    let (weak_load, weak_store) = (access(Relaxed, Operation::Load), Operation::Store(value));
    match rng.u32(..18) {
        0..=3 => vec![access(load, Operation::Load)],
        4..=7 => vec![access(store, Operation::Store(value))],
        8 | 9 => vec![access(update, Operation::Update)],
        10 => {
            let weak = rng.bool() && std::mem::take(weak_exchanges) > 0;
            vec![access(update, exchange(value - 1, value, load, weak))]
        }
        11 => vec![Instruction::Fence(fence), weak_load],
        12 => vec![access(Relaxed, weak_store), Instruction::Fence(fence)],
        13 => vec![access(load, Operation::Load), Instruction::SkipUnless(value - 1, 1)],
        14 => vec![Instruction::Await(location, load, rng.u64(..2))],
        15 => vec![Instruction::Plain { writes: true }, access(store, weak_store)],
        16 => vec![
            access(load, Operation::Load),
            Instruction::SkipUnless(value, 1),
            Instruction::Plain { writes: false },
        ],
        _ => vec![Instruction::Fence(fence)],
    }
}
