use std::hash::Hash;

/// The end of a call that never returned.
pub(crate) const NEVER: u64 = u64::MAX;

/// A call's place in time. It precedes another if it ends strictly before the other starts.
pub(crate) trait Timed {
    fn start(&self) -> u64;

    /// [`NEVER`] if the call may have taken effect at any time after its start, or not at all.
    fn end(&self) -> u64;

    fn is_pending(&self) -> bool {
        self.end() == NEVER
    }
}

/// One way in which a call can take effect.
pub(crate) struct Step<S> {
    pub(crate) state: S,
    /// False for a step after which the call goes on waiting.
    pub(crate) returns: bool,
}

impl<S> Step<S> {
    pub(crate) fn to(state: S) -> Self {
        Self { state, returns: true }
    }
}

/// What the search asks about an object. Only [`steps`](Self::steps) is needed; the rest saves time.
pub(crate) trait Model {
    /// A call with its recorded result.
    type Call: Timed;
    type State: Clone + Eq + Hash;
    type Class: Eq + Hash;

    /// Every way in which the call can go on from `state` and give its recorded result.
    fn steps(
        &self,
        state: &Self::State,
        call: &Self::Call,
    ) -> impl Iterator<Item = Step<Self::State>>;

    /// Whether the call leaves `state` as it is, and can be taken out of any order that goes on from
    /// there. So it is with a call that only reads.
    fn is_harmless(&self, _state: &Self::State, _call: &Self::Call) -> bool {
        false
    }

    /// A value that two calls share only if they have the same steps in every state.
    fn class(&self, _call: &Self::Call) -> Option<Self::Class> {
        None
    }

    /// False if no calls lead from `state` to the result of `reader`, but for those that
    /// [supply](Self::supplies) it.
    fn may_reach(&self, _state: &Self::State, _reader: &Self::Call) -> bool {
        true
    }

    /// Whether `writer` can bring the result of `reader` back within reach.
    fn supplies(&self, _writer: &Self::Call, _reader: &Self::Call) -> bool {
        true
    }
}
