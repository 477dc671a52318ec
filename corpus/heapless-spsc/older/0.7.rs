use heapless::spsc::{Consumer, Producer, Queue};
use qverify::{Adapter, Contract, Half, Item, Pop, Push};

struct Spsc<const N: usize>;

impl<T: Item, const N: usize> Adapter<T> for Spsc<N> {
    type Producer = Half<Producer<'static, T, N>>;
    type Consumer = Half<Consumer<'static, T, N>>;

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
}

qverify::main!(Spsc<2>, Spsc<4>);
