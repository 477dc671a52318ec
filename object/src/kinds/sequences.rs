//! Stacks, queues and priority queues, which differ only in which value comes out next.

use std::collections::VecDeque;

use super::{add_len, into_object, ready_if_some};
use crate::{Fresh, Role, Shareable, Value};

/// The values in the order in which they would come out.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Sequence {
    values: VecDeque<u32>,
    capacity: usize,
}

macro_rules! sequence {
    ($(#[$about:meta])* $kind:ident, $arguments:expr, $value:expr, $insert:expr) => {
        $(#[$about])*
        pub struct $kind<H>(Role<H, Sequence>);

        into_object!($kind<H>, |kind| kind.0);

        impl<H: Clone + Send + 'static> $kind<H> {
            /// One with no bound. `create` makes it empty, and each thread gets a clone of the handle.
            pub fn new(create: impl Fn() -> H + Shareable) -> Self {
                Self::bounded(usize::MAX, move |_| create())
            }

            /// One that holds up to `capacity` values, which `create` is given.
            pub fn bounded(capacity: usize, create: impl Fn(usize) -> H + Shareable) -> Self {
                let model = Sequence { values: VecDeque::new(), capacity };
                Self(Role::shared(move || create(capacity), model))
            }

            fn insert(model: &mut Sequence, value: &Value) -> bool {
                let insert: fn(&mut VecDeque<u32>, u32) = $insert;
                let has_room = model.values.len() < model.capacity;
                if has_room {
                    insert(&mut model.values, value.get());
                }
                has_room
            }

            /// Adds a value. With a bound, it waits for room.
            pub fn push(mut self, push: impl Fn(&mut H, Value) + Shareable) -> Self {
                let object = move |handle: &mut H, arguments| push(handle, $value(arguments));
                let insert = |model: &mut Sequence, arguments| Self::insert(model, &$value(arguments));
                if self.0.model().capacity == usize::MAX {
                    self.0.call("push", $arguments, object, move |model, it| _ = insert(model, it));
                } else {
                    let model = move |model: &mut Sequence, it| ready_if_some(insert(model, it).then_some(()));
                    self.0.blocking("push", $arguments, object, model);
                }
                self
            }

            /// Adds a value if there is room, and says whether it did.
            pub fn try_push(mut self, push: impl Fn(&mut H, Value) -> bool + Shareable) -> Self {
                self.0.call(
                    "try_push",
                    $arguments,
                    move |handle, arguments| push(handle, $value(arguments)),
                    |model, arguments| Self::insert(model, &$value(arguments)),
                );
                self
            }

            /// Takes the next value, if there is one.
            pub fn pop(mut self, pop: impl Fn(&mut H) -> Option<Value> + Shareable) -> Self {
                let model = |model: &mut Sequence, ()| model.values.pop_front().map(Value::for_model);
                self.0.call("pop", (), move |handle, ()| pop(handle), model);
                self
            }

            /// Waits for a value, and takes it.
            pub fn pop_blocking(mut self, pop: impl Fn(&mut H) -> Value + Shareable) -> Self {
                self.0.blocking("pop_blocking", (), move |handle, ()| pop(handle), Sequence::await_next);
                self
            }

            /// The same as a future. Cancelling it must lose no value.
            pub fn pop_async(mut self, pop: impl AsyncFn(&mut H) -> Value + Shareable) -> Self {
                let object = async move |handle: &mut H, ()| pop(handle).await;
                self.0.future("pop_async", (), object, Sequence::await_next);
                self
            }

            /// A copy of the next value, if there is one.
            pub fn peek(mut self, peek: impl Fn(&mut H) -> Option<Value> + Shareable) -> Self {
                let model = |model: &mut Sequence, ()| model.values.front().copied().map(Value::for_model);
                self.0.call("peek", (), move |handle, ()| peek(handle), model);
                self
            }

            /// Whether it holds no value.
            pub fn is_empty(mut self, is_empty: impl Fn(&mut H) -> bool + Shareable) -> Self {
                self.0.call("is_empty", (), move |it, ()| is_empty(it), |it, ()| it.values.is_empty());
                self
            }

            /// How many values it holds. Under contention this may be any lower number, or up to 8 more.
            pub fn len(mut self, len: impl Fn(&mut H) -> usize + Shareable) -> Self {
                add_len(&mut self.0, len, |model| model.values.len());
                self
            }
        }
    };
}

impl Sequence {
    fn await_next(&mut self, (): ()) -> std::task::Poll<Value> {
        ready_if_some(self.values.pop_front().map(Value::for_model))
    }
}

/// Far enough apart for the fresh values of the longest scenario.
const PRIORITY_STEP: u32 = 10_000;

fn prioritised((priority, fresh): (u32, Value)) -> Value {
    Value::new(priority * PRIORITY_STEP + fresh.get())
}

sequence!(
    /// Last in, first out.
    Stack,
    Fresh,
    std::convert::identity::<Value>,
    VecDeque::push_front
);

sequence!(
    /// First in, first out. A channel that closes, or takes batches or permits, gets more checks
    /// from a queue [`Adapter`](oracle::Adapter).
    Queue,
    Fresh,
    std::convert::identity::<Value>,
    VecDeque::push_back
);

sequence!(
    /// The greatest value comes out first, as from a `BinaryHeap`. No two values are equal. For a
    /// queue that gives the least, store each value in a `Reverse`.
    PriorityQueue,
    (0..4u32, Fresh),
    prioritised,
    |values, value| values.insert(values.partition_point(|&other| other > value), value)
);
