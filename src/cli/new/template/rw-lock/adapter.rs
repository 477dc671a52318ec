use std::sync::Arc;

use qverify::object::{Object, kinds};

// Each call hands the number behind its guard to `access`. Others that it may have: try_lock,
// lock_async, read_async, upgrade, downgrade.
pub fn rw_lock() -> impl Into<Object> {
    kinds::Lock::new(Arc::<my_object::RwLock<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.write().unwrap()))
        .read(|lock, access| access.read(&lock.read().unwrap()))
        .try_read(|lock, access| {
            if let Ok(guard) = lock.try_read() {
                access.read(&guard);
            }
        })
}
