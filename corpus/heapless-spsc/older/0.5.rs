use std::marker::PhantomData;

use heapless::ArrayLength;
use heapless::consts::{U3, U4};
use heapless::spsc::{Consumer, Producer, Queue};
use qverify::{Adapter, Contract, Half, Item, Pop, Push};

/// A queue of `N` with `u8` indices.
struct Spsc<N>(PhantomData<N>);

impl<T: Item, N: ArrayLength<T, ArrayType: Send> + 'static> Adapter<T> for Spsc<N> {
    type Producer = Half<Producer<'static, T, N, u8>>;
    type Consumer = Half<Consumer<'static, T, N, u8>>;

    const CONTRACT: Contract = Contract::STRICT.fixed_capacity(N::USIZE).may_leak_on_panic();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        // SAFETY: only the two halves borrow the queue, and they stay in their `Half`s.
        unsafe { Half::split(Queue::<T, N, u8>::u8(), |queue| queue.split()) }
    }

    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(producer.enqueue(item))
    }

    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(consumer.dequeue())
    }
}

qverify::main!(Spsc<U3>, Spsc<U4>);
