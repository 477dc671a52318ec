use core::{ops::DerefMut, time::Duration};

use super::Atomics;

/// The first rounds of [`Primitives::back_off`], which keep the core.
pub const SPIN_ROUNDS: u32 = 6;

/// How long a thread that is busy with a lock is best left to it. The less often a lock changes
/// hands, the less often its memory has to move between cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turns {
    /// It will soon be done, or the caller is in a hurry: spin first.
    Short,
    /// It has many calls' worth of work: yield at once.
    Long,
}

/// The building blocks of code that may block: [`Atomics`], locks and time.
pub trait Primitives: Atomics {
    /// A lock that does not poison.
    type Mutex<T: Send>: Send + Sync;
    /// Holds a [`Mutex`](Self::Mutex) until it is dropped.
    type Guard<'a, T: Send + 'a>: DerefMut<Target = T>;
    /// A condition variable, used with one mutex only. It may wake spuriously.
    type Condvar: Send + Sync;
    /// A moment at which a wait gives up.
    type Deadline: Copy;

    /// An unlocked mutex.
    #[track_caller]
    fn mutex<T: Send>(value: T) -> Self::Mutex<T>;

    /// Takes the lock.
    #[track_caller]
    fn lock<T: Send>(mutex: &Self::Mutex<T>) -> Self::Guard<'_, T>;

    /// As [`lock`](Self::lock), for a lock that threads take over and over.
    #[track_caller]
    #[inline]
    fn lock_in_turns<T: Send>(mutex: &Self::Mutex<T>, _turns: Turns) -> Self::Guard<'_, T> {
        Self::lock(mutex)
    }

    /// A condition variable with no waiters.
    #[track_caller]
    fn condvar() -> Self::Condvar;

    /// The moment `timeout` from now, or none if the clock never gets that far.
    fn deadline(timeout: Duration) -> Option<Self::Deadline>;

    /// Releases the lock, sleeps until woken or past `deadline`, and takes the lock again.
    /// Returns the guard, and whether the time ran out.
    #[track_caller]
    fn wait<'a, T: Send>(
        condvar: &Self::Condvar,
        guard: Self::Guard<'a, T>,
        deadline: Option<Self::Deadline>,
    ) -> (Self::Guard<'a, T>, bool);

    /// Waits until `blocked` is false or `deadline` has passed.
    #[track_caller]
    fn wait_while<'a, T: Send>(
        condvar: &Self::Condvar,
        mut guard: Self::Guard<'a, T>,
        deadline: Option<Self::Deadline>,
        blocked: impl Fn(&T) -> bool,
    ) -> Self::Guard<'a, T> {
        let mut timed_out = false;
        while !timed_out && blocked(&guard) {
            (guard, timed_out) = Self::wait(condvar, guard, deadline);
        }
        guard
    }

    /// Wakes one waiter, if there is any.
    #[track_caller]
    fn notify_one(condvar: &Self::Condvar);

    /// Wakes every waiter.
    #[track_caller]
    fn notify_all(condvar: &Self::Condvar);

    /// Pauses briefly in each `round` from 0, in the hope that sleeping can be avoided. It spins
    /// for [`SPIN_ROUNDS`], and may yield the core after them.
    /// Returns false, without pausing, once it is time to sleep.
    fn back_off(round: u32) -> bool;
}
