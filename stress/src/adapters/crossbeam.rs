use std::sync::Arc;

use crossbeam_channel::{
    Receiver, RecvTimeoutError, SendTimeoutError, Sender, TryRecvError, TrySendError,
};
use crossbeam_queue::ArrayQueue;
use oracle::{Adapter, Capabilities, Contract, Item, Pop, Push};

/// crossbeam's `ArrayQueue`.
pub struct CrossbeamQueue;

impl<T: Item> Adapter<T> for CrossbeamQueue {
    type Producer = Arc<ArrayQueue<T>>;
    type Consumer = Arc<ArrayQueue<T>>;

    // `force_push` moves the head before the tail, and `len` can come between the two.
    const CONTRACT: Contract = Contract::STRICT.approximate_len().may_leak_on_panic();

    fn create(capacity: usize) -> (Self::Producer, Self::Consumer) {
        let queue = Arc::new(ArrayQueue::new(capacity));
        (queue.clone(), queue)
    }

    #[inline]
    fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_full(queue.push(item))
    }

    #[inline]
    fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
        Pop::or_empty(queue.pop())
    }

    #[inline]
    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(Arc::clone).clone_consumer(Arc::clone);
        can.overwrite(|queue, item| Push::evicting(queue.force_push(item)));
        can.consumer_len(|queue| queue.len());
    }
}

/// crossbeam's bounded channel.
pub struct CrossbeamChannel;

impl<T: Item> Adapter<T> for CrossbeamChannel {
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract =
        Contract::STRICT.rendezvous_at_zero().closes_on_drop().may_leak_on_panic();

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        crossbeam_channel::bounded(capacity)
    }

    #[inline]
    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        match sender.try_send(item) {
            Ok(()) => Push::Done,
            Err(TrySendError::Full(_)) => Push::Full,
            Err(TrySendError::Disconnected(_)) => Push::Closed,
        }
    }

    #[inline]
    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        match receiver.try_recv() {
            Ok(item) => Pop::Item(item),
            Err(TryRecvError::Empty) => Pop::Empty,
            Err(TryRecvError::Disconnected) => Pop::Closed,
        }
    }

    #[inline]
    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone).clone_consumer(Receiver::clone);
        can.push(|sender, item| Push::or_closed(sender.send(item)));
        can.pop(|receiver| Pop::or_closed(receiver.recv().ok()));
        can.push_timeout(|sender, item, timeout| match sender.send_timeout(item, timeout) {
            Ok(()) => Push::Done,
            Err(SendTimeoutError::Timeout(_)) => Push::TimedOut,
            Err(SendTimeoutError::Disconnected(_)) => Push::Closed,
        });
        can.pop_timeout(|receiver, timeout| match receiver.recv_timeout(timeout) {
            Ok(item) => Pop::Item(item),
            Err(RecvTimeoutError::Timeout) => Pop::TimedOut,
            Err(RecvTimeoutError::Disconnected) => Pop::Closed,
        });
        can.consumer_len(|receiver| receiver.len());
    }
}
