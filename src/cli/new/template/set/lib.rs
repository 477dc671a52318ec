//! A set to start from. Replace it with yours.

use std::collections::BTreeSet;
use std::sync::RwLock;

#[derive(Default)]
pub struct Set<K>(RwLock<BTreeSet<K>>);

impl<K: Ord> Set<K> {
    pub fn insert(&self, key: K) -> bool {
        self.0.write().unwrap().insert(key)
    }

    pub fn remove(&self, key: &K) -> bool {
        self.0.write().unwrap().remove(key)
    }

    pub fn contains(&self, key: &K) -> bool {
        self.0.read().unwrap().contains(key)
    }
}
