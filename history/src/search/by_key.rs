use std::collections::BTreeMap;

use super::{Model, Step};

/// One object for each key, all searched together.
pub(crate) struct ByKey<'a, M: Model, F> {
    pub(crate) model: &'a M,
    /// The state of a key that no call has changed.
    pub(crate) initial: &'a M::State,
    pub(crate) key: F,
}

impl<M: Model, K: Clone + Ord + std::hash::Hash, F: Fn(&M::Call) -> K> Model for ByKey<'_, M, F> {
    type Call = M::Call;
    type State = BTreeMap<K, M::State>;
    type Class = ();

    fn steps(&self, all: &Self::State, call: &M::Call) -> impl Iterator<Item = Step<Self::State>> {
        let key = (self.key)(call);
        let widen = |step: Step<M::State>| {
            let mut state = all.clone();
            if step.state == *self.initial {
                state.remove(&key);
            } else {
                state.insert(key.clone(), step.state);
            }
            Step { state, returns: step.returns }
        };
        let own = self.model.steps(all.get(&key).unwrap_or(self.initial), call);
        own.map(widen).collect::<Vec<_>>().into_iter()
    }

    fn is_harmless(&self, all: &Self::State, call: &M::Call) -> bool {
        self.model.is_harmless(all.get(&(self.key)(call)).unwrap_or(self.initial), call)
    }
}
