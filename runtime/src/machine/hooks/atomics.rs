//! Atomic operations and fences. The guest's own memory always holds a location's latest value.

use explorer::{Access, Accessed, EventKind, LocationId, Operation, Order, Wait};

use super::bookkeeping;
use crate::abi::{Atomic, Rmw, Role};
use crate::execution::Ending;
use crate::machine::memory::shadow::{Record, kind};
use crate::machine::memory::{peek, poke, stack_owner};
use crate::machine::{Machine, attempt, schedule, with};

impl Machine {
    /// The location of an atomic. It starts afresh after a plain write.
    #[inline]
    pub(super) fn locate(
        &mut self,
        address: usize,
        size: usize,
    ) -> Result<LocationId, Box<Ending>> {
        match self.known_location(address, size) {
            Some(location) => Ok(location),
            None => self.add_location(address, size),
        }
    }

    #[inline]
    pub(super) fn known_location(&self, address: usize, size: usize) -> Option<LocationId> {
        let value = peek(address, size);
        let location = self.slots.hold(address, size).then(|| self.shadow.location(address, size));
        location?.ok().filter(|&location| self.explorer().graph().latest(location) == value)
    }

    /// It replaces any other on these bytes, such as one that std has moved a value over unseen.
    fn add_location(&mut self, address: usize, size: usize) -> Result<LocationId, Box<Ending>> {
        if !self.slots.hold(address, size) || !address.is_multiple_of(size) {
            return Err(self.foreign("an atomic that is misaligned, or in memory of another's"));
        }
        // The shadow must see the plain write that ends it.
        if let Some(owner) = stack_owner(address) {
            self.share_stack(owner, address)?;
        }
        if self.shadow.location(address, size) != Err(false) {
            let caller = self.thread().caller;
            let overwrite = self.record(caller, kind::WRITE);
            if self.check(address, size, overwrite).is_err() {
                return Err(self.foreign("racing atomics of different sizes on the same bytes"));
            }
        }
        let location = self.explorer().location(peek(address, size));
        self.shadow.add_location(address, size, location);
        Ok(location)
    }

    /// Makes the event of an access. An update writes what `modify` makes of the value that it read.
    #[inline]
    pub(super) fn access(
        &mut self,
        address: usize,
        how: Atomic,
        operation: Operation,
        modify: impl FnOnce(u64) -> u64,
    ) -> Result<Accessed, Box<Ending>> {
        let size = usize::from(how.size);
        let mut kind_of_use = match operation {
            Operation::Load => crate::Operation::Load,
            Operation::Store(_) => crate::Operation::Store,
            _ => crate::Operation::Update,
        };
        let (location, order) =
            (self.locate(address, size)?, self.ordering(kind_of_use, how.order));
        let explorer = self.explorer();
        let done = explorer.access(&Access { location, order, operation });
        let done = done.map_err(|end| self.ending_for(end))?;
        if operation == Operation::Update {
            explorer.set_value(done.event, modify(done.found));
        }
        let (latest, time) =
            (explorer.graph().latest(location), explorer.graph().next_time(self.running));
        self.noted(how.size);
        let mut written_order = how.order;
        if matches!(operation, Operation::Exchange { .. }) && !done.wrote {
            (kind_of_use, written_order) = (crate::Operation::FailedExchange, how.failure);
        }
        self.note_site(kind_of_use, written_order);
        let volatile = if how.role == Role::Volatile { kind::VOLATILE } else { 0 };
        let (caller, kind) = (self.thread().caller, kind::ATOMIC | volatile | u8::from(done.wrote));
        let access = Record::new(self.running, time - 1, self.site(caller), kind);
        self.check(address, size, access)?;
        if done.wrote {
            poke(address, size, latest);
        }
        Ok(done)
    }
}

/// One access as one step. Gives the value that it read, and whether it wrote.
#[inline]
pub(super) fn step(
    address: usize,
    how: Atomic,
    operation: Operation,
    modify: impl FnOnce(u64) -> u64,
) -> (u64, bool) {
    if let Some(value) = with(|machine| machine.repeated_read(address, how, operation)) {
        return (value, false);
    }
    schedule(Wait::Nothing);
    let done = attempt(|machine| machine.access(address, how, operation, modify));
    (done.found, done.wrote)
}

pub(super) extern "C" fn load(address: usize, how: Atomic) -> u64 {
    with(Machine::enter);
    perform(address, how, Operation::Load, 0).0
}

pub(super) extern "C" fn store(address: usize, how: Atomic, value: u64) {
    with(Machine::enter);
    perform(address, how, Operation::Store(value), 0);
}

pub(super) extern "C" fn update(address: usize, how: Atomic, operand: u64) -> u64 {
    with(Machine::enter);
    perform(address, how, Operation::Update, operand).0
}

#[repr(C)]
pub(super) struct Exchanged(pub(super) u64, pub(super) u64);

pub(super) extern "C" fn exchange(
    address: usize,
    how: Atomic,
    expected: u64,
    new: u64,
) -> Exchanged {
    let failure = with(|machine| {
        machine.enter();
        machine.ordering(crate::Operation::FailedExchange, how.failure)
    });
    let (found, wrote) =
        perform(address, how, Operation::Exchange { expected, new, failure, weak: how.is_weak }, 0);
    Exchanged(found, wrote.into())
}

#[inline(always)]
fn perform(address: usize, how: Atomic, operation: Operation, operand: u64) -> (u64, bool) {
    if how.role != Role::Ordinary
        && let Some(modelled) = bookkeeping::model(address, how, operation, operand)
    {
        return modelled;
    }
    step(address, how, operation, |old| apply(how, old, operand))
}

pub(super) extern "C" fn fence(how: Atomic) {
    let order = with(|machine| {
        machine.enter();
        let last = machine.last_event();
        // On x86 a SeqCst update is a full fence, which crossbeam-epoch keeps with a compiler fence.
        let keeps_update = how.order == Order::SeqCst
            && last
                .is_some_and(|last| last.kind == EventKind::Update && last.order == Order::SeqCst);
        let is_fence = (!how.is_weak || keeps_update) && !machine.repeats_fence();
        is_fence.then(|| {
            machine.note_site(crate::Operation::Fence, how.order);
            machine.ordering(crate::Operation::Fence, how.order)
        })
    });
    if let Some(order) = order {
        make_fence(order);
    }
}

pub(super) fn make_fence(order: Order) {
    schedule(Wait::Nothing);
    with(|machine| {
        machine.explorer().fence(order);
        machine.noted(0);
    });
}

#[inline]
pub(super) fn apply(how: Atomic, old: u64, operand: u64) -> u64 {
    let unused = 64 - 8 * u32::from(how.size);
    let signed = |value: &u64| (value << unused) as i64;
    let new = match how.rmw {
        Rmw::Swap => operand,
        Rmw::Add => old.wrapping_add(operand),
        Rmw::Sub => old.wrapping_sub(operand),
        Rmw::And => old & operand,
        Rmw::Nand => !(old & operand),
        Rmw::Or => old | operand,
        Rmw::Xor => old ^ operand,
        Rmw::Max => std::cmp::max_by_key(old, operand, signed),
        Rmw::Min => std::cmp::min_by_key(old, operand, signed),
        Rmw::UnsignedMax => old.max(operand),
        Rmw::UnsignedMin => old.min(operand),
    };
    new << unused >> unused
}
