use qverify::{Adapter, Contract, Item, Pop, Push};
use rtrb::{Consumer, Producer, RingBuffer};

/// The ring as a channel that is closed once `is_abandoned` says so.
struct Abandoned;

impl<T: Item> Adapter<T> for Abandoned {
    type Producer = Producer<T>;
    type Consumer = Consumer<T>;

    const CONTRACT: Contract = Contract::STRICT.closes_without_producers().may_leak_on_panic();

    fn create(capacity: usize) -> (Producer<T>, Consumer<T>) {
        RingBuffer::new(capacity)
    }

    fn try_push(producer: &mut Producer<T>, item: T) -> Push<T> {
        Push::or_full(producer.push(item))
    }

    fn try_pop(consumer: &mut Consumer<T>) -> Pop<T> {
        let answer = if consumer.is_abandoned() { Pop::or_closed } else { Pop::or_empty };
        answer(consumer.pop().ok())
    }
}

qverify::main!(Abandoned);
