//! The numbers that name the parts of an execution.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

/// A thread. Threads are numbered from 0, the one that the program starts with.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct ThreadId(pub u16);

impl ThreadId {
    /// The thread that the program starts with.
    pub const MAIN: Self = Self(0);

    /// Its number, for indexing.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// The one with this number.
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// Its number, from 0.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}

index_type! {
    /// An event, numbered in the order in which the events ran.
    EventId
}
index_type! {
    /// An atomic location.
    LocationId
}
index_type! {
    /// A value that a location held: its first, or one that an event wrote.
    StoreId
}
