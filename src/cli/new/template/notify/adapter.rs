use std::sync::Arc;

use qverify::object::{Object, kinds};

// Other calls that it may have: notify_all, wait_async.
pub fn notify() -> impl Into<Object> {
    kinds::Notify::new(Arc::<my_object::Notify>::default)
        .notify_one(|notify| notify.notify_one())
        .wait(|notify| notify.wait())
}
