use std::collections::BTreeSet;

use super::{add_len, into_object};
use crate::{Key, Role, Shareable};

/// A set of `u32`.
pub struct Set<H>(Role<H, BTreeSet<u32>>);

into_object!(Set<H>, |kind| kind.0);

impl<H: Clone + Send + 'static> Set<H> {
    /// `create` makes it empty, and each thread gets a clone of the handle.
    pub fn new(create: impl Fn() -> H + Shareable) -> Self {
        Self(Role::shared(create, BTreeSet::new()))
    }

    /// Adds a key, and says whether it is new.
    pub fn insert(mut self, insert: impl Fn(&mut H, u32) -> bool + Shareable) -> Self {
        self.0.call("insert", Key, insert, BTreeSet::insert);
        self
    }

    /// Adds a key, and returns nothing.
    pub fn put(mut self, put: impl Fn(&mut H, u32) + Shareable) -> Self {
        self.0.call("put", Key, put, |set, key| _ = set.insert(key));
        self
    }

    /// Removes a key, and says whether it was there.
    pub fn remove(mut self, remove: impl Fn(&mut H, u32) -> bool + Shareable) -> Self {
        self.0.call("remove", Key, remove, |set, key| set.remove(&key));
        self
    }

    /// Whether a key is there.
    pub fn contains(mut self, contains: impl Fn(&mut H, u32) -> bool + Shareable) -> Self {
        self.0.call("contains", Key, contains, |set, key| set.contains(&key));
        self
    }

    /// How many keys it has. Under contention this may be any lower number, or up to 8 more.
    pub fn len(mut self, len: impl Fn(&mut H) -> usize + Shareable) -> Self {
        add_len(&mut self.0, len, BTreeSet::len);
        self
    }
}
