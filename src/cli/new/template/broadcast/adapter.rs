use my_object::NoValue;
use qverify::object::kinds::{self, Received};
use qverify::object::{Object, Value};

// What else it may have: clone_sender, clone_receiver, recv, recv_async, resubscribe.
pub fn broadcast() -> impl Into<Object> {
    kinds::Broadcast::new(2, my_object::broadcast::<Value>)
        .send(|sender, value| sender.send(value))
        .try_recv(|receiver| match receiver.try_recv() {
            Ok(value) => Received::Value(value),
            Err(NoValue::Missed(count)) => Received::Lagged(count as u64),
            Err(NoValue::Empty) => Received::Empty,
            Err(NoValue::Closed) => Received::Closed,
        })
}
