use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use qverify::object::kinds::Map;
use qverify::object::{Object, Value};

/// The same in every run, so that a set-up always resizes at the same key.
type Hasher = BuildHasherDefault<DefaultHasher>;

// `len` is left out: its documentation says that it may overcount during a resize.
fn hash_map() -> impl Into<Object> {
    Map::new(Arc::<scc::HashMap<u32, Value, Hasher>>::default)
        .insert_new(|map, key, value| map.insert_sync(key, value).is_ok())
        .insert(|map, key, value| map.upsert_sync(key, value))
        .get_or_insert(|map, key, value| map.entry_sync(key).or_insert(value).get().clone())
        .remove(|map, key| map.remove_sync(&key).map(|(_, value)| value))
        .borrow(|map, key, hold| _ = map.read_sync(&key, |_, value| hold.with(value)))
        .contains(|map, key| map.contains_sync(&key))
}

fn hash_index() -> impl Into<Object> {
    Map::new(Arc::<scc::HashIndex<u32, Value, Hasher>>::default)
        .insert_new(|map, key, value| map.insert_sync(key, value).is_ok())
        .delete(|map, key| map.remove_sync(&key))
        .borrow(|map, key, hold| _ = map.peek_with(&key, |_, value| hold.with(value)))
}

fn tree_index() -> impl Into<Object> {
    Map::new(Arc::<scc::TreeIndex<u32, Value>>::default)
        .insert_new(|map, key, value| map.insert_sync(key, value).is_ok())
        .delete(|map, key| map.remove_sync(&key))
        .borrow(|map, key, hold| _ = map.peek_with(&key, |_, value| hold.with(value)))
}

qverify::main!(objects: hash_map, hash_index, tree_index);
