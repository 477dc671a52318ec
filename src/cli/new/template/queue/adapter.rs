use std::sync::Arc;

use my_queue::Queue;
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

struct Mine;

impl<T: Item> Adapter<T> for Mine {
    type Producer = Arc<Queue<T>>;
    type Consumer = Arc<Queue<T>>;

    // What the queue promises. A failure that a weaker contract cures says which.
    const CONTRACT: Contract = Contract::STRICT;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(Queue::new(capacity));
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(queue.push(item))
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(queue.pop())
    }

    // What else it can do: block, time out, close, await. Each brings its own checks.
    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        // With a single producer or a single consumer, delete that side's call.
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
    }
}

qverify::main!(Mine);
