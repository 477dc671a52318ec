//! Every access here is Relaxed, so that the ledger lends the queue no ordering. Threads are
//! joined before it is audited.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use crate::ItemId;

const PAGE_ITEMS: usize = 1 << 16;
const PAGE_COUNT: usize = 1 << 11;

static OPEN: Mutex<()> = Mutex::new(());
/// For each identity, how many were made less how many were dropped.
static ALIVE: [OnceLock<Box<[AtomicI32]>>; PAGE_COUNT] = [const { OnceLock::new() }; PAGE_COUNT];
static LAST_ID: AtomicU32 = AtomicU32::new(0);
static EPOCH: AtomicU64 = AtomicU64::new(0);
static DROPPED_TWICE: AtomicU64 = AtomicU64::new(0);
static FIRST_DROPPED_TWICE: AtomicU32 = AtomicU32::new(0);
static TORN_DROPS: AtomicU64 = AtomicU64::new(0);
/// The item whose `Drop` is still to panic, or 0.
static PANICKING: AtomicU32 = AtomicU32::new(0);
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// Counts the making and dropping of [`Tracked`](crate::Tracked) items for one run. Opening a
/// second waits until the first is dropped.
pub struct Ledger {
    _open: MutexGuard<'static, ()>,
}

/// What the [`Ledger`] shows once every handle is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    /// Items that were never dropped.
    pub leaked: u64,
    /// The first of those.
    pub first_leaked: Option<ItemId>,
    /// Drops of an item that had been dropped already.
    pub dropped_twice: u64,
    /// The first of those.
    pub first_dropped_twice: Option<ItemId>,
    /// Drops of bytes that were no item.
    pub torn_drops: u64,
}

impl Ledger {
    /// The most items that one run can tell apart.
    pub const MAX_ITEMS: u32 = (PAGE_ITEMS * PAGE_COUNT - 1) as u32;

    /// Starts a run whose items are numbered 1 to `items`.
    ///
    /// # Panics
    ///
    /// If `items` is more than [`MAX_ITEMS`](Self::MAX_ITEMS).
    pub fn open(items: u32) -> Self {
        let ledger = Self { _open: OPEN.lock().unwrap_or_else(PoisonError::into_inner) };
        for page in &ALIVE[..=items as usize / PAGE_ITEMS] {
            page.get_or_init(|| (0..PAGE_ITEMS).map(|_| AtomicI32::new(0)).collect());
        }
        LAST_ID.store(items, Relaxed);
        balances().for_each(|(_, alive)| alive.store(0, Relaxed));
        EPOCH.fetch_add(1, Relaxed);
        DROPPED_TWICE.store(0, Relaxed);
        TORN_DROPS.store(0, Relaxed);
        PANICKING.store(0, Relaxed);
        HAS_PANICKED.store(false, Relaxed);
        ledger
    }

    /// Makes the first drop of this item panic.
    pub fn panic_on_drop(&self, id: ItemId) {
        PANICKING.store(id.0, Relaxed);
    }

    /// Whether the item chosen with [`panic_on_drop`](Self::panic_on_drop) has panicked.
    pub fn has_panicked() -> bool {
        HAS_PANICKED.load(Relaxed)
    }

    /// How many items exist now.
    pub fn alive() -> i64 {
        balances().map(|(_, alive)| i64::from(alive.load(Relaxed))).sum()
    }

    /// How many items exist now, leaving out blank ones, with which a queue may fill free slots.
    pub(crate) fn alive_with_identity() -> usize {
        let counts = balances().filter(|(id, _)| *id != ItemId::BLANK);
        counts.map(|(_, alive)| alive.load(Relaxed).max(0) as usize).sum()
    }

    /// Balances the books.
    pub fn audit(&self) -> Audit {
        let dropped_twice = DROPPED_TWICE.load(Relaxed);
        let mut audit = Audit {
            dropped_twice,
            first_dropped_twice: (dropped_twice > 0)
                .then(|| ItemId(FIRST_DROPPED_TWICE.load(Relaxed))),
            torn_drops: TORN_DROPS.load(Relaxed),
            ..Audit::default()
        };
        for (id, alive) in balances() {
            if let Ok(leaked @ 1..) = u64::try_from(alive.load(Relaxed)) {
                audit.leaked += leaked;
                audit.first_leaked.get_or_insert(id);
            }
        }
        audit
    }
}

fn balance(id: ItemId) -> Option<&'static AtomicI32> {
    let index = (id.0 <= LAST_ID.load(Relaxed)).then_some(id.0 as usize)?;
    ALIVE[index / PAGE_ITEMS].get()?.get(index % PAGE_ITEMS)
}

fn balances() -> impl Iterator<Item = (ItemId, &'static AtomicI32)> {
    (0..=LAST_ID.load(Relaxed)).filter_map(|id| Some((ItemId(id), balance(ItemId(id))?)))
}

// The three functions that items call are never inlined, which keeps them out of instrumented code.

#[inline(never)]
pub(crate) fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

#[inline(never)]
pub(crate) fn made(id: ItemId) {
    if let Some(alive) = balance(id) {
        alive.fetch_add(1, Relaxed);
    }
}

#[inline(never)]
pub(crate) fn dropped(id: ItemId) {
    let Some(alive) = balance(id) else {
        TORN_DROPS.fetch_add(1, Relaxed);
        return;
    };
    if alive.fetch_sub(1, Relaxed) <= 0 && DROPPED_TWICE.fetch_add(1, Relaxed) == 0 {
        FIRST_DROPPED_TWICE.store(id.0, Relaxed);
    }
    if id != ItemId::BLANK && PANICKING.load(Relaxed) == id.0 && !std::thread::panicking() {
        PANICKING.store(0, Relaxed);
        HAS_PANICKED.store(true, Relaxed);
        // Unlike `panic!`, this skips the panic hook, which would report it as the queue's.
        std::panic::resume_unwind(Box::new("an item's Drop panicked, as the script asked"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Plain, Tracked};

    #[test]
    fn leaks_and_second_drops_are_counted_apart() {
        let ledger = Ledger::open(3);
        drop(Plain::new(ItemId(1)));
        std::mem::forget(Plain::new(ItemId(2)));
        drop(Plain::new(ItemId(3)));
        dropped(ItemId(3));
        dropped(ItemId::TORN);
        let expected = Audit {
            leaked: 1,
            first_leaked: Some(ItemId(2)),
            dropped_twice: 1,
            first_dropped_twice: Some(ItemId(3)),
            torn_drops: 1,
        };
        assert_eq!(ledger.audit(), expected);
    }
}
