use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use dashmap::{DashMap, DashSet};
use qverify::object::kinds::{Map, Set};
use qverify::object::{Object, Value};

/// The same in every run, so that a set-up always resizes at the same key.
type Hasher = BuildHasherDefault<DefaultHasher>;

fn map() -> impl Into<Object> {
    Map::new(|| Arc::new(DashMap::<u32, Value, _>::with_hasher_and_shard_amount(Hasher::new(), 2)))
        .insert(|map, key, value| map.insert(key, value))
        .get_or_insert(|map, key, value| map.entry(key).or_insert(value).downgrade().clone())
        .replace(|map, key, value| Some(std::mem::replace(&mut *map.get_mut(&key)?, value)))
        .remove(|map, key| map.remove(&key).map(|(_, value)| value))
        .borrow(|map, key, hold| _ = map.get(&key).inspect(|value| hold.with(value)))
        .contains(|map, key| map.contains_key(&key))
        .entries(|map| map.iter().map(|entry| (*entry.key(), entry.value().clone())).collect())
        .len(|map| map.len())
}

fn set() -> impl Into<Object> {
    Set::new(Arc::<DashSet<u32, Hasher>>::default)
        .insert(|set, key| set.insert(key))
        .remove(|set, key| set.remove(&key).is_some())
        .contains(|set, key| set.contains(&key))
}

qverify::main!(objects: map, set);
