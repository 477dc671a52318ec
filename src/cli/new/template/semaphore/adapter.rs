use std::sync::Arc;

use qverify::object::{Object, kinds};

// A call passes `&()` to `hold.with` while it has its permits. Other calls that it may have:
// try_acquire, acquire_async, available, close.
pub fn semaphore() -> impl Into<Object> {
    kinds::Semaphore::new(2, |permits| Arc::new(my_object::Semaphore::new(permits)))
        .up_to(2)
        .acquire(|semaphore, amount, hold| {
            semaphore.acquire(amount);
            hold.with(&());
            semaphore.release(amount);
        })
        .add_permits(|semaphore, amount| semaphore.release(amount))
}
