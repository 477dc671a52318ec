use std::task::Poll;

use super::into_object;
use crate::{Fresh, Role, Shareable, Value};

/// A channel for one value. Either end may be dropped at any time.
pub struct Oneshot<S, R> {
    sender: Role<Option<S>, Model>,
    receiver: Role<Option<R>, Model>,
}

into_object!(Oneshot<S, R>, |kind| (kind.sender, kind.receiver));

/// What a receiver that does not wait got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TryRecv {
    /// The value.
    Value(Value),
    /// Nothing yet.
    Empty,
    /// Nothing, and nothing will come.
    Closed,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Model {
    value: Option<Value>,
    sender_is_gone: bool,
    receiver_is_gone: bool,
}

impl Model {
    fn try_recv(&mut self) -> TryRecv {
        match self.value.take() {
            Some(value) => TryRecv::Value(value),
            None if self.sender_is_gone => TryRecv::Closed,
            None => TryRecv::Empty,
        }
    }

    /// The receiver is dropped a step after it has its answer, but by then no sender can tell.
    fn recv(&mut self, (): ()) -> Poll<Option<Value>> {
        if self.sender_is_gone { Poll::Ready(self.value.take()) } else { Poll::Pending }
    }
}

fn end<H>(handle: &mut Option<H>) -> &mut H {
    handle.as_mut().expect("no call follows the last")
}

fn take<H>(handle: &mut Option<H>) -> H {
    handle.take().expect("no call follows the last")
}

impl<S: Send + 'static, R: Send + 'static> Oneshot<S, R> {
    /// `create` makes its two ends.
    pub fn new(create: impl Fn() -> (S, R) + Shareable) -> Self {
        let create = move || {
            let (sender, receiver) = create();
            (Some(sender), Some(receiver))
        };
        let (mut sender, mut receiver) =
            Role::pair(["sender", "receiver"], create, Model::default());
        sender.droppable(|model, _| model.sender_is_gone = true);
        receiver.droppable(|model, _| model.receiver_is_gone = true);
        Self { sender, receiver }
    }

    /// Sends the value, and says whether the receiver was still there.
    pub fn send(mut self, send: impl Fn(S, Value) -> bool + Shareable) -> Self {
        let model = |model: &mut Model, value| {
            (model.value, model.sender_is_gone) = (Some(value), true);
            !model.receiver_is_gone
        };
        self.sender
            .call("send", Fresh, move |sender, value| send(take(sender), value), model)
            .last();
        self
    }

    /// Whether the receiver is gone.
    pub fn is_closed(mut self, is_closed: impl Fn(&mut S) -> bool + Shareable) -> Self {
        self.sender.call(
            "is_closed",
            (),
            move |it, ()| is_closed(end(it)),
            |it, ()| it.receiver_is_gone,
        );
        self
    }

    /// A future that ends once the receiver is gone.
    pub fn closed(mut self, closed: impl AsyncFn(&mut S) + Shareable) -> Self {
        let object = async move |sender: &mut Option<S>, ()| closed(end(sender)).await;
        self.sender.future("closed", (), object, |model, ()| {
            if model.receiver_is_gone { Poll::Ready(()) } else { Poll::Pending }
        });
        self
    }

    /// Takes the value if it has been sent. Once this has given the value or `Closed`, the
    /// receiver is not called again: its later calls count as `Closed`.
    pub fn try_recv(mut self, try_recv: impl Fn(&mut R) -> TryRecv + Shareable) -> Self {
        let object = move |receiver: &mut Option<R>, ()| {
            let result = receiver.as_mut().map_or(TryRecv::Closed, &try_recv);
            receiver.take_if(|_| result != TryRecv::Empty);
            result
        };
        self.receiver.call("try_recv", (), object, |model, ()| model.try_recv());
        self
    }

    /// Waits for the value. It gets none if the sender is dropped.
    pub fn recv(mut self, recv: impl Fn(R) -> Option<Value> + Shareable) -> Self {
        self.receiver
            .blocking("recv", (), move |it, ()| it.take().and_then(&recv), Model::recv)
            .last();
        self
    }

    /// The same as a future that borrows the receiver, as `(&mut receiver).await` does.
    pub fn recv_async(mut self, recv: impl AsyncFn(&mut R) -> Option<Value> + Shareable) -> Self {
        let object = async move |receiver: &mut Option<R>, ()| {
            let result = recv(receiver.as_mut()?).await;
            *receiver = None;
            result
        };
        self.receiver.future("recv_async", (), object, Model::recv);
        self
    }

    /// The same as a future that owns the receiver, so that cancelling it closes the channel.
    pub fn into_future(mut self, recv: impl AsyncFn(R) -> Option<Value> + Shareable) -> Self {
        let object = async move |receiver: &mut Option<R>, ()| recv(receiver.take()?).await;
        self.receiver
            .future("into_future", (), object, Model::recv)
            .on_cancel(|model, ()| model.receiver_is_gone = true)
            .last();
        self
    }
}
