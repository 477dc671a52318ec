use std::task::Poll;

use super::{into_object, ready_if_some};
use crate::{Hold, Role, Shareable};

/// A lock or a read-write lock around a `u64`, which starts at 0 and which each writer increments.
///
/// A `try_` call may fail whenever another call overlaps it. No order of waiters is required.
pub struct Lock<H>(Role<H, Model>);

into_object!(Lock<H>, |kind| kind.0);

/// What an adapter hands its guard's number to. If it returns without doing so, it got no guard.
pub struct Access<'a>(Hold<'a, u64>);

impl Access<'_> {
    /// Holds the lock for reading.
    pub fn read(&self, number: &u64) {
        self.0.with(number);
    }

    /// Holds the lock for writing.
    pub fn write(&self, number: &mut u64) {
        *number += 1;
        self.0.with(number);
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Model {
    number: u64,
    readers: u32,
    has_writer: bool,
    has_upgrader: bool,
}

impl Model {
    fn write(&mut self) -> Option<u64> {
        (!self.has_writer && self.readers == 0).then(|| {
            self.has_writer = true;
            self.number += 1;
            self.number
        })
    }

    fn read(&mut self) -> Option<u64> {
        (!self.has_writer).then(|| {
            self.readers += 1;
            self.number
        })
    }

    fn read_upgradably(&mut self) -> Option<u64> {
        if self.has_upgrader {
            return None;
        }
        self.read().inspect(|_| self.has_upgrader = true)
    }

    fn upgrade(&mut self) -> Option<u64> {
        if self.readers > 1 {
            return None;
        }
        (self.readers, self.has_upgrader) = (0, false);
        self.write()
    }

    fn downgrade(&mut self) -> u64 {
        (self.has_writer, self.readers) = (false, 1);
        self.number
    }

    fn end_write(&mut self, (): ()) {
        self.has_writer = false;
    }

    fn end_read(&mut self, (): ()) {
        self.readers -= 1;
    }
}

fn waiting(acquire: fn(&mut Model) -> Option<u64>) -> impl Fn(&mut Model, ()) -> Poll<Option<u64>> {
    move |model, ()| ready_if_some(acquire(model).map(Some))
}

macro_rules! acquisitions {
    ($what:literal, $blocking:ident, $immediate:ident, $future:ident, $acquire:expr, $release:expr) => {
        #[doc = concat!("Waits for the lock, and passes its number to [`Access::", $what, "`].")]
        pub fn $blocking(mut self, call: impl Fn(&mut H, Access<'_>) + Shareable) -> Self {
            self.0
                .guard(stringify!($blocking), (), adapt(call), waiting($acquire), $release)
                .allows_calls_while_held();
            self
        }

        #[doc = concat!("As [`", stringify!($blocking), "`](Self::", stringify!($blocking), "), if the lock is free.")]
        pub fn $immediate(mut self, call: impl Fn(&mut H, Access<'_>) + Shareable) -> Self {
            self.0
                .try_guard(stringify!($immediate), (), adapt(call), |model, ()| $acquire(model), $release)
                .under_contention(|_, ()| [None])
                .allows_calls_while_held();
            self
        }

        #[doc = concat!("As [`", stringify!($blocking), "`](Self::", stringify!($blocking), "), in a future.")]
        pub fn $future(mut self, call: impl AsyncFn(&mut H, Access<'_>) + Shareable) -> Self {
            let object = async move |lock: &mut H, (), hold: Hold<'_, u64>| call(lock, Access(hold)).await;
            self.0
                .future_guard(stringify!($future), (), object, waiting($acquire), $release)
                .allows_calls_while_held();
            self
        }
    };
}

fn adapt<H>(call: impl Fn(&mut H, Access<'_>)) -> impl Fn(&mut H, (), Hold<'_, u64>) {
    move |lock, (), hold| call(lock, Access(hold))
}

impl<H: Clone + Send + 'static> Lock<H> {
    /// `create` makes it around the number 0, and each thread gets a clone of the handle.
    pub fn new(create: impl Fn() -> H + Shareable) -> Self {
        Self(Role::shared(create, Model::default()))
    }

    acquisitions!("write", lock, try_lock, lock_async, Model::write, Model::end_write);
    acquisitions!("read", read, try_read, read_async, Model::read, Model::end_read);

    /// Takes an upgradable read guard for [`Access::read`], and upgrades it for [`Access::write`].
    pub fn upgrade(mut self, call: impl Fn(&mut H, Access<'_>) + Shareable) -> Self {
        self.0
            .guard(
                "upgradable_read",
                (),
                adapt(call),
                waiting(Model::read_upgradably),
                Model::end_write,
            )
            .then("upgrade", |model, ()| ready_if_some(model.upgrade()));
        self
    }

    /// Takes a write guard for [`Access::write`], and downgrades it for [`Access::read`].
    pub fn downgrade(mut self, call: impl Fn(&mut H, Access<'_>) + Shareable) -> Self {
        self.0
            .guard("write_then_read", (), adapt(call), waiting(Model::write), Model::end_read)
            .then("downgrade", |model, ()| Poll::Ready(model.downgrade()));
        self
    }
}
