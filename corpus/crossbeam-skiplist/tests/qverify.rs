use std::sync::Arc;

use crossbeam_skiplist::SkipMap;
use qverify::object::kinds::Map;
use qverify::object::{Object, Value};

fn lookups() -> Map<Arc<SkipMap<u32, Value>>> {
    Map::new(Arc::<SkipMap<u32, Value>>::default)
        .get_or_insert(|map, key, value| map.get_or_insert(key, value).value().clone())
        .get(|map, key| map.get(&key).map(|entry| entry.value().clone()))
        .entries(|map| map.iter().map(|entry| (*entry.key(), entry.value().clone())).collect())
}

// `insert` and `remove` each have a known fault, and get an object each so that neither hides more.

fn map() -> impl Into<Object> {
    lookups().contains(|map, key| map.contains_key(&key)).len(|map| map.len()).remove(|map, key| {
        let entry = std::iter::from_fn(|| map.get(&key)).find(|entry| entry.remove())?;
        Some(entry.value().clone())
    })
}

fn replacing() -> impl Into<Object> {
    lookups().put(|map, key, value| drop(map.insert(key, value)))
}

fn removing() -> impl Into<Object> {
    lookups().remove(|map, key| map.remove(&key).map(|entry| entry.value().clone()))
}

qverify::main!(objects: map, replacing, removing);
