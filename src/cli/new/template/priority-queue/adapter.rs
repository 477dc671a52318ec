use std::sync::Arc;

use qverify::object::{Object, Value, kinds};

// Other calls that it may have: try_push, peek, is_empty, len, pop_blocking, pop_async.
// If the least value comes out first, store each in a `Reverse`.
pub fn priority_queue() -> impl Into<Object> {
    kinds::PriorityQueue::new(Arc::<my_object::PriorityQueue<Value>>::default)
        .push(|queue, value| queue.push(value))
        .pop(|queue| queue.pop_greatest())
}
