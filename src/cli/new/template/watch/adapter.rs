use qverify::object::{Object, Value, kinds};

// What else it may have: clone_sender, clone_receiver, send, borrow, changed, closed.
pub fn watch() -> impl Into<Object> {
    kinds::Watch::new(my_object::watch::<Value>)
        .replace(|sender, value| sender.replace(value))
        .has_changed(|receiver| receiver.has_changed())
        .update(|receiver| receiver.update())
}
