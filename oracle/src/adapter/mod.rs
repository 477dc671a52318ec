mod capabilities;
pub(crate) mod erased;
mod half;
mod results;

pub use capabilities::{Capabilities, Capability};
pub use half::Half;
pub use results::{LocalFuture, LocalStream, Pop, Push, ReadGuard, Reserve};

use crate::{Contract, Item};

/// Translates qverify's calls to those of one queue. It holds no workload and no assertion.
///
/// Implement it for every `T: Item`, on a type of your own: the checks choose the item type.
/// A queue that has one shared handle uses it as both `Producer` and `Consumer`.
pub trait Adapter<T: Item>: 'static {
    /// The handle that pushes.
    type Producer: Send + 'static;
    /// The handle that pops.
    type Consumer: Send + 'static;

    /// What the queue promises.
    const CONTRACT: Contract = Contract::STRICT;

    /// Makes an empty queue. Only capacities that the contract supports are asked for.
    fn create(capacity: usize) -> (Self::Producer, Self::Consumer);

    /// Pushes without waiting. An item that comes back refused is simply dropped.
    fn try_push(producer: &mut Self::Producer, item: T) -> Push<T>;

    /// Pops without waiting.
    fn try_pop(consumer: &mut Self::Consumer) -> Pop<T>;

    /// Declares what else the queue can do. Each capability brings its own checks.
    fn capabilities(_can: &mut Capabilities<Self::Producer, Self::Consumer, T>) {}
}
