//! Models of the standard library's own counters and locks, in which the order of steps that no
//! program can see does not multiply executions.

use explorer::{EventId, EventKind, Operation, ThreadId, Wait};

use super::{atomics, futex};
use crate::abi::{Atomic, Rmw, Role};
use crate::execution::Ending;
use crate::machine::memory::shadow::kind;
use crate::machine::memory::{peek, poke};
use crate::machine::{Machine, attempt, schedule, with};

/// The states of std's thread parker.
const EMPTY: u64 = 0;
const NOTIFIED: u64 = 1;

/// A count that tells its reader that it is not the last.
const SHARED: u64 = 2;

/// One call of `thread::scope`.
#[derive(Clone, Default)]
pub(in crate::machine) struct Scope {
    running: usize,
    left: Vec<(ThreadId, EventId)>,
    waiter: Option<ThreadId>,
}

/// The value that the operation reads and whether it writes, unless it is to be an ordinary one.
pub(super) fn model(
    address: usize,
    how: Atomic,
    operation: Operation,
    operand: u64,
) -> Option<(u64, bool)> {
    let found = match (how.role, operation) {
        (Role::Lock, Operation::Exchange { expected, new, .. }) => {
            take(address, how, expected, new)
        }
        (Role::BarrierLock, Operation::Exchange { expected, new, .. }) => {
            let found = take(address, how, expected, new);
            with(|machine| {
                machine.thread().life.barrier = machine.last_event().and_then(|it| it.location)
            });
            found
        }
        (Role::LockSpin | Role::OnceRecheck, Operation::Load) => {
            load_unless_just_loaded(address, how)
        }
        (Role::OnceCheck, Operation::Load) => {
            with(|machine| machine.thread().life.just_loaded = None);
            load_unless_just_loaded(address, how)
        }
        (Role::OnceQueue, Operation::Exchange { expected, .. }) => attempt(|machine| {
            let location = machine.locate(address, how.size.into())?;
            let life = &mut machine.thread().life;
            (life.just_loaded, life.awaited_once, life.skips_futex) = (None, Some(location), true);
            Ok(expected)
        }),
        (Role::Park, _)
            if with(|machine| machine.setup.parks_end_spuriously) && futex::wakes_spuriously() =>
        {
            NOTIFIED
        }
        (Role::Park, _) => take(address, how, NOTIFIED, EMPTY),
        (Role::CondvarWait, _) => futex::join_queue(address),
        (Role::FutexCheck, _) => with(|machine| {
            let life = &mut machine.thread().life;
            life.waits_for_std = !std::mem::take(&mut life.skips_futex);
            if life.waits_for_std { operand } else { operand ^ 1 }
        }),
        (Role::ScopeEnter, _) => with(|machine| {
            machine.scopes.entry(address).or_default().running += 1;
            SHARED
        }),
        (Role::ScopeLeave, _) => leave_scope(address),
        (Role::ScopeWait, _) => wait_for_scope(address),
        (Role::ThreadNumber, _) => with(|machine| {
            let first = u64::from(machine.running.0) << 20;
            let life = &mut machine.thread().life;
            let last = first + life.numbered;
            life.numbered += u64::from(operation != Operation::Load);
            last
        }),
        (Role::IdleCount, Operation::Update) => with(|machine| {
            if let Some(block) = machine.heap.find(address) {
                block.is_kept = true;
            }
            SHARED
        }),
        // Two instances of a function may have been merged, so the role alone could miss one.
        (Role::Count, Operation::Update)
            if with(|machine| machine.heap.find(address).is_some_and(|block| block.is_kept)) =>
        {
            SHARED
        }
        (Role::Count | Role::ResultCount, _) => {
            return attempt(|machine| machine.count_quietly(address, how, operation, operand));
        }
        _ => return None,
    };
    Some((found, true))
}

fn take(address: usize, how: Atomic, free: u64, taken: u64) -> u64 {
    let operation = Operation::Take { free, taken };
    loop {
        let location = attempt(|machine| {
            machine.thread().life.repeat = None;
            machine.locate(address, how.size.into())
        });
        schedule(Wait::Value(location, free));
        if attempt(|machine| machine.access(address, how, operation, |old| old)).wrote {
            return free;
        }
    }
}

fn load_unless_just_loaded(address: usize, how: Atomic) -> u64 {
    let now =
        |machine: &Machine| (machine.explorer().graph().event_count(machine.running), address);
    let last =
        with(|machine| machine.thread().life.just_loaded.filter(|&(then, _)| then == now(machine)));
    last.map(|(_, value)| value).unwrap_or_else(|| {
        let (value, _) = atomics::step(address, how, Operation::Load, |old| old);
        with(|machine| machine.thread().life.just_loaded = Some((now(machine), value)));
        value
    })
}

fn leave_scope(address: usize) -> u64 {
    schedule(Wait::Nothing);
    with(|machine| {
        machine.explorer().signal();
        let left = (machine.running, machine.noted(0));
        let scope = machine.scopes.entry(address).or_default();
        scope.left.push(left);
        scope.running -= 1;
        if let Some(waiter) = scope.waiter.filter(|_| scope.running == 0) {
            machine.explorer().unblock(waiter);
        }
    });
    SHARED
}

fn wait_for_scope(address: usize) -> u64 {
    let mut wait = with(|machine| {
        let scope = machine.scopes.entry(address).or_default();
        scope.waiter = Some(machine.running);
        if scope.running == 0 { Wait::Nothing } else { Wait::Unblock }
    });
    // The threads are joined in the order of their numbers, not that in which they happened to end.
    while wait == Wait::Unblock || with(|machine| !machine.scopes[&address].left.is_empty()) {
        schedule(std::mem::replace(&mut wait, Wait::Nothing));
        with(|machine| {
            let left = &mut machine.scopes.entry(address).or_default().left;
            left.sort_unstable();
            let (_, leave) = left.pop().expect("a thread has left");
            machine.explorer().join(leave);
            machine.noted(0);
        });
    }
    0
}

impl Machine {
    /// An operation on a reference count that makes no event.
    ///
    /// Changes of a count commute, except the last and any that look at its value. While happens-before
    /// orders those with all the others, the result is the same in every schedule. The shadow checks
    /// that as it would a race, and if it fails the search starts again with events for this count.
    fn count_quietly(
        &mut self,
        address: usize,
        how: Atomic,
        operation: Operation,
        operand: u64,
    ) -> Result<Option<(u64, bool)>, Box<Ending>> {
        if !self.is_exhaustive || self.exact.contains(&(address as u64)) {
            return Ok(None);
        }
        let size = usize::from(how.size);
        let old = peek(address, size);
        let new = match operation {
            Operation::Update => Some(atomics::apply(how, old, operand)),
            Operation::Store(new) => Some(new),
            Operation::Exchange { expected, new, .. } => Some(new).filter(|_| old == expected),
            Operation::Load | Operation::Take { .. } => None,
        };
        let commutes = operation == Operation::Update && (how.rmw == Rmw::Add || old > 1);
        let caller = self.thread().caller;
        let mut access = self.record(caller, kind::ATOMIC | kind::COUNT | u8::from(!commutes));
        let last = self.last_event().map(|event| event.kind);
        // A handle that is dropped as soon as its thread is spawned goes before the thread starts.
        if how.role == Role::ResultCount && commutes && last == Some(EventKind::Spawn) {
            access.time -= 1;
        }
        self.check(address, size, access)?;
        if let Some(new) = new {
            // Other threads change it too, so only this one's own changes tell whether a turn is idle.
            let life = &mut self.thread().life;
            life.effects = life
                .effects
                .wrapping_add((new.wrapping_sub(old) as u32).wrapping_mul(address as u32 | 1));
            poke(address, size, new);
        }
        Ok(Some((old, new.is_some())))
    }
}
