use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, Room};
use rtrb::{Consumer, Producer, RingBuffer};

struct Ring;

impl<T: Item> Adapter<T> for Ring {
    type Producer = Producer<T>;
    type Consumer = Consumer<T>;

    const CONTRACT: Contract =
        Contract::STRICT.capacity(|capacity| Some(Room::Items(capacity))).may_leak_on_panic();

    fn create(capacity: usize) -> (Producer<T>, Consumer<T>) {
        RingBuffer::new(capacity)
    }

    fn try_push(producer: &mut Producer<T>, item: T) -> Push<T> {
        Push::or_full(producer.push(item))
    }

    fn try_pop(consumer: &mut Consumer<T>) -> Pop<T> {
        Pop::or_empty(consumer.pop().ok())
    }

    fn capabilities(can: &mut Capabilities<Producer<T>, Consumer<T>, T>) {
        can.producer_len(|producer| producer.buffer().capacity() - producer.slots());
        can.consumer_len(|consumer| consumer.slots());
        can.is_full(|producer| producer.is_full()).is_empty(|consumer| consumer.is_empty());
        can.push_batch(|producer, room, items| {
            let Ok(mut chunk) = producer.write_chunk(room) else { return 0 };
            let count = items.len();
            let (first, second) = chunk.as_mut_slices();
            first.iter_mut().chain(second).zip(items).for_each(|(slot, item)| *slot = item);
            chunk.commit(count);
            count
        });
        can.pop_batch(|consumer, most| consumer.read_chunk(most).into_iter().flatten().collect());
        can.discard(|consumer, most| {
            consumer.read_chunk(most).map(|chunk| chunk.commit_all()).map_or(0, |()| most)
        });
    }
}

qverify::main!(Ring);
