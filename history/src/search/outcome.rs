use super::dead_ends::MAX_BYTES;

/// How a search ended.
pub(crate) enum Outcome<S> {
    /// These calls, in this order, explain every result.
    Found(Vec<u32>),
    /// No order does. None got past this call, and one that got furthest left this state.
    Refuted { call: u32, state: S },
    /// The search gave up, with no order past this call.
    GaveUp { call: u32, lacking: Shortage },
}

/// What a search ran out of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortage {
    Steps,
    Memory,
}

impl Shortage {
    /// The reason for an inconclusive verdict.
    pub(crate) fn near(self, place: &str) -> String {
        match self {
            Self::Steps => format!("the search ran out of budget near {place}"),
            Self::Memory => format!("the search filled its {} MiB near {place}", MAX_BYTES >> 20),
        }
    }
}
