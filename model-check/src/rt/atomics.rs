//! The C++ memory model, with stores ordered as they are executed.
//!
//! Each location keeps its stores. A load may read any that is not older than one which its thread
//! must know of. shuttle's runs pick one at random. For loom, each location has a mirror, a loom
//! atomic that holds the number of the latest store, and loom tries each value that it may read.
//! loom treats SeqCst as AcqRel, so an answer that is too old for this model is moved up.

use std::ops::Range;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use oracle::ordering::Operation;
use queue::primitives::Change;

use super::clock::{Clock, Time, View};
use super::mutation::ordering;
use super::site::Site;
use super::spinning::count_step;
use super::state::{Backend, State, with};
use super::threads::{in_engine, schedule};
use super::trace::What;
use crate::engine::loom::{self, Slot};

#[derive(Clone, Copy)]
pub(crate) struct AtomicId(usize);

/// An operation that may write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Update {
    Store(u64),
    Modify(Change, u64),
    Exchange { current: u64, new: u64, is_weak: bool },
}

pub(super) struct Location {
    stores: Vec<Store>,
    /// The bits that a value has.
    mask: u64,
    slot: Slot,
    mirror: Slot,
}

#[derive(Default)]
struct Store {
    value: u64,
    /// What a load that acquires from it learns.
    released: View,
    /// When each thread first wrote or read it.
    seen: Clock,
    /// When a SeqCst access first wrote or read it.
    seen_in_total_order: Option<Time>,
}

fn acquires(order: Ordering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

fn releases(order: Ordering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}

pub(crate) fn new_atomic(value: u64, mask: u64) -> AtomicId {
    with(|state| {
        let stores = vec![Store { value, ..Store::default() }];
        state.locations.push(Location {
            stores,
            mask,
            slot: Slot::default(),
            mirror: Slot::default(),
        });
        AtomicId(state.locations.len() - 1)
    })
}

/// `check` is called at the instant of the access, to see that the memory is still there.
pub(crate) fn load(
    AtomicId(id): AtomicId,
    order: Ordering,
    site: Site,
    check: impl FnOnce(),
) -> u64 {
    let order = ordering(site, Operation::Load, order);
    if with(|state| state.thread().spin.runs_alone()) {
        count_step();
    } else {
        schedule(|state| &mut state.locations[id].slot);
    }
    // loom is asked only where there is a choice, since each answer costs a schedule.
    let mirror = with(|state| {
        let has_choice = state.is_mirrored() && state.readable(id, order).len() > 1;
        has_choice.then(|| state.locations[id].mirror.claim())
    });
    let looms_choice = mirror.and_then(|mirror| in_engine(|| loom::load(mirror, order)));
    let value = with(|state| {
        let readable = state.readable(id, order);
        let (oldest, latest) = (readable.start, readable.end - 1);
        let index = looms_choice
            .map_or_else(|| state.choose_store(oldest, latest), |store| store.max(oldest));
        state.stale_reads += usize::from(index < latest);
        let (value, is_stale) = (state.locations[id].stores[index].value, index < latest);
        state.tally().racing_loads += u64::from(state.unjoined > 0);
        state.tally().stale_reads += u64::from(is_stale);
        state.record(What::Load { id, order, value, is_stale }, site);
        state.read(id, index, order);
        value
    });
    check();
    value
}

/// Returns the old value, as an error if nothing was written. `finish` is called at the instant of
/// the access, with what was written.
pub(crate) fn update(
    AtomicId(id): AtomicId,
    update: Update,
    success: Ordering,
    failure: Ordering,
    site: Site,
    finish: impl FnOnce(Option<u64>),
) -> Result<u64, u64> {
    let (success, failure) = match update {
        Update::Store(_) => (ordering(site, Operation::Store, success), failure),
        Update::Modify(..) => (ordering(site, Operation::Update, success), failure),
        Update::Exchange { .. } => (
            ordering(site, Operation::Update, success),
            ordering(site, Operation::FailedExchange, failure),
        ),
    };
    schedule(|state| &mut state.locations[id].slot);
    let (result, written, latest) = with(|state| {
        let latest = state.locations[id].stores.len() - 1;
        let old = state.locations[id].stores[latest].value;
        let new = match update {
            Update::Store(value) => Some(value),
            Update::Modify(change, operand) => {
                Some(changed(old, change, operand) & state.locations[id].mask)
            }
            Update::Exchange { current, new, is_weak } => {
                (old == current && !(is_weak && state.choose())).then_some(new)
            }
        };
        let order = if new.is_some() { success } else { failure };
        state.record(What::Update { id, update, order, old, new }, site);
        // A read-modify-write continues the release sequence of the store that it reads.
        let mut released = View::default();
        if !matches!(update, Update::Store(_)) {
            state.read(id, latest, order);
            released = state.locations[id].stores[latest].released;
        }
        let Some(value) = new else { return (Err(old), None, latest) };
        state.write(id, value, released, order);
        if value != old {
            state.thread().spin.note_progress();
        }
        (Ok(old), new, latest + 1)
    });
    finish(written);
    if result.is_ok() {
        mirror_write(|state| &mut state.locations[id].mirror, latest, success);
    }
    result
}

fn changed(old: u64, change: Change, operand: u64) -> u64 {
    match change {
        Change::Swap => operand,
        Change::Add => old.wrapping_add(operand),
        Change::Sub => old.wrapping_sub(operand),
        Change::And => old & operand,
        Change::Or => old | operand,
        Change::Xor => old ^ operand,
    }
}

/// Tells loom's memory model of a write that has been made.
pub(super) fn mirror_write(
    mirror: impl FnOnce(&mut State) -> &mut Slot,
    store: usize,
    order: Ordering,
) {
    if let Some(mirror) = with(|state| state.is_mirrored().then(|| mirror(state).claim())) {
        in_engine(|| loom::write(mirror, store, order));
    }
}

pub(crate) fn fence(order: Ordering, site: Site) {
    let order = ordering(site, Operation::Fence, order);
    if order == SeqCst && with(|state| !state.is_stamped && !state.thread().spin.runs_alone()) {
        schedule(|state| &mut state.fence_slot);
    }
    let is_mirrored = with(|state| {
        let now = state.record(What::Fence(order), site);
        let thread = &mut state.threads[state.me];
        if acquires(order) {
            thread.knows.join(&thread.unacquired);
        }
        if order == SeqCst {
            thread.knows.visible.join(&state.fenced);
            thread.knows.fence = now;
            state.fenced = thread.knows.visible;
        }
        if releases(order) {
            thread.released = thread.knows;
        }
        state.is_mirrored()
    });
    if is_mirrored && order != Relaxed {
        in_engine(|| loom::fence(order));
    }
}

impl State {
    fn is_mirrored(&self) -> bool {
        self.backend == Backend::Loom && !self.is_stamped && self.unjoined > 0
    }

    /// The numbers of the stores that a load may read now.
    fn readable(&self, id: usize, order: Ordering) -> Range<usize> {
        let stores = &self.locations[id].stores;
        let may_be_stale = !self.is_stamped
            && self.unjoined > 0
            && !self.threads[self.me].spin.runs_alone()
            && self.chooser.allows_stale_read(self.stale_reads);
        if !may_be_stale {
            return stores.len() - 1..stores.len();
        }
        let View { mut visible, mut fence, .. } = self.threads[self.me].knows;
        if order == SeqCst {
            visible.join(&self.fenced);
            fence = Time::MAX;
        }
        let is_known = |store: &Store| {
            visible.knows_any(&store.seen)
                || store.seen_in_total_order.is_some_and(|time| time <= fence)
        };
        stores.iter().rposition(is_known).unwrap_or(0)..stores.len()
    }

    fn read(&mut self, id: usize, index: usize, order: Ordering) {
        let (store, thread) = (&mut self.locations[id].stores[index], &mut self.threads[self.me]);
        if store.seen.0[self.me] == 0 {
            store.seen.0[self.me] = self.now;
            thread.spin.note_progress();
        }
        if order == SeqCst {
            store.seen_in_total_order.get_or_insert(self.now);
        }
        if acquires(order) { &mut thread.knows } else { &mut thread.unacquired }
            .join(&store.released);
    }

    fn write(&mut self, id: usize, value: u64, mut released: View, order: Ordering) {
        let thread = &self.threads[self.me];
        released.join(if releases(order) { &thread.knows } else { &thread.released });
        let mut seen = Clock::default();
        seen.0[self.me] = self.now;
        let seen_in_total_order = (order == SeqCst).then_some(self.now);
        self.locations[id].stores.push(Store { value, released, seen, seen_in_total_order });
    }
}
