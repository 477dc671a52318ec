//! The one planted fault that no primitive can bring about, as it depends on the queue's length.

use std::{collections::VecDeque, marker::PhantomData};

use queue::{Shared, primitives::Primitives};
use qverify::{Adapter, Capabilities, Item, Pop, Push};

/// With two consumers asleep, the second of two pushes wakes nobody.
pub(super) struct NotifiesOnlyWhenEmpty<P>(PhantomData<P>);

pub(super) struct Textbook<T: Item, P: Primitives> {
    items: P::Mutex<VecDeque<T>>,
    has_items: P::Condvar,
    capacity: usize,
}

impl<T: Item, P: Primitives> Adapter<T> for NotifiesOnlyWhenEmpty<P> {
    type Producer = Shared<Textbook<T, P>, P>;
    type Consumer = Shared<Textbook<T, P>, P>;

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Shared::new(Textbook {
            items: P::mutex(VecDeque::new()),
            has_items: P::condvar(),
            capacity,
        });
        (queue.clone(), queue)
    }

    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        let mut items = P::lock(&queue.items);
        if items.len() == queue.capacity {
            return Push::Full;
        }
        if items.is_empty() {
            P::notify_one(&queue.has_items);
        }
        items.push_back(item);
        Push::Done
    }

    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(P::lock(&queue.items).pop_front())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Shared::clone).clone_consumer(Shared::clone);
        can.pop(|queue| {
            Pop::or_empty(
                P::wait_while(&queue.has_items, P::lock(&queue.items), None, VecDeque::is_empty)
                    .pop_front(),
            )
        });
    }
}
