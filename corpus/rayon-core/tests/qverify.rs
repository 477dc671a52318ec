use std::sync::Arc;

use qverify::object::{Fresh, Object, Role};
use rayon_core::ThreadPoolBuilder;

/// A pool has no state: each job runs, and its result comes back.
fn pool() -> Object {
    let create = || Arc::new(ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let mut pool = Role::shared(create, ());
    pool.call("install", Fresh, |pool, value| pool.install(|| value), |(), value| value);
    pool.call("join", (), |pool, ()| pool.join(|| 1, || 2), |(), ()| (1, 2));
    pool.call("broadcast", (), |pool, ()| pool.broadcast(|it| it.index()), |(), ()| vec![0]);
    Object::from(pool).budget(0.1)
}

qverify::main!(objects: pool);
