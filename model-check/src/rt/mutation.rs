//! Weakens one of the orderings that the checked code uses, with no rebuild.

use std::panic::Location;
use std::sync::atomic::Ordering;

use oracle::ordering::{Operation, OrderingUse, Strength};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::site::Site;
use super::state::with;

const ORDERINGS: [(Strength, Ordering); 5] = [
    (Strength::Relaxed, Ordering::Relaxed),
    (Strength::Acquire, Ordering::Acquire),
    (Strength::Release, Ordering::Release),
    (Strength::AcqRel, Ordering::AcqRel),
    (Strength::SeqCst, Ordering::SeqCst),
];

/// What a search does about orderings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mutation {
    /// Nothing.
    #[default]
    None,
    /// It runs this one with the weaker ordering.
    Weaken(OrderingUse, Strength),
}

type Use = (Site, Operation, Ordering);

#[derive(Default)]
pub(super) struct Mutator {
    mutation: Mutation,
    /// Each use that has been met, and the ordering that it runs with.
    met: FxHashMap<Use, Ordering>,
}

fn resolve((site, operation, order): Use) -> Option<OrderingUse> {
    let Site::Source(at) = site else { return None };
    let (strength, _) = ORDERINGS.into_iter().find(|(_, own)| *own == order)?;
    Some(OrderingUse { place: site.describe()?, column: at.column(), operation, strength })
}

/// The use of `order` at this place in code that is generic over our primitives.
pub fn ordering_use(
    at: &'static Location<'static>,
    operation: Operation,
    order: Ordering,
) -> Option<OrderingUse> {
    resolve((Site::Source(at), operation, order))
}

impl Mutator {
    pub(super) fn new(mutation: Mutation) -> Self {
        Self { mutation, met: FxHashMap::default() }
    }
}

/// The ordering that an operation runs with.
pub(super) fn ordering(site: Site, operation: Operation, order: Ordering) -> Ordering {
    with(|state| {
        let is_racing = state.unjoined > 0;
        let Mutator { mutation, met } = &mut state.searching().mutator;
        if *mutation == Mutation::None || order == Ordering::Relaxed || !is_racing {
            return order;
        }
        let found = (site, operation, order);
        *met.entry(found).or_insert_with(|| match mutation {
            Mutation::Weaken(target, weaker) if resolve(found).as_ref() == Some(target) => {
                ORDERINGS[*weaker as usize].1
            }
            _ => order,
        })
    })
}
