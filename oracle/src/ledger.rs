//! The ledger lends the queue no ordering. Threads are joined before it is audited.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use crate::ItemId;
use crate::qverify_unwatched::Unwatched;

/// The items on the first page. Each further page has as many as all before it.
const FIRST_ITEMS: usize = 128;
const MORE_PAGES: usize = 20;

static OPEN: Mutex<()> = Mutex::new(());
/// For each identity, how many were made less how many were dropped.
static FIRST_PAGE: [Unwatched; FIRST_ITEMS] = [const { Unwatched::zero() }; FIRST_ITEMS];
static PAGES: [OnceLock<Box<[Unwatched]>>; MORE_PAGES] = [const { OnceLock::new() }; MORE_PAGES];
static LAST_ID: Unwatched = Unwatched::zero();
static EPOCH: Unwatched = Unwatched::zero();
static DROPPED_TWICE: Unwatched = Unwatched::zero();
static FIRST_DROPPED_TWICE: Unwatched = Unwatched::zero();
static TORN_DROPS: Unwatched = Unwatched::zero();
/// The item whose `Drop` is still to panic, or 0.
static PANICKING: Unwatched = Unwatched::zero();
static HAS_PANICKED: Unwatched = Unwatched::zero();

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
    pub const MAX_ITEMS: u32 = ((FIRST_ITEMS << MORE_PAGES) - 1) as u32;

    /// Starts a run whose items are numbered 1 to `items`.
    ///
    /// # Panics
    ///
    /// If `items` is more than [`MAX_ITEMS`](Self::MAX_ITEMS).
    pub fn open(items: u32) -> Self {
        let ledger = Self { _open: OPEN.lock().unwrap_or_else(PoisonError::into_inner) };
        assert!(items <= Self::MAX_ITEMS, "the ledger has no room for {items} items");
        for page in (0..MORE_PAGES).take_while(|page| FIRST_ITEMS << page <= items as usize) {
            PAGES[page]
                .get_or_init(|| (0..FIRST_ITEMS << page).map(|_| Unwatched::zero()).collect());
        }
        LAST_ID.set(items as i32);
        ledger.restart();
        ledger
    }

    /// Starts another run with the same items.
    pub fn restart(&self) {
        balances().for_each(|(_, alive)| alive.set(0));
        EPOCH.add(1);
        for count in [&DROPPED_TWICE, &TORN_DROPS, &PANICKING, &HAS_PANICKED] {
            count.set(0);
        }
    }

    /// Makes the first drop of this item panic.
    pub fn panic_on_drop(&self, id: ItemId) {
        PANICKING.set(id.0 as i32);
    }

    /// Whether the item chosen with [`panic_on_drop`](Self::panic_on_drop) has panicked.
    pub fn has_panicked() -> bool {
        HAS_PANICKED.get() != 0
    }

    /// How many items exist now.
    pub fn alive() -> i64 {
        balances().map(|(_, alive)| i64::from(alive.get())).sum()
    }

    /// How many items exist now, leaving out blank ones, with which a queue may fill free slots.
    pub(crate) fn alive_with_identity() -> usize {
        let counts = balances().filter(|(id, _)| *id != ItemId::BLANK);
        counts.map(|(_, alive)| alive.get().max(0) as usize).sum()
    }

    /// Balances the books.
    pub fn audit(&self) -> Audit {
        let dropped_twice = DROPPED_TWICE.get() as u64;
        let mut audit = Audit {
            dropped_twice,
            first_dropped_twice: (dropped_twice > 0)
                .then(|| ItemId(FIRST_DROPPED_TWICE.get() as u32)),
            torn_drops: TORN_DROPS.get() as u64,
            ..Audit::default()
        };
        for (id, alive) in balances() {
            if let Ok(leaked @ 1..) = u64::try_from(alive.get()) {
                audit.leaked += leaked;
                audit.first_leaked.get_or_insert(id);
            }
        }
        audit
    }
}

fn balance(id: ItemId) -> Option<&'static Unwatched> {
    let index = (id.0 <= LAST_ID.get() as u32).then_some(id.0 as usize)?;
    match (index / FIRST_ITEMS).checked_ilog2() {
        None => Some(&FIRST_PAGE[index]),
        Some(page) => PAGES[page as usize].get()?.get(index - (FIRST_ITEMS << page)),
    }
}

fn balances() -> impl Iterator<Item = (ItemId, &'static Unwatched)> {
    (0..=LAST_ID.get() as u32).filter_map(|id| Some((ItemId(id), balance(ItemId(id))?)))
}

pub(crate) fn epoch() -> u64 {
    u64::from(EPOCH.get() as u32)
}

pub(crate) fn made(id: ItemId) {
    if let Some(alive) = balance(id) {
        alive.add(1);
    }
}

pub(crate) fn dropped(id: ItemId) {
    let Some(alive) = balance(id) else {
        TORN_DROPS.add(1);
        return;
    };
    if alive.add(-1) <= 0 && DROPPED_TWICE.add(1) == 0 {
        FIRST_DROPPED_TWICE.set(id.0 as i32);
    }
    if id != ItemId::BLANK && PANICKING.get() as u32 == id.0 && !std::thread::panicking() {
        PANICKING.set(0);
        HAS_PANICKED.set(1);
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
