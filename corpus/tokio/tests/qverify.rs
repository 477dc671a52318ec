use qverify::{Adapter, Capabilities, Contract, Item, Pop, Push, Reserve};
use tokio::sync::mpsc::error::{TryRecvError, TrySendError};
use tokio::sync::mpsc::{self, OwnedPermit, Receiver, Sender, UnboundedReceiver, UnboundedSender};

// A send takes its room first and queues its item later, and other calls can see the gap.
const EITHER: Contract = Contract::STRICT.closes_on_drop().spurious_full().spurious_empty();

struct Bounded;

impl<T: Item> Adapter<T> for Bounded {
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract = EITHER;

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        mpsc::channel(capacity)
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        match sender.try_send(item) {
            Ok(()) => Push::Done,
            Err(TrySendError::Full(_)) => Push::Full,
            Err(TrySendError::Closed(_)) => Push::Closed,
        }
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        popped(receiver.try_recv())
    }

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone).consumer_close(Receiver::close);
        can.push(|sender, item| Push::or_closed(sender.blocking_send(item)));
        can.pop(|receiver| Pop::or_closed(receiver.blocking_recv()));
        can.push_async(|sender, item| Push::or_closed_later(sender.send(item)));
        can.pop_async(|receiver| Box::pin(async { Pop::or_closed(receiver.recv().await) }));
        can.consumer_len(|receiver| receiver.len()).is_empty(|receiver| receiver.is_empty());
        can.pop_many_async(|receiver, buffer, most| Box::pin(receiver.recv_many(buffer, most)));
        can.reserve(|sender| match sender.try_reserve() {
            Ok(permit) => Reserve::Permit(Box::new(|item| permit.send(item))),
            Err(TrySendError::Full(())) => Reserve::Full,
            Err(TrySendError::Closed(())) => Reserve::Closed,
        });
    }
}

/// The bounded channel, with owned permits that are given back by `release`.
struct Releasing;

struct Permit<T>(Option<OwnedPermit<T>>);

impl<T> Permit<T> {
    fn send(mut self, item: T) {
        self.0.take().map(|permit| permit.send(item));
    }
}

impl<T> Drop for Permit<T> {
    fn drop(&mut self) {
        self.0.take().map(OwnedPermit::release);
    }
}

impl<T: Item> Adapter<T> for Releasing {
    type Producer = Sender<T>;
    type Consumer = Receiver<T>;

    const CONTRACT: Contract = EITHER;

    fn create(capacity: usize) -> (Sender<T>, Receiver<T>) {
        mpsc::channel(capacity)
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Push<T> {
        Bounded::try_push(sender, item)
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Pop<T> {
        popped(receiver.try_recv())
    }

    fn capabilities(can: &mut Capabilities<Sender<T>, Receiver<T>, T>) {
        can.clone_producer(Sender::clone).consumer_close(Receiver::close);
        can.pop_async(|receiver| Box::pin(async { Pop::or_closed(receiver.recv().await) }));
        can.reserve(|sender| match sender.clone().try_reserve_owned().map(Some).map(Permit) {
            Ok(permit) => Reserve::Permit(Box::new(|item| permit.send(item))),
            Err(TrySendError::Full(_)) => Reserve::Full,
            Err(TrySendError::Closed(_)) => Reserve::Closed,
        });
    }
}

struct Unbounded;

impl<T: Item> Adapter<T> for Unbounded {
    type Producer = UnboundedSender<T>;
    type Consumer = UnboundedReceiver<T>;

    const CONTRACT: Contract = EITHER.unbounded();

    fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
        mpsc::unbounded_channel()
    }

    fn try_push(sender: &mut Self::Producer, item: T) -> Push<T> {
        Push::or_closed(sender.send(item))
    }

    fn try_pop(receiver: &mut Self::Consumer) -> Pop<T> {
        popped(receiver.try_recv())
    }

    fn capabilities(can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {
        can.clone_producer(UnboundedSender::clone).consumer_close(UnboundedReceiver::close);
        can.push(Self::try_push).pop(|receiver| Pop::or_closed(receiver.blocking_recv()));
        can.pop_async(|receiver| Box::pin(async { Pop::or_closed(receiver.recv().await) }));
        can.consumer_len(|receiver| receiver.len()).is_empty(|receiver| receiver.is_empty());
    }
}

fn popped<T>(result: Result<T, TryRecvError>) -> Pop<T> {
    match result {
        Ok(item) => Pop::Item(item),
        Err(TryRecvError::Empty) => Pop::Empty,
        Err(TryRecvError::Disconnected) => Pop::Closed,
    }
}

qverify::main!(Bounded, Releasing, Unbounded);
