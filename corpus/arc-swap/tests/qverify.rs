use std::sync::Arc;

use arc_swap::ArcSwap;
use qverify::object::kinds::Register;
use qverify::object::{Object, Value};

fn register() -> impl Into<Object> {
    Register::shared(|first| Arc::new(ArcSwap::from_pointee(first)))
        .store(|cell, value| cell.store(Arc::new(value)))
        .swap(|cell, value| Value::clone(&cell.swap(Arc::new(value))))
        .compare_and_set(|cell, expected, value| {
            let current = cell.load_full();
            current.get() == expected
                && Arc::ptr_eq(&cell.compare_and_swap(&current, Arc::new(value)), &current)
        })
        .load(|cell| Value::clone(&cell.load_full()))
        .borrow(|cell, hold| hold.with(&cell.load()))
}

qverify::main!(objects: register);
