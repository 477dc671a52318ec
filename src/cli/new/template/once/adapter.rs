use std::sync::Arc;

use qverify::object::{Object, Value, kinds};

// Other calls that it may have: failing_init, get_or_race.
pub fn once() -> impl Into<Object> {
    kinds::Once::new(Arc::<my_object::OnceLock<Value>>::default)
        .get(|cell| cell.get().cloned())
        .set(|cell, value| cell.set(value).is_ok())
        .get_or_init(|cell, init| cell.get_or_init(init).clone())
        .wait(|cell| cell.wait().clone())
}
