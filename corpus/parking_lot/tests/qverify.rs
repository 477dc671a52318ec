use std::sync::Arc;

use parking_lot::{FairMutex, Mutex, RwLock, RwLockUpgradableReadGuard, RwLockWriteGuard};
use qverify::object::Object;
use qverify::object::kinds::Lock;

fn mutex() -> impl Into<Object> {
    Lock::new(Arc::<Mutex<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.lock()))
        .try_lock(|lock, access| _ = lock.try_lock().map(|mut guard| access.write(&mut guard)))
}

fn fair_mutex() -> impl Into<Object> {
    Lock::new(Arc::<FairMutex<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.lock()))
        .try_lock(|lock, access| _ = lock.try_lock().map(|mut guard| access.write(&mut guard)))
}

fn rw_lock() -> impl Into<Object> {
    Lock::new(Arc::<RwLock<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.write()))
        .try_lock(|lock, access| _ = lock.try_write().map(|mut guard| access.write(&mut guard)))
        .read(|lock, access| access.read(&lock.read()))
        .try_read(|lock, access| _ = lock.try_read().map(|guard| access.read(&guard)))
        .upgrade(|lock, access| {
            let guard = lock.upgradable_read();
            access.read(&guard);
            access.write(&mut RwLockUpgradableReadGuard::upgrade(guard));
        })
        .downgrade(|lock, access| {
            let mut guard = lock.write();
            access.write(&mut guard);
            access.read(&RwLockWriteGuard::downgrade(guard));
        })
}

qverify::main!(objects: mutex, fair_mutex, rw_lock);
