use std::sync::Arc;

use qverify::object::{Object, kinds};

// Other calls that it may have: put, len.
pub fn set() -> impl Into<Object> {
    kinds::Set::new(Arc::<my_object::Set<u32>>::default)
        .insert(|set, key| set.insert(key))
        .remove(|set, key| set.remove(&key))
        .contains(|set, key| set.contains(&key))
}
