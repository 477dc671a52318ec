use std::collections::BTreeMap;
use std::task::Poll;

use super::into_object;
use crate::{Caller, Fresh, Role, Shareable, Value};

/// A channel in which every receiver gets every value. A full one drops its oldest, and tells the
/// receivers that missed it. Any handle may be dropped at any time.
pub struct Broadcast<S, R> {
    sender: Role<S, Model>,
    receiver: Role<R, Model>,
}

into_object!(Broadcast<S, R>, |kind| (kind.sender, kind.receiver));

/// What a receiver got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Received {
    /// The next value.
    Value(Value),
    /// Word that it has missed this many. It goes on from the oldest that is kept.
    Lagged(u64),
    /// Nothing yet.
    Empty,
    /// Nothing, and every sender is gone.
    Closed,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Model {
    capacity: usize,
    sent: Vec<u32>,
    senders: usize,
    /// How many values each receiver is past.
    positions: BTreeMap<usize, usize>,
}

impl Model {
    fn send(&mut self, value: Value) -> bool {
        let has_receiver = !self.positions.is_empty();
        self.sent.extend(has_receiver.then(|| value.get()));
        has_receiver
    }

    fn try_recv(&mut self, receiver: usize) -> Received {
        let position = self.positions.entry(receiver).or_default();
        let missed = (self.sent.len() - *position).saturating_sub(self.capacity);
        match self.sent.get(*position) {
            Some(_) if missed > 0 => {
                *position += missed;
                Received::Lagged(missed as u64)
            }
            Some(&number) => {
                *position += 1;
                Received::Value(Value::for_model(number))
            }
            None if self.senders == 0 => Received::Closed,
            None => Received::Empty,
        }
    }

    fn recv(&mut self, receiver: usize) -> Poll<Received> {
        match self.try_recv(receiver) {
            Received::Empty => Poll::Pending,
            received => Poll::Ready(received),
        }
    }
}

impl<S: Send + 'static, R: Send + 'static> Broadcast<S, R> {
    /// One that keeps the last `capacity` values. `create` is given that, and makes both ends.
    pub fn new(capacity: usize, create: impl Fn(usize) -> (S, R) + Shareable) -> Self {
        let model = Model { capacity, sent: Vec::new(), senders: 1, positions: [(0, 0)].into() };
        let (mut sender, mut receiver) =
            Role::pair(["sender", "receiver"], move || create(capacity), model);
        sender.on_clone(|model| model.senders += 1).droppable(|model, _| model.senders -= 1);
        receiver
            .on_clone(|model| _ = model.positions.insert(model.positions.len(), 0))
            .droppable(|model, receiver| _ = model.positions.remove(&receiver));
        Self { sender, receiver }
    }

    /// Allows several senders.
    pub fn clone_sender(mut self, clone: impl Fn(&S) -> S + Shareable) -> Self {
        self.sender.cloneable(clone);
        self
    }

    /// Allows several receivers. They are made before anything is sent.
    pub fn clone_receiver(mut self, clone: impl Fn(&R) -> R + Shareable) -> Self {
        self.receiver.cloneable(clone);
        self
    }

    /// Sends a value if there is a receiver, and says whether there was.
    pub fn send(mut self, send: impl Fn(&mut S, Value) -> bool + Shareable) -> Self {
        self.sender.call("send", Fresh, send, Model::send);
        self
    }

    /// Takes the next value, if there is one.
    pub fn try_recv(mut self, try_recv: impl Fn(&mut R) -> Received + Shareable) -> Self {
        self.receiver.call("try_recv", Caller, move |it, _| try_recv(it), Model::try_recv);
        self
    }

    /// Waits for anything but `Empty`.
    pub fn recv(mut self, recv: impl Fn(&mut R) -> Received + Shareable) -> Self {
        self.receiver.blocking("recv", Caller, move |it, _| recv(it), Model::recv);
        self
    }

    /// The same as a future. Cancelling it must lose no value.
    pub fn recv_async(mut self, recv: impl AsyncFn(&mut R) -> Received + Shareable) -> Self {
        self.receiver.future(
            "recv_async",
            Caller,
            async move |it: &mut R, _| recv(it).await,
            Model::recv,
        );
        self
    }

    /// Makes a receiver that gets only what is sent from now on. It replaces the one that made it.
    pub fn resubscribe(mut self, subscribe: impl Fn(&mut R) -> R + Shareable) -> Self {
        self.receiver.call(
            "resubscribe",
            Caller,
            move |receiver, _| *receiver = subscribe(receiver),
            |model, receiver| _ = model.positions.insert(receiver, model.sent.len()),
        );
        self
    }
}
