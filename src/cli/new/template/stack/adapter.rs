use std::sync::Arc;

use qverify::object::{Object, Value, kinds};

// Other calls that it may have: try_push, peek, is_empty, len, pop_blocking, pop_async.
pub fn stack() -> impl Into<Object> {
    kinds::Stack::new(Arc::<my_object::Stack<Value>>::default)
        .push(|stack, value| stack.push(value))
        .pop(|stack| stack.pop())
}
