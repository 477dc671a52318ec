//! Ready-made specifications. Each has its model, and needs only the calls that the object offers.
//!
//! ```
//! use std::sync::{Arc, Mutex};
//!
//! use object::kinds::Stack;
//! use object::{Object, Value};
//!
//! fn stack() -> impl Into<Object> {
//!     Stack::new(Arc::<Mutex<Vec<Value>>>::default)
//!         .push(|stack, value| stack.lock().unwrap().push(value))
//!         .pop(|stack| stack.lock().unwrap().pop())
//! }
//!
//! assert_eq!(stack().into().call_names(), ["push", "pop"]);
//! ```
//!
//! Give a method again for each variant of a call: the second `pop` is named `pop_2`.

mod broadcast;
mod deque;
mod lock;
mod map;
mod notify;
mod once;
mod oneshot;
mod register;
mod semaphore;
mod sequences;
mod set;
mod watch;

use std::ops::RangeInclusive;
use std::task::Poll;

pub use broadcast::{Broadcast, Received};
pub use deque::{Deque, Steal};
pub use lock::{Access, Lock};
pub use map::Map;
pub use notify::Notify;
pub use once::Once;
pub use oneshot::{Oneshot, TryRecv};
pub use register::Register;
pub use semaphore::Semaphore;
pub use sequences::{PriorityQueue, Queue, Stack};
pub use set::Set;
pub use watch::Watch;

use crate::{Model, Role, Shareable};

/// A model's answer for a call that waits until there is something to return.
fn ready_if_some<T>(result: Option<T>) -> Poll<T> {
    result.map_or(Poll::Pending, Poll::Ready)
}

/// Adds `len`. Few objects count exactly while they change, so under contention it need only be
/// near the truth, or below it.
fn add_len<H: Send + 'static, M: Model>(
    role: &mut Role<H, M>,
    len: impl Fn(&mut H) -> usize + Shareable,
    model: fn(&M) -> usize,
) {
    const SLACK: usize = 8;
    role.call("len", (), move |handle, ()| len(handle), move |state, ()| model(state))
        .under_contention(move |state, ()| -> RangeInclusive<usize> { 0..=model(state) + SLACK });
}

/// Lets each kind become an [`Object`](crate::Object), from the fields that hold its roles.
macro_rules! into_object {
    ($kind:ident<$($handle:ident),+>, $roles:expr) => {
        impl<$($handle),+> From<$kind<$($handle),+>> for $crate::Object {
            fn from(kind: $kind<$($handle),+>) -> Self {
                let roles: fn($kind<$($handle),+>) -> _ = $roles;
                roles(kind).into()
            }
        }
    };
}
use into_object;
