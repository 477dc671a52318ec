//! Lists the orderings that the checked code uses, and weakens one of them, with no rebuild.

use std::fmt;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::site::Site;
use super::state::with;

/// What an ordering is given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// A load.
    Load,
    /// A store.
    Store,
    /// A read-modify-write, or a compare-and-swap that succeeds.
    Update,
    /// A compare-and-swap that fails.
    FailedExchange,
    /// A fence. Weakened to Relaxed, it is left out.
    Fence,
}

/// A memory ordering that can be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "as in `std::sync::atomic::Ordering`")]
pub enum Strength {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

const ORDERINGS: [(Strength, Ordering); 5] = [
    (Strength::Relaxed, Ordering::Relaxed),
    (Strength::Acquire, Ordering::Acquire),
    (Strength::Release, Ordering::Release),
    (Strength::AcqRel, Ordering::AcqRel),
    (Strength::SeqCst, Ordering::SeqCst),
];

/// One ordering in the source, stronger than Relaxed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OrderingUse {
    /// File and line.
    pub place: String,
    /// The column, which tells two on one line apart.
    pub column: u32,
    /// What it is given to.
    pub operation: Operation,
    /// The ordering.
    pub strength: Strength,
}

/// What a search does about orderings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mutation {
    /// Nothing.
    #[default]
    None,
    /// It counts each [`OrderingUse`] that races, under its JSON as the name.
    Survey,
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

impl OrderingUse {
    fn of((site, operation, order): Use) -> Option<Self> {
        let place = site.place().filter(|place| place.owns_ordering)?;
        let (strength, _) = ORDERINGS.into_iter().find(|(_, own)| *own == order)?;
        Some(Self { place: place.to_string(), column: place.column, operation, strength })
    }

    /// The weaker orderings that are worth trying in its place.
    pub fn weakenings(&self) -> &'static [Strength] {
        use Strength::*;
        match (self.strength, self.operation) {
            (SeqCst, Operation::Load | Operation::FailedExchange) => &[Acquire, Relaxed],
            (SeqCst, Operation::Store) => &[Release, Relaxed],
            (SeqCst, Operation::Update | Operation::Fence) => &[AcqRel, Relaxed],
            (AcqRel, _) => &[Acquire, Release],
            (Acquire | Release, _) => &[Relaxed],
            (Relaxed, _) => &[],
        }
    }
}

impl fmt::Display for OrderingUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operation = match self.operation {
            Operation::Load => "load",
            Operation::Store => "store",
            Operation::Update => "update",
            Operation::FailedExchange => "failed compare-and-swap",
            Operation::Fence => "fence",
        };
        write!(f, "{:?} {operation} at {}:{}", self.strength, self.place, self.column)
    }
}

impl Mutator {
    pub(super) fn new(mutation: Mutation) -> Self {
        Self { mutation, met: FxHashMap::default() }
    }

    /// What a survey has found.
    pub(super) fn surveyed(&self) -> Vec<OrderingUse> {
        let met = self.met.keys().filter(|_| self.mutation == Mutation::Survey);
        met.filter_map(|&found| OrderingUse::of(found)).collect()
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
            Mutation::Weaken(target, weaker) if OrderingUse::of(found).as_ref() == Some(target) => {
                ORDERINGS[*weaker as usize].1
            }
            _ => order,
        })
    })
}
