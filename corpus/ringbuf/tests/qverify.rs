use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push};
use ringbuf::traits::{Consumer, Observer, Producer, Split};
use ringbuf::{HeapCons, HeapProd, HeapRb};

struct Heap;

impl<T: Item> Adapter<T> for Heap {
    type Producer = HeapProd<T>;
    type Consumer = HeapCons<T>;

    const CONTRACT: Contract = Contract::STRICT.may_leak_on_panic();

    fn create(capacity: usize) -> (HeapProd<T>, HeapCons<T>) {
        HeapRb::new(capacity).split()
    }

    fn try_push(producer: &mut HeapProd<T>, item: T) -> Push<T> {
        Push::or_full(producer.try_push(item))
    }

    fn try_pop(consumer: &mut HeapCons<T>) -> Pop<T> {
        Pop::or_empty(consumer.try_pop())
    }

    fn capabilities(can: &mut Capabilities<HeapProd<T>, HeapCons<T>, T>) {
        can.producer_len(|producer| producer.occupied_len());
        can.consumer_len(|consumer| consumer.occupied_len());
        can.is_full(|producer| producer.is_full()).is_empty(|consumer| consumer.is_empty());
        can.clear(|consumer| _ = consumer.clear());
        can.iterate(|consumer, visit| consumer.iter().for_each(visit));
        can.push_batch(|producer, _room, items| producer.push_iter(items.into_iter()));
        can.pop_batch(|consumer, most| consumer.pop_iter().take(most).collect());
        can.discard(|consumer, most| consumer.skip(most));
    }
}

qverify::main!(Heap);
