use std::sync::Arc;

use heapless::mpmc::MpMcQueue as Queue;
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};

pub struct Mpmc<const N: usize>;

impl<T: Item, const N: usize> Adapter<T> for Mpmc<N> {
    type Producer = Arc<Queue<T, N>>;
    type Consumer = Arc<Queue<T, N>>;

    // Its documentation says that a call fails while another is under way.
    const CONTRACT: Contract =
        Contract::STRICT.fixed_capacity(N).spurious_full().spurious_empty().may_leak_on_panic();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(Queue::default());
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
