use core::fmt;

/// What happens to an item for a subscriber whose queue is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The publisher waits for room, and the later subscribers wait with it. Nothing is lost.
    Wait,
    /// The new item is refused.
    DropNew,
    /// The oldest queued item is evicted. A joiner starts with the newest item.
    Latest,
    /// The new item is refused and the subscriber is removed, with its queue untouched.
    Disconnect,
}

impl Policy {
    /// Every policy.
    pub const ALL: [Self; 4] = [Self::Wait, Self::DropNew, Self::Latest, Self::Disconnect];
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Wait => "wait",
            Self::DropNew => "drop-new",
            Self::Latest => "latest",
            Self::Disconnect => "disconnect",
        })
    }
}
