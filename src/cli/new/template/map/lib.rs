//! A map to start from. Replace it with yours.

use std::collections::BTreeMap;
use std::sync::RwLock;

#[derive(Default)]
pub struct Map<K, V>(RwLock<BTreeMap<K, V>>);

impl<K: Ord, V: Clone> Map<K, V> {
    pub fn insert(&self, key: K, value: V) -> Option<V> {
        self.0.write().unwrap().insert(key, value)
    }

    pub fn remove(&self, key: &K) -> Option<V> {
        self.0.write().unwrap().remove(key)
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.0.read().unwrap().get(key).cloned()
    }
}
