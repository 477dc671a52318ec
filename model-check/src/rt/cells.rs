//! The race detector. Two accesses to the same byte race if one writes, not both are atomic, and
//! neither happens before the other. That is a matter of orderings, so one schedule shows it for
//! many.

use std::fmt;

use evidence::FindingKind;

use super::clock::Time;
use super::failure::{fail_at, thread_name};
use super::site::Site;
use super::state::{Backend, State, with};
use super::threads::schedule;
use super::trace::What;

#[derive(Clone, Copy)]
pub(crate) struct CellId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    Free,
}

/// One access.
#[derive(Clone, Copy)]
pub(super) struct AccessRecord {
    pub(super) thread: usize,
    pub(super) time: Time,
    pub(super) access: Access,
    pub(super) site: Site,
}

/// The accesses to a cell or a word that a later one could still race with: the head of a list in
/// `State::touches`. One list for all spares an allocation for each word in each execution.
#[derive(Clone, Copy, Default)]
pub(super) struct Shadow(Option<usize>);

#[derive(Clone, Copy)]
pub(super) struct Link {
    touch: AccessRecord,
    /// A bit for each byte of the word.
    bytes: u8,
    next: Shadow,
}

impl Access {
    fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }

    fn conflicts_with(self, other: Self) -> bool {
        let writes = |access| !matches!(access, Self::Read | Self::AtomicRead);
        (writes(self) || writes(other)) && !(self.is_atomic() && other.is_atomic())
    }

    /// Whether all that conflicts with `other` conflicts with this too.
    fn covers(self, other: Self) -> bool {
        self == other || matches!(self, Self::Write | Self::Free)
    }
}

pub(crate) fn new_cell(site: Site) -> CellId {
    let cell = with(|state| {
        state.tick();
        state.cells.push(Shadow::default());
        CellId(state.cells.len() - 1)
    });
    access(cell, Access::Write, site);
    cell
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
    let result = with(|state| {
        let time = if access == Access::Free { state.tick() } else { state.now };
        let touch = AccessRecord { thread: state.me, time, access, site };
        state.cells[id] =
            state.touch(state.cells[id], touch, u8::MAX).map_err(|earlier| (earlier, touch))?;
        Ok(())
    });
    result.unwrap_or_else(|(earlier, later)| report(earlier, later));
}

impl State {
    /// The shadow with this access added, or the earlier access that it races with.
    pub(super) fn touch(
        &mut self,
        shadow: Shadow,
        touch: AccessRecord,
        bytes: u8,
    ) -> Result<Shadow, AccessRecord> {
        let before = self.threads[self.me].knows.before;
        let (mut rest, mut kept, mut spare) = (shadow, Shadow::default(), None);
        while let Some(index) = rest.0 {
            let link = &mut self.touches[index];
            let earlier = link.touch;
            rest = link.next;
            let is_ordered =
                earlier.time <= before.0[earlier.thread] && earlier.access != Access::Free;
            if !is_ordered && link.bytes & bytes != 0 && touch.access.conflicts_with(earlier.access)
            {
                return Err(earlier);
            }
            if is_ordered && touch.access.covers(earlier.access) {
                link.bytes &= !bytes;
            }
            if link.bytes == 0 {
                spare = Some(index);
            } else {
                link.next = std::mem::replace(&mut kept, Shadow(Some(index)));
            }
        }
        let link = Link { touch, bytes, next: kept };
        match spare {
            Some(index) => self.touches[index] = link,
            None => self.touches.push(link),
        }
        Ok(Shadow(spare.or(Some(self.touches.len() - 1))))
    }
}

pub(super) fn report(earlier: AccessRecord, later: AccessRecord) -> ! {
    with(|state| [earlier, later].into_iter().for_each(|touch| state.show(touch)));
    let (kind, message) = match (earlier.access, later.access) {
        (Access::Free, Access::Free) => {
            (FindingKind::DoubleFree, format!("{later} repeats {earlier}"))
        }
        (Access::Free, _) => (FindingKind::UseAfterFree, format!("{later} comes after {earlier}")),
        _ => (
            FindingKind::DataRace,
            format!(
                "nothing orders {earlier} before {later}{}",
                with(|state| state.weak_link(earlier, later))
            ),
        ),
    };
    fail_at(kind, message, &[earlier.time, later.time])
}

impl fmt::Display for AccessRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}'s {}{}", thread_name(self.thread), self.access, self.site.mention())
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::AtomicRead | Self::AtomicWrite => "atomic access",
            Self::Free => "freeing of the memory",
        })
    }
}
