//! What an engine saw of one execution.

use std::fmt;

use crate::model::Expected;

/// The calls of one execution. If one has not returned, its thread was blocked for ever.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The calls that started, in any order.
    pub calls: &'a [CallRecord],
    /// Given if a load read a stale value: whether the call at one index of `calls` returned before
    /// the call at another started, by happens-before. Otherwise the stamps order the calls.
    pub happens_before: Option<&'a dyn Fn(usize, usize) -> bool>,
}

/// What a [`Probe`](crate::Probe) was told of one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallRecord {
    /// Its id.
    pub id: u32,
    /// When it started, on a clock that rises with each start and each return.
    pub start: u64,
    /// When it returned, if it did.
    pub end: Option<u64>,
    /// What it returned.
    pub result: Vec<u8>,
}

/// The first byte of a result.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    /// The result's `Debug` text follows.
    Text,
    NoGuard,
    Pending,
    Cancelled,
    Changed,
}

impl Tag {
    /// The result `()`.
    pub(crate) const UNIT: &[u8] = &[Self::Text as u8, b'(', b')'];
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Returned(Expected),
    /// The first poll of a future was pending.
    Pending,
    /// The future was dropped unfinished.
    Cancelled,
    /// What a guard protects changed while the guard was held.
    Changed,
    Never,
}

impl CallRecord {
    pub(crate) fn ending(&self) -> Ending {
        let Some((&tag, text)) = self.end.and(self.result.split_first()) else {
            return Ending::Never;
        };
        match tag {
            _ if tag == Tag::NoGuard as u8 => Ending::Returned(Expected::NoGuard),
            _ if tag == Tag::Pending as u8 => Ending::Pending,
            _ if tag == Tag::Cancelled as u8 => Ending::Cancelled,
            _ if tag == Tag::Changed as u8 => Ending::Changed,
            _ => Ending::Returned(Expected::Text(String::from_utf8_lossy(text).into_owned())),
        }
    }
}

impl fmt::Display for Ending {
    /// What follows the call in a timeline.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(Expected::Text(text)) if text == "()" => Ok(()),
            Self::Returned(result) => write!(f, " -> {result}"),
            Self::Pending => f.write_str(" -> pending"),
            Self::Cancelled => f.write_str(" -> cancelled"),
            Self::Changed => f.write_str(" -> changed while held"),
            Self::Never => Ok(()),
        }
    }
}
