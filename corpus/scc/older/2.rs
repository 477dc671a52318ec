use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use qverify::object::kinds::Map;
use qverify::object::{Object, Value};

fn hash_map() -> impl Into<Object> {
    Map::new(Arc::<scc::HashMap<u32, Value, BuildHasherDefault<DefaultHasher>>>::default)
        .insert_new(|map, key, value| map.insert(key, value).is_ok())
        .insert(|map, key, value| map.upsert(key, value))
        .remove(|map, key| map.remove(&key).map(|(_, value)| value))
        .borrow(|map, key, hold| _ = map.read(&key, |_, value| hold.with(value)))
        .contains(|map, key| map.contains(&key))
}

qverify::main!(objects: hash_map);
