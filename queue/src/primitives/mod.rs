//! What the queues are built from. A queue that takes these traits as a type parameter runs on
//! real threads, shuttle and loom in one binary, and costs nothing extra on real threads.
//!
//! [`Atomics`] is enough for lock-free code and needs no `std`. `Primitives` adds locks and time.

mod atomics;
#[cfg(feature = "std")]
mod locks;
mod native;
#[cfg(feature = "std")]
mod os;

pub use atomics::{Atomic, Atomics, Cell, Change, Integer, Word};
#[cfg(feature = "std")]
pub use locks::{Primitives, SPIN_ROUNDS, Turns};
pub use native::{Native, NativeAtomic};
#[cfg(feature = "parking_lot")]
pub use os::ParkingLot;
#[cfg(feature = "std")]
pub use os::Std;
