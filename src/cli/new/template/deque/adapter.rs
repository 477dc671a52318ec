use qverify::object::kinds::{self, Steal};
use qverify::object::{Object, Value};

// Other calls that it may have: steal_batch, len. A thief that loses a race may give Steal::Retry.
pub fn deque() -> impl Into<Object> {
    kinds::Deque::lifo(my_object::deque::<Value>)
        .push(|owner, value| owner.push(value))
        .pop(|owner| owner.pop())
        .steal(|thief| thief.steal().map_or(Steal::Empty, Steal::Success))
}
