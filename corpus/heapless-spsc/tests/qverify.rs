use heapless::spsc::{Consumer, Producer, Queue};
use qverify::{Adapter, Capabilities, Contract, Half, Item, Pop, Push};

struct Spsc<const N: usize>;

impl<T: Item, const N: usize> Adapter<T> for Spsc<N> {
    type Producer = Half<Producer<'static, T>>;
    type Consumer = Half<Consumer<'static, T>>;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(N - 1).may_leak_on_panic();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        // SAFETY: only the two halves borrow the queue, and they stay in their `Half`s.
        unsafe { Half::split(Queue::<T, N>::new(), Queue::split) }
    }

    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(producer.enqueue(item))
    }

    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(consumer.dequeue())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.producer_len(|producer| producer.len()).consumer_len(|consumer| consumer.len());
        can.is_full(|producer| !producer.ready()).is_empty(|consumer| !consumer.ready());
    }
}

qverify::main!(Spsc<2>, Spsc<4>, Spsc<17>);
