use std::collections::BTreeMap;
use std::task::Poll;

use super::into_object;
use crate::{Caller, Fresh, Hold, Role, Shareable, Value};

/// A channel that keeps only its latest value, and tells each receiver whether it has seen that.
/// Any handle may be dropped at any time.
pub struct Watch<S, R> {
    sender: Role<S, Model>,
    receiver: Role<R, Model>,
}

into_object!(Watch<S, R>, |kind| (kind.sender, kind.receiver));

#[derive(Clone, PartialEq, Eq, Hash)]
struct Model {
    value: Value,
    senders: usize,
    /// For each receiver, whether the value is new to it.
    is_new: BTreeMap<usize, bool>,
}

impl Model {
    fn replace(&mut self, value: Value) -> Value {
        self.is_new.values_mut().for_each(|is_new| *is_new = true);
        std::mem::replace(&mut self.value, value)
    }

    fn mark_seen(&mut self, receiver: usize) -> bool {
        self.is_new.insert(receiver, false) == Some(true)
    }

    fn changed(&mut self, receiver: usize) -> Poll<bool> {
        let has_changed = self.mark_seen(receiver);
        if has_changed || self.senders == 0 { Poll::Ready(has_changed) } else { Poll::Pending }
    }
}

impl<S: Send + 'static, R: Send + 'static> Watch<S, R> {
    /// `create` is given the first value, which counts as seen, and makes both ends.
    pub fn new(create: impl Fn(Value) -> (S, R) + Shareable) -> Self {
        let model = Model { value: Value::for_model(0), senders: 1, is_new: [(0, false)].into() };
        let create = move || create(Value::default());
        let (mut sender, mut receiver) = Role::pair(["sender", "receiver"], create, model);
        sender.on_clone(|model| model.senders += 1).droppable(|model, _| model.senders -= 1);
        receiver
            .on_clone(|model| _ = model.is_new.insert(model.is_new.len(), false))
            .droppable(|model, receiver| _ = model.is_new.remove(&receiver));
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

    /// Replaces the value if there is a receiver, and says whether there was.
    pub fn send(mut self, send: impl Fn(&mut S, Value) -> bool + Shareable) -> Self {
        self.sender.call("send", Fresh, send, |model, value| {
            (!model.is_new.is_empty()).then(|| model.replace(value)).is_some()
        });
        self
    }

    /// Replaces the value in any case, and returns the old one.
    pub fn replace(mut self, replace: impl Fn(&mut S, Value) -> Value + Shareable) -> Self {
        self.sender.call("replace", Fresh, replace, Model::replace);
        self
    }

    /// A future that ends once every receiver is gone.
    pub fn closed(mut self, closed: impl AsyncFn(&mut S) + Shareable) -> Self {
        self.sender.future(
            "closed",
            (),
            async move |it: &mut S, ()| closed(it).await,
            |model, ()| {
                if model.is_new.is_empty() { Poll::Ready(()) } else { Poll::Pending }
            },
        );
        self
    }

    /// Shows the value to [`Hold::with`], and does not mark it as seen.
    pub fn borrow(mut self, borrow: impl Fn(&mut R, Hold<'_, Value>) + Shareable) -> Self {
        let acquire = |model: &mut Model, ()| Poll::Ready(Some(model.value.clone()));
        self.receiver.guard(
            "borrow",
            (),
            move |it, (), hold| borrow(it, hold),
            acquire,
            |_, ()| {},
        );
        self
    }

    /// A copy of the value, which is marked as seen.
    pub fn update(mut self, update: impl Fn(&mut R) -> Value + Shareable) -> Self {
        self.receiver.call(
            "update",
            Caller,
            move |it, _| update(it),
            |model, receiver| {
                model.mark_seen(receiver);
                model.value.clone()
            },
        );
        self
    }

    /// Whether the value is new to this receiver; `None` if every sender is gone.
    pub fn has_changed(mut self, has_changed: impl Fn(&mut R) -> Option<bool> + Shareable) -> Self {
        self.receiver.call(
            "has_changed",
            Caller,
            move |it, _| has_changed(it),
            |model, receiver| (model.senders > 0).then(|| model.is_new[&receiver]),
        );
        self
    }

    /// Waits for a new value and marks it as seen. It gives `false` if every sender is gone first.
    pub fn changed(mut self, changed: impl AsyncFn(&mut R) -> bool + Shareable) -> Self {
        self.receiver.future(
            "changed",
            Caller,
            async move |it: &mut R, _| changed(it).await,
            Model::changed,
        );
        self
    }
}
