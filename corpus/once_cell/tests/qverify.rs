use std::sync::Arc;

use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;
use qverify::object::kinds::Once;
use qverify::object::{Object, Value};

fn once_cell() -> impl Into<Object> {
    Once::new(Arc::<OnceCell<Value>>::default)
        .get(|cell| cell.get().cloned())
        .set(|cell, value| cell.set(value).is_ok())
        .get_or_init(|cell, init| cell.get_or_init(init).clone())
        .failing_init(|cell| cell.get_or_try_init(|| Err(())).ok().cloned())
        .wait(|cell| cell.wait().clone())
}

fn once_box() -> impl Into<Object> {
    Once::new(Arc::<OnceBox<Value>>::default)
        .get(|cell| cell.get().cloned())
        .set(|cell, value| cell.set(Box::new(value)).is_ok())
        .get_or_race(|cell, value| cell.get_or_init(|| Box::new(value)).clone())
}

qverify::main!(objects: once_cell, once_box);
