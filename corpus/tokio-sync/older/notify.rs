use std::sync::Arc;

use qverify::object::Object;
use qverify::object::kinds::Notify;

fn notify() -> impl Into<Object> {
    Notify::new(Arc::<tokio::sync::Notify>::default)
        .notify_one(|notify| notify.notify_one())
        .notify_all(|notify| notify.notify_waiters())
        .wait_async(async |notify| notify.notified().await)
}

qverify::main!(objects: notify);
