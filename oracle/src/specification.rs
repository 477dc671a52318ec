use std::hash::Hash;
use std::task::Poll;

/// A sequential model of a concurrent object: what each call does when it runs alone.
///
/// A value of the type is one state of the object. A search copies states and remembers those that
/// it has seen, so two states that behave alike should be equal.
///
/// ```
/// use std::task::Poll;
///
/// use oracle::Specification;
///
/// #[derive(Clone, PartialEq, Eq, Hash)]
/// struct Permits(u32);
///
/// enum Call {
///     Acquire,
///     TryAcquire,
/// }
///
/// impl Specification for Permits {
///     type Call = Call;
///     type Return = bool;
///
///     fn apply(&mut self, call: &Call) -> Poll<bool> {
///         match (self.0, call) {
///             (0, Call::Acquire) => Poll::Pending,
///             (0, Call::TryAcquire) => Poll::Ready(false),
///             _ => {
///                 self.0 -= 1;
///                 Poll::Ready(true)
///             }
///         }
///     }
///
///     // `TryAcquire` may also fail although a permit is free.
///     fn alternatives(&self, call: &Call) -> Vec<(Poll<bool>, Self)> {
///         match call {
///             Call::TryAcquire => vec![(Poll::Ready(false), self.clone())],
///             Call::Acquire => Vec::new(),
///         }
///     }
/// }
///
/// assert_eq!(Permits(1).outcomes(&Call::TryAcquire).count(), 2);
/// assert!(Permits(0).apply(&Call::Acquire).is_pending());
/// ```
pub trait Specification: Clone + Eq + Hash {
    /// A call with its arguments.
    type Call;
    /// What a call returns.
    type Return: PartialEq;

    /// Makes the call, and gives its usual result.
    ///
    /// `Pending` says that the call cannot return in this state, and is applied again later. Most
    /// calls that wait leave the state as it is. One that changes it, say by joining a line of
    /// waiters, takes effect in several steps, all between its start and its end.
    fn apply(&mut self, call: &Self::Call) -> Poll<Self::Return>;

    /// What else the call may do in this state: each further result, with the state that it leaves.
    fn alternatives(&self, _call: &Self::Call) -> Vec<(Poll<Self::Return>, Self)> {
        Vec::new()
    }

    /// Every result that the call may have in this state, the usual one first, each with the state
    /// that it leaves.
    fn outcomes(&self, call: &Self::Call) -> impl Iterator<Item = (Poll<Self::Return>, Self)> {
        let mut next = self.clone();
        let usual = next.apply(call);
        std::iter::once((usual, next)).chain(self.alternatives(call))
    }
}
