//! The race detector. Two accesses to plain memory race if one is a write and neither happens
//! before the other. That is a matter of orderings, so one schedule shows it for many.

use std::fmt;

use super::clock::{THREADS, Time};
use super::failure::{fail_at, thread_name};
use super::state::{Backend, State, with};
use super::threads::schedule;
use super::trace::{Site, What};

#[derive(Clone, Copy)]
pub(crate) struct CellId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Any operation on an atomic, which races only with making and freeing it.
    Atomic,
    Free,
}

#[derive(Clone, Copy)]
pub(super) struct Touch {
    thread: usize,
    time: Time,
    access: Access,
    site: Site,
}

/// The last write to some memory, and each thread's last read since.
#[derive(Clone, Default)]
pub(super) struct Shadow {
    write: Option<Touch>,
    reads: [Option<Touch>; THREADS],
}

pub(crate) fn new_cell(site: Site) -> CellId {
    with(|state| {
        let write = Touch { thread: state.me, time: state.tick(), access: Access::Write, site };
        state.cells.push(Shadow { write: Some(write), ..Shadow::default() });
        CellId(state.cells.len() - 1)
    })
}

/// A read or write of a cell. shuttle may switch threads here; loom would find nothing by that.
pub(crate) fn use_cell(cell: CellId, kind: Access, site: Site) {
    if with(|state| state.backend == Backend::Shuttle) {
        schedule(|state| &mut state.common_slot);
    }
    with(|state| state.record(What::Cell(cell.0, kind), site));
    access(cell, kind, site);
}

/// Checks an access that is part of the current event, or that ends the memory's life.
pub(crate) fn access(CellId(id): CellId, access: Access, site: Site) {
    let race = with(|state| {
        let time = if access == Access::Free { state.tick() } else { state.now };
        let touch = Touch { thread: state.me, time, access, site };
        state.touch(id, touch).map(|earlier| (earlier, touch))
    });
    if let Some((earlier, later)) = race {
        report(earlier, later);
    }
}

impl State {
    /// Notes an access, and returns an earlier one that it conflicts with.
    fn touch(&mut self, id: usize, touch: Touch) -> Option<Touch> {
        let (shadow, before) = (&mut self.cells[id], &self.threads[self.me].knows.before);
        let conflicts = |earlier: &Touch| {
            earlier.time > before.0[earlier.thread] || earlier.access == Access::Free
        };
        if let Some(write) = shadow.write.filter(conflicts) {
            return Some(write);
        }
        if matches!(touch.access, Access::Read | Access::Atomic) {
            shadow.reads[touch.thread] = Some(touch);
            return None;
        }
        let read = shadow.reads.into_iter().flatten().find(conflicts);
        *shadow = Shadow { write: Some(touch), ..Shadow::default() };
        read
    }
}

fn report(earlier: Touch, later: Touch) -> ! {
    let (kind, message) = match (earlier.access, later.access) {
        (Access::Free, Access::Free) => ("double-free", format!("{later} repeats {earlier}")),
        (Access::Free, _) => ("use-after-free", format!("{later} comes after {earlier}")),
        _ => ("data-race", format!("nothing orders {earlier} before {later}")),
    };
    fail_at(kind, message, &[earlier.time, later.time])
}

impl fmt::Display for Touch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}'s {}", thread_name(self.thread), self.access)?;
        self.site.describe().map_or(Ok(()), |site| write!(f, " at {site}"))
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "atomic access",
            Self::Free => "freeing of the memory",
        })
    }
}
