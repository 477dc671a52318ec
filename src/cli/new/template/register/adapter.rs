use std::sync::Arc;

use qverify::object::{Object, kinds};

// Other calls that it may have: swap, compare_and_set, borrow. For one with a writer's handle and a
// reader's, such as a triple buffer, start from `Register::split`.
pub fn register() -> impl Into<Object> {
    kinds::Register::shared(|first| Arc::new(my_object::Register::new(first)))
        .store(|register, value| register.store(value))
        .load(|register| register.load())
}
