use std::sync::Arc;

use concurrent_queue::{ConcurrentQueue, PopError, PushError};
use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, Room};

/// Capacity 1 has an implementation of its own, with a weaker contract.
struct Queue<const LEAST_CAPACITY: usize>;
type Unbounded = Queue<0>;
type Single = Queue<1>;
type Bounded = Queue<2>;

const ANY: Contract = Contract::STRICT.may_leak_on_panic();

impl<T: Item, const LEAST_CAPACITY: usize> Adapter<T> for Queue<LEAST_CAPACITY> {
    type Producer = Arc<ConcurrentQueue<T>>;
    type Consumer = Arc<ConcurrentQueue<T>>;

    const CONTRACT: Contract = match LEAST_CAPACITY {
        0 => ANY.unbounded(),
        1 => ANY.fixed_capacity(1).spurious_full(),
        // `force_push` moves the head before the tail, and `len` can come between the two.
        _ => ANY
            .approximate_len()
            .capacity(|capacity| (capacity > 1).then_some(Room::Items(capacity))),
    };

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(match LEAST_CAPACITY {
            0 => ConcurrentQueue::unbounded(),
            _ => ConcurrentQueue::bounded(capacity),
        });
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        match queue.push(item) {
            Ok(()) => Push::Done,
            Err(PushError::Full(_)) => Push::Full,
            Err(PushError::Closed(_)) => Push::Closed,
        }
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        match queue.pop() {
            Ok(item) => Pop::Item(item),
            Err(PopError::Empty) => Pop::Empty,
            Err(PopError::Closed) => Pop::Closed,
        }
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
        can.producer_close(|queue| _ = queue.close()).consumer_close(|queue| _ = queue.close());
        can.overwrite(|queue, item| queue.force_push(item).map_or(Push::Closed, Push::evicting));
        can.consumer_len(|queue| queue.len());
        can.is_full(|queue| queue.is_full()).is_empty(|queue| queue.is_empty());
    }
}

qverify::main!(Single, Bounded, Unbounded);
