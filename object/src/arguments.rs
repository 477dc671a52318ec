//! Where the arguments of a call come from.

use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};

use crate::Value;

pub(crate) const MOST_ARGUMENTS: usize = 4;

/// How the generator chooses the arguments of a call. The object and the model get equal ones.
///
/// | Write | The call gets |
/// |---|---|
/// | `()` | Nothing |
/// | `0..3`, `1..=2` | An integer of that range |
/// | `["a", "b"]` | One of these |
/// | [`Fresh`] | A [`Value`] that no other call gets |
/// | [`Key`] | A key for a map or a set |
/// | [`Caller`], [`Thread`] | The number of the handle, or of the thread, that makes the call |
/// | `(Key, Fresh)` | A tuple of up to four of these |
pub trait Arguments: Clone + Send + Sync + 'static {
    /// What the call gets.
    type Value: Debug;

    #[doc(hidden)]
    fn domains(&self, domains: &mut Vec<Domain>);

    #[doc(hidden)]
    fn value(&self, numbers: &mut Numbers) -> Self::Value;

    #[doc(hidden)]
    fn show(&self, numbers: &mut Numbers, texts: &mut Vec<String>) {
        texts.push(format!("{:?}", self.value(numbers)));
    }
}

/// What one number of a call's arguments stands for.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Between(i32, i32),
    Key,
    Fresh,
    Caller,
    Thread,
}

impl Domain {
    /// Whether a scenario states the number. The others follow from the call's place.
    pub(crate) fn is_chosen(self) -> bool {
        matches!(self, Self::Between(..) | Self::Key)
    }

    pub(crate) fn least(self) -> i32 {
        if let Self::Between(least, _) = self { least } else { 0 }
    }
}

/// The arguments of one call, as a number for each [`Domain`].
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Numbers {
    numbers: [i32; MOST_ARGUMENTS],
    taken: usize,
    is_for_model: bool,
}

impl Numbers {
    pub(crate) fn for_object(numbers: [i32; MOST_ARGUMENTS]) -> Self {
        Self { numbers, taken: 0, is_for_model: false }
    }

    pub(crate) fn for_model(numbers: [i32; MOST_ARGUMENTS]) -> Self {
        Self { numbers, taken: 0, is_for_model: true }
    }

    fn take(&mut self) -> i32 {
        self.taken += 1;
        self.numbers[self.taken - 1]
    }
}

/// A [`Value`] that no other call of the scenario gets. They count from 1.
#[derive(Clone, Copy, Debug)]
pub struct Fresh;

/// A `u32` key. Racing calls share a few keys, and a long set-up fills the object with many.
#[derive(Clone, Copy, Debug)]
pub struct Key;

/// The number of the calling handle among those of its role, from 0. A handle makes one call at a
/// time, so a model can keep a reader's position or a waiter's place in line under this number.
#[derive(Clone, Copy, Debug)]
pub struct Caller;

/// The number of the calling thread: 0 for the one that sets up, and from 1 for those that race.
#[derive(Clone, Copy, Debug)]
pub struct Thread;

impl Arguments for Fresh {
    type Value = Value;

    fn domains(&self, domains: &mut Vec<Domain>) {
        domains.push(Domain::Fresh);
    }

    fn value(&self, numbers: &mut Numbers) -> Value {
        let number = numbers.take().cast_unsigned();
        if numbers.is_for_model { Value::for_model(number) } else { Value::new(number) }
    }
}

impl Arguments for Key {
    type Value = u32;

    fn domains(&self, domains: &mut Vec<Domain>) {
        domains.push(Domain::Key);
    }

    fn value(&self, numbers: &mut Numbers) -> u32 {
        numbers.take().cast_unsigned()
    }
}

macro_rules! place {
    ($($name:ident),+) => {$(
        impl Arguments for $name {
            type Value = usize;

            fn domains(&self, domains: &mut Vec<Domain>) {
                domains.push(Domain::$name);
            }

            fn value(&self, numbers: &mut Numbers) -> usize {
                numbers.take() as usize
            }

            // A timeline shows the handle and the thread anyway.
            fn show(&self, numbers: &mut Numbers, _texts: &mut Vec<String>) {
                numbers.take();
            }
        }
    )+};
}

place!(Caller, Thread);

/// An integer type, of which a range can be a call's [`Arguments`].
pub trait Integer: Copy + Debug + Send + Sync + TryFrom<i32> + TryInto<i32> + 'static {}

impl<T: Copy + Debug + Send + Sync + TryFrom<i32> + TryInto<i32> + 'static> Integer for T {}

fn bound(bound: impl Integer) -> i32 {
    let advice = "a range of arguments must lie within i32; list larger ones, as in [0, u64::MAX]";
    bound.try_into().ok().expect(advice)
}

fn between(least: i32, most: i32) -> Domain {
    assert!(least <= most, "a call has an empty range or list of arguments");
    Domain::Between(least, most)
}

fn integer<T: Integer>(numbers: &mut Numbers) -> T {
    T::try_from(numbers.take()).ok().expect("a plan holds each argument to its range")
}

impl<T: Integer> Arguments for Range<T> {
    type Value = T;

    fn domains(&self, domains: &mut Vec<Domain>) {
        domains.push(between(bound(self.start), bound(self.end) - 1));
    }

    fn value(&self, numbers: &mut Numbers) -> T {
        integer(numbers)
    }
}

impl<T: Integer> Arguments for RangeInclusive<T> {
    type Value = T;

    fn domains(&self, domains: &mut Vec<Domain>) {
        domains.push(between(bound(*self.start()), bound(*self.end())));
    }

    fn value(&self, numbers: &mut Numbers) -> T {
        integer(numbers)
    }
}

impl<T: Clone + Debug + Send + Sync + 'static, const N: usize> Arguments for [T; N] {
    type Value = T;

    fn domains(&self, domains: &mut Vec<Domain>) {
        domains.push(between(0, bound(N) - 1));
    }

    fn value(&self, numbers: &mut Numbers) -> T {
        self[numbers.take() as usize].clone()
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no parts")]
        impl<$($part: Arguments),*> Arguments for ($($part,)*) {
            type Value = ($($part::Value,)*);

            fn domains(&self, domains: &mut Vec<Domain>) {
                $(self.$index.domains(domains);)*
            }

            fn value(&self, numbers: &mut Numbers) -> Self::Value {
                ($(self.$index.value(numbers),)*)
            }

            fn show(&self, numbers: &mut Numbers, texts: &mut Vec<String>) {
                $(self.$index.show(numbers, texts);)*
            }
        }
    };
}

tuple!();
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
