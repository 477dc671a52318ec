use qverify::object::{Object, Value, kinds};

// Other calls that it may have: try_recv, recv_async, into_future, is_closed, closed.
pub fn oneshot() -> impl Into<Object> {
    kinds::Oneshot::new(my_object::oneshot::<Value>)
        .send(|sender, value| sender.send(value).is_ok())
        .recv(|receiver| receiver.recv().ok())
}
