use std::sync::Arc;

use qverify::object::{Object, Value, kinds};

// Other calls that it may have: put, insert_new, get_or_insert, replace, delete, borrow, contains,
// entries, len. Give a hash map a fixed hasher, so that it resizes at the same key in every run.
pub fn map() -> impl Into<Object> {
    kinds::Map::new(Arc::<my_object::Map<u32, Value>>::default)
        .insert(|map, key, value| map.insert(key, value))
        .remove(|map, key| map.remove(&key))
        .get(|map, key| map.get(&key))
}
