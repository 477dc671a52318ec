use crate::execute::{Handles, open};
use crate::ordering::{OrderingUse, Strength};
use crate::script::{Op, Side, Step};
use crate::{
    Adapter, Capabilities, Capability, Contract, ItemKind, Large, Plain, Script, ZeroSized,
};

/// Makes the queue and the handles that a script needs.
pub type Opener = fn(&Script) -> Handles;

/// A queue to be checked: an [`Adapter`] with its types erased.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Its name in the ids of checks.
    pub name: String,
    /// What it promises.
    pub contract: Contract,
    /// Opens it for real threads.
    pub real: Opener,
    /// Opens it for a model checker, if it can run under one.
    pub modelled: Option<Opener>,
    /// For a planted fault, the ordering that the model checkers weaken, and to what.
    pub weakened: Option<(OrderingUse, Strength)>,
    capabilities: Vec<Capability>,
}

impl Subject {
    /// The queue behind adapter `A`, on real threads.
    pub fn new<A>(name: impl Into<String>) -> Self
    where
        A: Adapter<Plain> + Adapter<ZeroSized> + Adapter<Large>,
    {
        Self {
            name: name.into(),
            contract: <A as Adapter<Plain>>::CONTRACT,
            real: |script| match script.item {
                ItemKind::Plain => open::<A, Plain>(script),
                ItemKind::ZeroSized => open::<A, ZeroSized>(script),
                ItemKind::Large => open::<A, Large>(script),
            },
            modelled: None,
            weakened: None,
            capabilities: Capabilities::<_, _, Plain>::of::<A>().declared(),
        }
    }

    /// Adds the same queue on a model checker's primitives, so that it gets shuttle and loom too.
    #[must_use]
    pub fn modelled<A: Adapter<Plain>>(self) -> Self {
        Self { modelled: Some(open::<A, Plain>), ..self }
    }

    /// Whether the adapter declares this capability.
    pub fn can(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// How many producers it may have.
    pub fn max_producers(&self) -> usize {
        if self.can(Capability::CloneProducer) { self.contract.max_producers } else { 1 }
    }

    /// How many consumers it may have.
    pub fn max_consumers(&self) -> usize {
        if self.can(Capability::CloneConsumer) { self.contract.max_consumers } else { 1 }
    }

    /// Whether this side has the call.
    pub fn offers(&self, side: Side, op: Op) -> bool {
        let has_room_for_clone = match side {
            Side::Producer => self.max_producers() == usize::MAX,
            Side::Consumer => self.max_consumers() == usize::MAX,
        };
        op.side().is_none_or(|own| own == side)
            && op.capability(side).is_none_or(|capability| self.can(capability))
            && (op != Op::Clone || has_room_for_clone)
    }

    /// Whether the script asks only for what the queue offers, and ends on any correct queue.
    pub fn admits(&self, script: &Script) -> bool {
        let offered = |step: &Step| self.offers(step.handle.side(), step.op);
        script.is_well_formed()
            && script.producers <= self.max_producers()
            && script.consumers <= self.max_consumers()
            && script.steps().all(offered)
            && (script.offset == 0 || self.contract.holds_items(script.capacity))
            && script.always_ends(&self.contract)
    }
}
