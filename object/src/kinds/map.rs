use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::task::Poll;

use super::{add_len, into_object};
use crate::{Fresh, Hold, Key, Role, Shareable, Value};

type Model = BTreeMap<u32, Value>;

/// A map from `u32` to [`Value`].
pub struct Map<H>(Role<H, Model>);

into_object!(Map<H>, |kind| kind.0);

impl<H: Clone + Send + 'static> Map<H> {
    /// `create` makes it empty, and each thread gets a clone of the handle.
    pub fn new(create: impl Fn() -> H + Shareable) -> Self {
        Self(Role::shared(create, Model::new()))
    }

    fn write<R: std::fmt::Debug + 'static>(
        mut self,
        name: &'static str,
        object: impl Fn(&mut H, u32, Value) -> R + Shareable,
        model: fn(&mut Model, u32, Value) -> R,
    ) -> Self {
        self.0.call(
            name,
            (Key, Fresh),
            move |map, (key, value)| object(map, key, value),
            move |map, (key, value)| model(map, key, value),
        );
        self
    }

    /// Stores a value, and returns the one that it replaces.
    pub fn insert(self, insert: impl Fn(&mut H, u32, Value) -> Option<Value> + Shareable) -> Self {
        self.write("insert", insert, Model::insert)
    }

    /// Stores a value, and returns nothing.
    pub fn put(self, put: impl Fn(&mut H, u32, Value) + Shareable) -> Self {
        self.write("put", put, |map, key, value| drop(map.insert(key, value)))
    }

    /// Stores a value if the key has none, and says whether it did.
    pub fn insert_new(self, insert: impl Fn(&mut H, u32, Value) -> bool + Shareable) -> Self {
        self.write("insert_new", insert, |map, key, value| match map.entry(key) {
            Entry::Occupied(_) => false,
            Entry::Vacant(entry) => {
                entry.insert(value);
                true
            }
        })
    }

    /// Stores a value if the key has none, and returns a copy of the value that it then has.
    pub fn get_or_insert(self, insert: impl Fn(&mut H, u32, Value) -> Value + Shareable) -> Self {
        self.write("get_or_insert", insert, |map, key, value| {
            map.entry(key).or_insert(value).clone()
        })
    }

    /// Stores a value only if the key has one, and returns that.
    pub fn replace(
        self,
        replace: impl Fn(&mut H, u32, Value) -> Option<Value> + Shareable,
    ) -> Self {
        self.write("replace", replace, |map, key, value| {
            map.get_mut(&key).map(|old| std::mem::replace(old, value))
        })
    }

    /// Removes a key, and returns its value.
    pub fn remove(mut self, remove: impl Fn(&mut H, u32) -> Option<Value> + Shareable) -> Self {
        self.0.call("remove", Key, remove, |map, key| map.remove(&key));
        self
    }

    /// Removes a key, and says whether it was there.
    pub fn delete(mut self, delete: impl Fn(&mut H, u32) -> bool + Shareable) -> Self {
        self.0.call("delete", Key, delete, |map, key| map.remove(&key).is_some());
        self
    }

    /// A copy of a key's value.
    pub fn get(mut self, get: impl Fn(&mut H, u32) -> Option<Value> + Shareable) -> Self {
        self.0.call("get", Key, get, |map, key| map.get(&key).cloned());
        self
    }

    /// Shows a key's value, if it has one, to [`Hold::with`] through a guard or in a closure.
    pub fn borrow(mut self, borrow: impl Fn(&mut H, u32, Hold<'_, Value>) + Shareable) -> Self {
        let acquire = |map: &mut Model, key| Poll::Ready(map.get(&key).cloned());
        self.0.guard("borrow", Key, borrow, acquire, |_, _| {});
        self
    }

    /// Whether a key has a value.
    pub fn contains(mut self, contains: impl Fn(&mut H, u32) -> bool + Shareable) -> Self {
        self.0.call("contains", Key, contains, |map, key| map.contains_key(&key));
        self
    }

    /// A copy of every entry, in any order. Under contention only its memory accesses are checked.
    pub fn entries(mut self, entries: impl Fn(&mut H) -> Vec<(u32, Value)> + Shareable) -> Self {
        let object = move |map: &mut H, ()| {
            let mut entries = entries(map);
            entries.sort();
            entries
        };
        self.0
            .call("entries", (), object, |map, ()| map.clone().into_iter().collect())
            .anything_under_contention();
        self
    }

    /// How many keys it has. Under contention this may be any lower number, or up to 8 more.
    pub fn len(mut self, len: impl Fn(&mut H) -> usize + Shareable) -> Self {
        add_len(&mut self.0, len, Model::len);
        self
    }
}
