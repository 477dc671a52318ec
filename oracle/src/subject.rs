use std::marker::PhantomData;

use crate::adapter::erased::open;
use crate::execute::Handles;
use crate::ordering::{OrderingUse, Strength};
use crate::script::{Op, Side, Step};
use crate::{
    Adapter, Capabilities, Capability, Contract, ItemKind, Large, Plain, Script, Tracked, ZeroSized,
};

/// Makes the queue, and fills in the handles that a script needs.
pub type Opener = fn(&Script, &mut Handles);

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
    /// How many variants each of [`Capability::ALL`] has.
    variants: [u8; Capability::ALL.len()],
    /// Whether it takes our own item types, whose drops are counted.
    counts_drops: bool,
}

/// An adapter whose queue takes only `Copy` items, or only integers. It implements `Adapter<u64>`,
/// and is listed as `qverify::main!(Copied<Mine>)`. Such items have no drops to check.
pub struct Copied<A>(PhantomData<A>);

/// An [`Adapter`] for every [`Item`](crate::Item), or one that is wrapped in [`Copied`].
#[diagnostic::on_unimplemented(
    note = "write `impl<T: Item> Adapter<T> for {Self}`; if the items must be `Copy`, list it as `Copied<{Self}>`"
)]
pub trait Checkable {
    /// The adapter with its types erased.
    fn subject(name: String) -> Subject;
}

impl<A: Adapter<Plain> + Adapter<ZeroSized> + Adapter<Large>> Checkable for A {
    fn subject(name: String) -> Subject {
        let real: Opener = |script, handles| match script.item {
            ItemKind::Plain => open::<A, Plain>(script, handles),
            ItemKind::ZeroSized => open::<A, ZeroSized>(script, handles),
            ItemKind::Large => open::<A, Large>(script, handles),
        };
        Subject { real, ..Subject::of::<A, Plain>(name) }
    }
}

impl<A: Adapter<u64>> Checkable for Copied<A> {
    fn subject(name: String) -> Subject {
        Subject { counts_drops: false, ..Subject::of::<A, u64>(name) }
    }
}

impl Subject {
    /// The queue behind adapter `A`, on real threads.
    pub fn new<A: Checkable>(name: impl Into<String>) -> Self {
        A::subject(name.into())
    }

    fn of<A: Adapter<T>, T: Tracked>(name: String) -> Self {
        Self {
            name,
            contract: A::CONTRACT,
            real: open::<A, T>,
            modelled: None,
            weakened: None,
            variants: Capabilities::of::<A>().declared(),
            counts_drops: true,
        }
    }

    /// Adds the same queue on a model checker's primitives, so that it gets shuttle and loom too.
    #[must_use]
    pub fn modelled<A: Adapter<Plain>>(self) -> Self {
        // An instrumented build runs only the real queue.
        if cfg!(qverify_guest) { self } else { Self { modelled: Some(open::<A, Plain>), ..self } }
    }

    /// Whether the adapter declares this capability.
    pub fn can(&self, capability: Capability) -> bool {
        self.variants[capability as usize] > 0
    }

    /// How many variants the adapter declares of the call that a step makes.
    pub fn variants(&self, step: Step) -> u8 {
        match step.op.capability(step.handle.side()) {
            Some(capability) if step.op != Op::Commit => self.variants[capability as usize],
            _ => 1,
        }
    }

    /// Whether its items have drops that can be counted.
    pub fn counts_drops(&self) -> bool {
        self.counts_drops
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
            && (!matches!(op, Op::PushAll(_)) || self.contract.waits_for_room())
    }

    /// Whether the script asks only for what the queue offers, and ends on any correct queue.
    pub fn admits(&self, script: &Script) -> bool {
        let offered = |&step: &Step| {
            self.offers(step.handle.side(), step.op) && step.variant < self.variants(step)
        };
        let needs_drops = script.item != ItemKind::Plain || script.panicking_item.is_some();
        script.is_well_formed()
            && (self.counts_drops || !needs_drops)
            && script.producers <= self.max_producers()
            && script.consumers <= self.max_consumers()
            && script.steps().all(offered)
            && (script.offset == 0 || self.contract.holds_items(script.capacity))
            && script.always_ends(&self.contract.with(&script.assumed))
    }
}
