//! Plain reads and writes.

use explorer::{ThreadId, Wait};

use crate::execution::{Action, Ending, Fault, Manner, Touch};
use crate::machine::image::Caller;
use crate::machine::memory::shadow::{Conflict, Record, kind};
use crate::machine::{Machine, attempt, memory, schedule, with};

/// Of a larger variable, only this much is checked when it ends.
const LARGEST_END_CHECKED: usize = 1024;

impl Machine {
    /// What the running thread does now, between two of its events.
    #[inline]
    pub(super) fn record(&mut self, caller: Caller, kind: u8) -> Record {
        let time = self.explorer().graph().next_time(self.running);
        Record::new(self.running, time, self.site(caller), kind)
    }

    /// Checks an access for races and for use after free.
    #[inline]
    pub(in crate::machine) fn check(
        &mut self,
        address: usize,
        size: usize,
        access: Record,
    ) -> Result<(), Box<Ending>> {
        if size == 0 || !self.slots.hold(address, size) {
            return Ok(());
        }
        if let Some(owner) = memory::stack_owner(address).filter(|&owner| owner != access.thread) {
            if !self.threads[owner.index()].has_frame_at(address) {
                return Err(Ending::Fault(Fault::DeadStack(self.touch_of(access), owner)).into());
            }
            self.share_stack(owner, address)?;
        }
        let checked = self.shadow.access(self.explorer().graph(), address, size, access);
        checked.map_err(|conflict| self.fault(address, conflict, access))
    }

    /// Ends the execution if the shadow has missed accesses to this part of a stack. It is run again.
    #[inline]
    pub(super) fn share_stack(
        &mut self,
        owner: ThreadId,
        address: usize,
    ) -> Result<(), Box<Ending>> {
        if self.stacks.share(owner, address) { Ok(()) } else { Err(Ending::SharedStack.into()) }
    }

    fn touch_of(&self, record: Record) -> Touch {
        Touch {
            thread: record.thread,
            time: record.time,
            manner: match record.kind {
                it if it & kind::VOLATILE != 0 => Manner::Volatile,
                it if it & kind::ATOMIC != 0 => Manner::Atomic,
                _ => Manner::Plain,
            },
            action: match record.kind {
                it if it & kind::FREE != 0 => Action::Free,
                it if it & kind::END != 0 => Action::EndOfVariable,
                it if it & (kind::WRITE | kind::COUNT) != 0 => Action::Write,
                _ => Action::Read,
            },
            backtrace: self.backtrace(record.site),
        }
    }

    #[cold]
    pub(super) fn fault(&self, address: usize, conflict: Conflict, access: Record) -> Box<Ending> {
        let (Conflict::Race(earlier) | Conflict::Freed(earlier)) = conflict;
        let both = [earlier, access].map(|record| self.touch_of(record));
        Box::new(match conflict {
            Conflict::Race(_) if earlier.kind & access.kind & kind::COUNT != 0 => {
                Ending::NeedsExact(address as u64)
            }
            Conflict::Race(_) => Ending::Fault(Fault::Race(both)),
            Conflict::Freed(_) if access.kind & kind::FREE != 0 => {
                Ending::Fault(Fault::DoubleFree(both))
            }
            Conflict::Freed(_) => Ending::Fault(Fault::UseAfterFree(both)),
        })
    }

    /// A plain access by the hook that is running.
    #[inline]
    pub(super) fn touch(
        &mut self,
        address: usize,
        size: usize,
        kind: u8,
    ) -> Result<(), Box<Ending>> {
        let access = self.record(self.image.caller(), kind);
        self.check(address, size, access)?;
        self.count_touch(address, size, kind);
        Ok(())
    }

    /// All that a plain access needs but its check.
    #[inline(always)]
    fn count_touch(&mut self, address: usize, size: usize, kind: u8) {
        if kind == kind::WRITE && size != 0 {
            self.thread().journal.before_write(address, size);
        }
        self.transcript.work += 1 + size as u64 / 16;
    }

    #[inline(always)]
    fn must_pause(&self, kind: u8) -> bool {
        kind == kind::READ && self.transcript.work >= self.pause_at_work
    }

    /// Records an access in the usual case, in which no other thread needs to be asked about. Says
    /// whether it is one.
    #[inline(always)]
    fn record_alone(&mut self, address: usize, size: usize, kind: u8) -> bool {
        let is_open = |owner: ThreadId| {
            owner == self.running
                || (self.stacks.is_shared(owner, address)
                    && self.threads[owner.index()].has_frame_at(address))
        };
        if self.notes.is_some()
            || !self.slots.hold(address, 8)
            || !memory::stack_owner(address).is_none_or(is_open)
        {
            return false;
        }
        let access = self.record(self.image.caller(), kind);
        self.shadow.access_alone(address, size, access)
    }
}

pub(super) extern "C" fn read(address: usize, size: usize) {
    access::<{ kind::READ }>(address, size);
}

pub(super) extern "C" fn write(address: usize, size: usize) {
    access::<{ kind::WRITE }>(address, size);
}

/// Each rarer case is a function of its own, so that the commoner ones save no registers.
#[inline(always)]
fn access<const KIND: u8>(address: usize, size: usize) {
    if with(|machine| machine.stacks.is_private(address, size) && !machine.must_pause(KIND)) {
        with(|machine| machine.count_touch(address, size, KIND));
    } else {
        recorded::<KIND>(address, size);
    }
}

#[inline(never)]
fn recorded<const KIND: u8>(address: usize, size: usize) {
    if with(|machine| !machine.must_pause(KIND) && machine.record_alone(address, size, KIND)) {
        with(|machine| machine.count_touch(address, size, KIND));
    } else {
        checked(address, size, KIND);
    }
}

#[inline(never)]
fn checked(address: usize, size: usize, kind: u8) {
    if with(|machine| machine.must_pause(kind)) {
        pause();
    }
    attempt(|machine| machine.touch(address, size, kind));
}

#[cold]
fn pause() {
    let caller = with(|machine| {
        machine.enter();
        machine.explorer().hint_yield(machine.running);
        machine.thread().caller
    });
    schedule(Wait::Nothing);
    with(|machine| {
        machine.explorer().pause();
        machine.noted(0);
        machine.image.restore_caller(caller);
    });
}

pub(super) extern "C" fn racy_read(address: usize, size: usize) -> usize {
    attempt(|machine| {
        machine.touch(address, size, kind::RACY)?;
        let (graph, reader) = (machine.explorer().graph(), machine.running);
        let copy = machine.threads[reader.index()].copies.room_for_read(address, size);
        machine.racy_writes.read(graph, reader, address, copy);
        Ok(copy.as_ptr().expose_provenance())
    })
}

pub(super) extern "C" fn racy_write(address: usize, size: usize) {
    write(address, size);
    with(|machine| {
        machine.racy_writes.before_write(
            machine.explorer().graph(),
            machine.running,
            address,
            size,
        );
    });
}

/// The end of a variable races with another thread's use of it, as a write would.
pub(super) extern "C" fn end(address: usize, size: usize) {
    with(|machine| machine.thread().journal.end_variable(address, size));
    if !with(|machine| machine.stacks.is_private(address, size)) {
        check_end(address, size);
    }
}

#[inline(never)]
fn check_end(address: usize, size: usize) {
    attempt(|machine| {
        let end = machine.record(machine.image.caller(), kind::WRITE | kind::END);
        let checked = machine.shadow.end(
            machine.explorer().graph(),
            address,
            size.min(LARGEST_END_CHECKED),
            end,
        );
        checked.map_err(|conflict| machine.fault(address, conflict, end))
    });
}

pub(super) extern "C" fn memcmp(a: usize, b: usize, size: usize) -> i32 {
    attempt(|machine| {
        machine.touch(a, size, kind::READ).and_then(|()| machine.touch(b, size, kind::READ))
    });
    // SAFETY: the guest asked to read both.
    unsafe { memory::bytes(a, size).cmp(memory::bytes(b, size)) as i32 }
}
