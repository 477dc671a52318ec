use std::sync::Arc;

use crossbeam_queue::{ArrayQueue, SegQueue};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

struct Array;

impl<T: Item> Adapter<T> for Array {
    type Producer = Arc<ArrayQueue<T>>;
    type Consumer = Arc<ArrayQueue<T>>;

    // `force_push` moves the head before the tail, and `len` can come between the two.
    const CONTRACT: Contract = Contract::STRICT.approximate_len().may_leak_on_panic();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(ArrayQueue::new(capacity));
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(queue.push(item))
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(queue.pop())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
        can.overwrite(|queue, item| Push::evicting(queue.force_push(item)));
        can.consumer_len(|queue| queue.len());
        can.is_full(|queue| queue.is_full()).is_empty(|queue| queue.is_empty());
    }
}

struct Seg;

impl<T: Item> Adapter<T> for Seg {
    type Producer = Arc<SegQueue<T>>;
    type Consumer = Arc<SegQueue<T>>;

    const CONTRACT: Contract = Contract::STRICT.unbounded().may_leak_on_panic();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(SegQueue::new());
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        queue.push(item);
        Push::Done
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(queue.pop())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
        can.consumer_len(|queue| queue.len()).is_empty(|queue| queue.is_empty());
    }
}

qverify::main!(Array, Seg);
