use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Capability;

/// How long a push or pop is prepared to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    /// Not at all: the `try` call.
    No,
    /// The timed call, with a timeout of zero.
    Zero,
    /// The timed call, with a timeout that may well expire.
    Brief,
    /// The timed call, with a timeout that never expires on a correct queue.
    Long,
    /// The timed call, with `Duration::MAX`.
    Max,
    /// The blocking call.
    Block,
    /// The async call, awaited to its end.
    Await,
}

impl Wait {
    /// Every way of waiting.
    pub const ALL: [Self; 7] =
        [Self::No, Self::Zero, Self::Brief, Self::Long, Self::Max, Self::Block, Self::Await];

    /// The timeout of a timed call.
    pub fn timeout(self) -> Option<Duration> {
        match self {
            Self::Zero => Some(Duration::ZERO),
            Self::Brief => Some(Duration::from_micros(50)),
            Self::Long => Some(Duration::from_secs(3600)),
            Self::Max => Some(Duration::MAX),
            Self::No | Self::Block | Self::Await => None,
        }
    }

    /// Whether the call returns only once it can go on.
    pub fn is_endless(self) -> bool {
        !matches!(self, Self::No | Self::Zero | Self::Brief)
    }

    pub(super) fn capability(
        self,
        [at_once, blocking, timed, awaited]: [Capability; 4],
    ) -> Capability {
        match self {
            Self::No => at_once,
            Self::Zero | Self::Brief | Self::Long | Self::Max => timed,
            Self::Block => blocking,
            Self::Await => awaited,
        }
    }
}
