use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::Poll;

use qverify::object::{Fresh, Object, Role, Thread, Value};
use thread_local::ThreadLocal;

fn values() -> impl Into<Object> {
    let mut values = Role::shared(Arc::<ThreadLocal<Value>>::default, BTreeMap::new());
    values
        .call(
            "get_or",
            (Thread, Fresh),
            |values, (_, value)| values.get_or(|| value).clone(),
            |model, (thread, value)| model.entry(thread).or_insert(value).clone(),
        )
        // A thread with no value may be given that of a thread that has ended.
        .may_also(|model, (thread, _)| {
            let inherit = |(other, value): (&usize, &Value)| {
                let mut next = model.clone();
                next.remove(other);
                next.insert(thread, value.clone());
                (Poll::Ready(value.clone()), next)
            };
            model.iter().filter(|_| !model.contains_key(&thread)).map(inherit).collect()
        });
    values
        .call(
            "sum",
            (),
            |values, ()| values.iter().map(Value::get).sum::<u32>(),
            |model, ()| model.values().map(Value::get).sum(),
        )
        .anything_under_contention();
    values
}

qverify::main!(objects: values);
