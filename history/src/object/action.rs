use super::{Object, Value};

/// A call on an [`Object`], with its result. If the call never returned, the result is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Adds a value to a queue, stack or priority queue.
    Push(Value),
    /// Takes out the next value, or finds none.
    Pop(Option<Value>),
    /// Sees the next value, or none.
    Peek(Option<Value>),
    /// Adds a value to a set, and may say whether it was new.
    Insert(Value, Option<bool>),
    /// Takes a value out of a set, and may say whether it was there.
    Remove(Value, Option<bool>),
    /// Asks whether a set has a value.
    Contains(Value, bool),
    /// Reads a whole set. The value comes from [`members`](super::ObjectHistory::members).
    Members(Value),
    /// Reads a register or a key.
    Read(Value),
    /// Writes a register or a key.
    Write(Value),
    /// Sets a register if it holds the expected value, and says whether it did. The value comes
    /// from [`pair`](super::ObjectHistory::pair).
    Cas(Value, bool),
    /// Adds a string to the end of a key's.
    Append(Value),
}

impl Action {
    pub(super) fn suits(self, object: Object) -> bool {
        match self {
            Self::Push(_) | Self::Pop(_) | Self::Peek(_) => {
                matches!(object, Object::Queue | Object::Stack | Object::PriorityQueue)
            }
            Self::Insert(..) | Self::Remove(..) | Self::Contains(..) | Self::Members(_) => {
                object == Object::Set
            }
            Self::Read(_) | Self::Write(_) => matches!(object, Object::Register | Object::KeyValue),
            Self::Cas(..) => object == Object::Register,
            Self::Append(_) => object == Object::KeyValue,
        }
    }

    /// The same call with its result unknown, unless it changes nothing whatever its result.
    pub(super) fn without_result(self) -> Option<Self> {
        match self {
            Self::Push(_) | Self::Write(_) | Self::Append(_) => Some(self),
            Self::Pop(_) => Some(Self::Pop(None)),
            Self::Insert(value, _) => Some(Self::Insert(value, None)),
            Self::Remove(value, _) => Some(Self::Remove(value, None)),
            // One that fails is the same as one that never takes effect.
            Self::Cas(pair, _) => Some(Self::Cas(pair, true)),
            Self::Peek(_) | Self::Contains(..) | Self::Members(_) | Self::Read(_) => None,
        }
    }

    /// Whether a call that returned with this result changed nothing.
    pub(super) fn only_reads(self) -> bool {
        matches!(
            self,
            Self::Pop(None)
                | Self::Peek(_)
                | Self::Insert(_, Some(false))
                | Self::Remove(_, Some(false))
                | Self::Contains(..)
                | Self::Members(_)
                | Self::Read(_)
                | Self::Cas(_, false)
        )
    }

    /// The one value of a set that the call is about.
    pub(super) fn element(self) -> Option<Value> {
        match self {
            Self::Insert(value, _) | Self::Remove(value, _) | Self::Contains(value, _) => {
                Some(value)
            }
            _ => None,
        }
    }

    /// For a call about one value of a set: whether that was there before, and is there after,
    /// where the call says.
    pub(super) fn presence(self) -> (Option<bool>, Option<bool>) {
        match self {
            Self::Insert(_, was_new) => (was_new.map(|was_new| !was_new), Some(true)),
            Self::Remove(_, was_there) => (was_there, Some(false)),
            Self::Contains(_, is_there) => (Some(is_there), Some(is_there)),
            _ => (None, None),
        }
    }
}
