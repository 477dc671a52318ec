use std::sync::Arc;

use qverify::object::{Object, kinds};

// Each call hands the number behind its guard to `access`. Another that it may have: lock_async.
pub fn lock() -> impl Into<Object> {
    kinds::Lock::new(Arc::<my_object::Mutex<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.lock().unwrap()))
        .try_lock(|lock, access| {
            if let Ok(mut guard) = lock.try_lock() {
                access.write(&mut guard);
            }
        })
}
