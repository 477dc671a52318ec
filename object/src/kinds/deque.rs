use std::collections::{BTreeMap, VecDeque};
use std::task::Poll;

use super::{add_len, into_object};
use crate::{Caller, Fresh, Role, Shareable, Value};

/// A work-stealing deque: one owner pushes and pops, and thieves take the oldest values.
pub struct Deque<O, T> {
    owner: Role<O, Model>,
    thief: Role<T, Model>,
}

into_object!(Deque<O, T>, |kind| (kind.owner, kind.thief));

/// What a thief got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Steal<T> {
    /// This.
    Success(T),
    /// Nothing, as the deque was empty.
    Empty,
    /// Nothing, as it lost a race. This is allowed only if another call overlaps it.
    Retry,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Model {
    /// The oldest first.
    values: VecDeque<Value>,
    is_fifo: bool,
    /// What each thief has taken in a batch that has not returned yet.
    batches: BTreeMap<usize, Vec<Value>>,
}

impl Model {
    fn take_into_batch(&mut self, thief: usize) -> bool {
        let value = self.values.pop_front();
        value.map(|value| self.batches.entry(thief).or_default().push(value)).is_some()
    }

    fn end_batch(&mut self, thief: usize) -> Steal<Vec<Value>> {
        self.take_into_batch(thief);
        self.batches.remove(&thief).map_or(Steal::Empty, sorted)
    }
}

fn sorted(mut values: Vec<Value>) -> Steal<Vec<Value>> {
    values.sort();
    Steal::Success(values)
}

impl<O: Send + 'static, T: Clone + Send + 'static> Deque<O, T> {
    /// One whose owner pops the newest value. `create` makes it empty.
    pub fn lifo(create: impl Fn() -> (O, T) + Shareable) -> Self {
        Self::new(create, false)
    }

    /// One whose owner pops the oldest value.
    pub fn fifo(create: impl Fn() -> (O, T) + Shareable) -> Self {
        Self::new(create, true)
    }

    fn new(create: impl Fn() -> (O, T) + Shareable, is_fifo: bool) -> Self {
        let model = Model { is_fifo, ..Model::default() };
        let (owner, mut thief) = Role::pair(["owner", "thief"], create, model);
        thief.cloneable(T::clone);
        Self { owner, thief }
    }

    /// The owner adds a value.
    pub fn push(mut self, push: impl Fn(&mut O, Value) + Shareable) -> Self {
        self.owner.call("push", Fresh, push, |model, value| model.values.push_back(value));
        self
    }

    /// The owner takes a value, if there is one.
    pub fn pop(mut self, pop: impl Fn(&mut O) -> Option<Value> + Shareable) -> Self {
        self.owner.call(
            "pop",
            (),
            move |owner, ()| pop(owner),
            |model, ()| {
                if model.is_fifo { model.values.pop_front() } else { model.values.pop_back() }
            },
        );
        self
    }

    /// How many values the owner counts. Under contention this may be any lower number, or up to 8 more.
    pub fn len(mut self, len: impl Fn(&mut O) -> usize + Shareable) -> Self {
        add_len(&mut self.owner, len, |model| model.values.len());
        self
    }

    /// A thief takes the oldest value.
    pub fn steal(mut self, steal: impl Fn(&mut T) -> Steal<Value> + Shareable) -> Self {
        let model =
            |model: &mut Model, ()| model.values.pop_front().map_or(Steal::Empty, Steal::Success);
        self.thief
            .call("steal", (), move |thief, ()| steal(thief), model)
            .under_contention(|_, ()| [Steal::Retry]);
        self
    }

    /// A thief takes one or more values, each the oldest at the time. Their order does not matter.
    pub fn steal_batch(mut self, steal: impl Fn(&mut T) -> Steal<Vec<Value>> + Shareable) -> Self {
        let object = move |thief: &mut T, _| match steal(thief) {
            Steal::Success(values) => sorted(values),
            nothing => nothing,
        };
        let go_on = |model: &Model, thief| {
            let mut next = model.clone();
            next.take_into_batch(thief).then_some((Poll::Pending, next)).into_iter().collect()
        };
        self.thief
            .call("steal_batch", Caller, object, Model::end_batch)
            .may_also(go_on)
            .leads_to(|model, thief, result| {
                let last = model.batches.get(&thief).and_then(|batch| batch.last());
                let last = last.map(|value| format!("{value:?}"));
                result.split(['[', ']', ',', ' ']).any(|value| Some(value) == last.as_deref())
            })
            .under_contention(|model, thief| {
                (!model.batches.contains_key(&thief)).then_some(Steal::Retry)
            });
        self
    }
}
