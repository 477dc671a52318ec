use std::task::Poll;

use super::into_object;
use crate::{Fresh, Hold, Role, Shareable, Value};

/// One value that writers replace and readers read, as in arc-swap, a seqlock or a triple buffer.
pub struct Register<W, R> {
    writer: Role<W, Model>,
    reader: Role<R, Model>,
}

into_object!(Register<W, R>, |kind| (kind.writer, kind.reader));

/// `None` once it has been closed.
type Model = Option<Value>;

impl<H: Clone + Send + 'static> Register<H, H> {
    /// One that any thread may write and read, through a clone of the handle. `create` is given the
    /// first value.
    pub fn shared(create: impl Fn(Value) -> H + Shareable) -> Self {
        let mut register = Self::split(move |first| {
            let handle = create(first);
            (handle.clone(), handle)
        });
        register.writer.cloneable(H::clone);
        register.clone_reader(H::clone)
    }
}

impl<W: Send + 'static, R: Send + 'static> Register<W, R> {
    /// One with a writer's handle and a reader's. `create` is given the first value.
    pub fn split(create: impl Fn(Value) -> (W, R) + Shareable) -> Self {
        let create = move || create(Value::default());
        let (writer, reader) = Role::pair(["writer", "reader"], create, Some(Value::for_model(0)));
        Self { writer, reader }
    }

    /// Allows several readers.
    pub fn clone_reader(mut self, clone: impl Fn(&R) -> R + Shareable) -> Self {
        self.reader.cloneable(clone);
        self
    }

    /// Lets the handles be dropped during a race. Readers keep the last value.
    pub fn droppable(mut self) -> Self {
        self.writer.droppable(|_, _| {});
        self.reader.droppable(|_, _| {});
        self
    }

    /// The same for a register whose readers get nothing once its one writer is dropped.
    pub fn closes_with_writer(mut self) -> Self {
        self.writer.droppable(|model, _| *model = None);
        self.reader.droppable(|_, _| {});
        self
    }

    /// Replaces the value.
    pub fn store(mut self, store: impl Fn(&mut W, Value) + Shareable) -> Self {
        self.writer.call("store", Fresh, store, |model, value| *model = Some(value));
        self
    }

    /// Replaces the value, and returns the old one.
    pub fn swap(mut self, swap: impl Fn(&mut W, Value) -> Value + Shareable) -> Self {
        self.writer
            .call("swap", Fresh, swap, |model, value| model.replace(value).unwrap_or_default());
        self
    }

    /// Replaces the value if it has the given number, and says whether it did.
    pub fn compare_and_set(mut self, set: impl Fn(&mut W, u32, Value) -> bool + Shareable) -> Self {
        self.writer.call(
            "compare_and_set",
            (0..3, Fresh),
            move |writer, (expected, value)| set(writer, expected, value),
            |model, (expected, value)| {
                model.as_mut().filter(|old| old.get() == expected).map(|old| *old = value).is_some()
            },
        );
        self
    }

    /// A copy of the value, as a `Value`; or as an `Option` of one, if the register closes.
    pub fn load<V: Into<Option<Value>>>(mut self, load: impl Fn(&mut R) -> V + Shareable) -> Self {
        self.reader.call(
            "load",
            (),
            move |reader, ()| load(reader).into(),
            |model, ()| model.clone(),
        );
        self
    }

    /// Shows the value to [`Hold::with`] through a guard.
    pub fn borrow(mut self, borrow: impl Fn(&mut R, Hold<'_, Value>) + Shareable) -> Self {
        self.reader.guard(
            "borrow",
            (),
            move |reader, (), hold| borrow(reader, hold),
            |model, ()| Poll::Ready(model.clone()),
            |_, ()| {},
        );
        self
    }
}
