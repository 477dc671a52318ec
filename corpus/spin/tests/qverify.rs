use std::sync::Arc;

use qverify::object::kinds::{Lock, Once};
use qverify::object::{Object, Value};

fn mutex() -> impl Into<Object> {
    Lock::new(Arc::<spin::Mutex<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.lock()))
        .try_lock(|lock, access| _ = lock.try_lock().map(|mut guard| access.write(&mut guard)))
}

fn rw_lock() -> impl Into<Object> {
    Lock::new(Arc::<spin::RwLock<u64>>::default)
        .lock(|lock, access| access.write(&mut lock.write()))
        .try_lock(|lock, access| _ = lock.try_write().map(|mut guard| access.write(&mut guard)))
        .read(|lock, access| access.read(&lock.read()))
        .try_read(|lock, access| _ = lock.try_read().map(|guard| access.read(&guard)))
}

fn once() -> impl Into<Object> {
    Once::new(|| Arc::new(spin::Once::<Value>::new()))
        .get_or_init(|once, init| once.call_once(init).clone())
}

qverify::main!(objects: mutex, rw_lock, once);
