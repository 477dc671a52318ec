use std::fmt::{self, Debug};

use serde::{Deserialize, Serialize};

use crate::ledger;

/// What an adapter may assume of the items that it is given.
pub trait Item: Clone + Debug + Default + Send + Sync + Unpin + 'static {}

impl<T: Clone + Debug + Default + Send + Sync + Unpin + 'static> Item for T {}

/// The identity of an item. Those that are pushed count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ItemId(pub u32);

impl ItemId {
    /// A default item, or any zero-sized one.
    pub const BLANK: Self = Self(0);
    /// Bytes that are no whole item of this run.
    pub const TORN: Self = Self(u32::MAX);
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BLANK => f.write_str("blank"),
            Self::TORN => f.write_str("torn"),
            Self(number) => write!(f, "{number}"),
        }
    }
}

/// Which type of item a script uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    /// [`Plain`].
    #[default]
    Plain,
    /// [`ZeroSized`].
    ZeroSized,
    /// [`Large`].
    Large,
}

/// An item whose making and dropping the [`Ledger`](crate::Ledger) counts. None holds a pointer,
/// so one that a faulty queue tears or drops twice is counted, and does not crash the check.
pub trait Tracked: Item {
    /// Makes the item with this identity.
    fn new(id: ItemId) -> Self;

    /// Reads its identity back.
    fn id(&self) -> ItemId;
}

/// An item of two words.
#[derive(Debug)]
pub struct Plain([u64; 2]);

/// An item of 256 bytes, aligned to 64.
#[derive(Debug)]
#[repr(align(64))]
pub struct Large([u64; 32]);

/// An item of no size that still has a `Drop`.
#[derive(Debug)]
pub struct ZeroSized(());

/// Each word holds the identity under a mask of its own, which differs from run to run. So neither
/// a mix of two items nor the remains of an earlier run reads as whole.
fn mask(word: usize) -> u64 {
    (ledger::epoch() << 8 | word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

// Under the explorer each access to a temporary array would be checked, so these make none.
fn encode<const WORDS: usize>(id: ItemId) -> [u64; WORDS] {
    let mut words = [0; WORDS];
    for (index, word) in words.iter_mut().enumerate() {
        *word = u64::from(id.0) ^ mask(index);
    }
    words
}

fn decode<const WORDS: usize>(words: &[u64; WORDS]) -> ItemId {
    let id = (words[0] ^ mask(0)) as u32;
    let is_whole =
        words.iter().enumerate().all(|(index, word)| word ^ mask(index) == u64::from(id));
    if is_whole { ItemId(id) } else { ItemId::TORN }
}

macro_rules! tracked {
    ($item:ident, $encode:expr, $decode:expr) => {
        impl Tracked for $item {
            fn new(id: ItemId) -> Self {
                ledger::made(if size_of::<Self>() == 0 { ItemId::BLANK } else { id });
                Self($encode(id))
            }

            fn id(&self) -> ItemId {
                $decode(&self.0)
            }
        }

        impl Default for $item {
            fn default() -> Self {
                Self::new(ItemId::BLANK)
            }
        }

        impl Clone for $item {
            fn clone(&self) -> Self {
                Self::new(self.id())
            }
        }

        impl Drop for $item {
            fn drop(&mut self) {
                ledger::dropped(self.id());
            }
        }
    };
}

tracked!(Plain, encode, decode);
tracked!(Large, encode, decode);
tracked!(ZeroSized, |_| (), |_| ItemId::BLANK);

/// The item of queues that need `Copy`. It has no drop to count. Each half holds the identity.
impl Tracked for u64 {
    fn new(id: ItemId) -> Self {
        (u64::from(id.0) << 32 | u64::from(id.0)) ^ mask(0)
    }

    fn id(&self) -> ItemId {
        let id = ItemId((self ^ mask(0)) as u32);
        if *self == Self::new(id) { id } else { ItemId::TORN }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Ledger;

    #[test]
    fn a_mix_of_two_items_is_torn() {
        let _ledger = Ledger::open(2);
        let (one, two) = (Plain::new(ItemId(1)), Plain::new(ItemId(2)));
        assert_eq!((one.id(), two.id()), (ItemId(1), ItemId(2)));
        assert_eq!(decode(&[one.0[0], two.0[1]]), ItemId::TORN);
        assert_eq!(decode(&[0, 0]), ItemId::TORN);
    }

    #[test]
    fn an_item_of_an_earlier_run_is_torn() {
        let ledger = Ledger::open(1);
        let remains = encode::<2>(ItemId(1));
        drop(ledger);
        let _ledger = Ledger::open(1);
        assert_eq!(decode(&remains), ItemId::TORN);
    }
}
