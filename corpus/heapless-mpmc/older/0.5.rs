use std::sync::Arc;

use heapless::mpmc::Q4;
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

struct Mpmc;

impl<T: Item> Adapter<T> for Mpmc {
    type Producer = Arc<Q4<T>>;
    type Consumer = Arc<Q4<T>>;

    // Its documentation says that a call fails while another is under way.
    const CONTRACT: Contract =
        Contract::STRICT.fixed_capacity(4).spurious_full().spurious_empty().may_leak_on_panic();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(Q4::new());
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(queue.enqueue(item))
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(queue.dequeue())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
    }
}

qverify::main!(Mpmc);
