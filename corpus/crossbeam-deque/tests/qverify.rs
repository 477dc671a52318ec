use crossbeam_deque::{Injector, Stealer, Worker};
use qverify::object::kinds::{Deque, Queue, Steal};
use qverify::object::{Object, Value};

type Ends = (Worker<Value>, Stealer<Value>);

fn ends(owner: Worker<Value>) -> Ends {
    let thief = owner.stealer();
    (owner, thief)
}

fn stolen<T, U>(steal: crossbeam_deque::Steal<T>, loot: impl FnOnce(T) -> U) -> Steal<U> {
    match steal {
        crossbeam_deque::Steal::Success(value) => Steal::Success(loot(value)),
        crossbeam_deque::Steal::Empty => Steal::Empty,
        crossbeam_deque::Steal::Retry => Steal::Retry,
    }
}

fn calls(deque: Deque<Worker<Value>, Stealer<Value>>) -> impl Into<Object> {
    deque
        .push(|owner, value| owner.push(value))
        .pop(|owner| owner.pop())
        .steal(|thief| stolen(thief.steal(), |value| value))
        .steal_batch(|thief| {
            let own = Worker::new_lifo();
            stolen(thief.steal_batch(&own), |()| std::iter::from_fn(|| own.pop()).collect())
        })
        .steal_batch(|thief| {
            let own = Worker::new_fifo();
            stolen(thief.steal_batch_and_pop(&own), |first| {
                std::iter::successors(Some(first), |_| own.pop()).collect()
            })
        })
}

fn lifo() -> impl Into<Object> {
    calls(Deque::lifo(|| ends(Worker::new_lifo())))
}

fn fifo() -> impl Into<Object> {
    calls(Deque::fifo(|| ends(Worker::new_fifo())))
}

fn injector() -> impl Into<Object> {
    Queue::new(std::sync::Arc::<Injector<Value>>::default)
        .push(|queue, value| queue.push(value))
        .pop(|queue| std::iter::repeat_with(|| queue.steal()).find(|it| !it.is_retry())?.success())
        .is_empty(|queue| queue.is_empty())
        .len(|queue| queue.len())
}

qverify::main!(objects: lifo, fifo, injector);
