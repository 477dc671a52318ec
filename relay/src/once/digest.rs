use std::fmt;
use std::time::Duration;

use sha2::{Digest as _, Sha256};

use super::Owner;

/// A SHA-256 value. It displays as lower-case hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The SHA-256 of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// What may follow a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// The next `start` begins another attempt.
    Retryable,
    /// Nobody may start it again while it is retained.
    Abandoned,
}

/// What a transition does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action<'a> {
    /// Begins an attempt.
    Start,
    /// Holds the lease for this long from now.
    Renew(Duration),
    /// Ends the operation.
    Complete {
        /// What a repeat is answered with. None differs from an empty one.
        response: Option<&'a [u8]>,
        /// For how long it is.
        replay: Duration,
    },
    /// Ends the attempt as failed, and keeps that on record for this long.
    Fail(Disposition, Duration),
    /// Gives up the attempt, with no verdict on it.
    Release,
}

impl Action<'_> {
    /// The name under which it is hashed and stored.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Start => "START",
            Self::Renew(_) => "RENEW",
            Self::Complete { .. } => "COMPLETE",
            Self::Fail(Disposition::Retryable, _) => "FAIL_RETRYABLE",
            Self::Fail(Disposition::Abandoned, _) => "FAIL_ABANDONED",
            Self::Release => "RELEASE",
        }
    }

    fn arguments(&self) -> Vec<Option<String>> {
        let millis = |time: Duration| Some(time.as_millis().to_string());
        match *self {
            Self::Start | Self::Release => Vec::new(),
            Self::Renew(lease) => vec![millis(lease)],
            Self::Complete { response, replay } => {
                vec![response.map(|response| Digest::of(response).to_string()), millis(replay)]
            }
            Self::Fail(disposition, retention) => {
                let name = match disposition {
                    Disposition::Retryable => "RETRYABLE",
                    Disposition::Abandoned => "ABANDONED",
                };
                vec![Some(name.to_owned()), millis(retention)]
            }
        }
    }
}

/// One step of an operation: who, when and what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition<'a> {
    /// The operation's id.
    pub operation: &'a str,
    /// Who makes the step.
    pub owner: &'a Owner,
    /// Which attempt it belongs to, from 1.
    pub attempt: u64,
    /// How many transitions came before it.
    pub revision: u64,
    /// What it does.
    pub action: Action<'a>,
}

impl Transition<'_> {
    /// The text that is hashed: `v3|`, then each component as `LENGTH:VALUE`, or `-:` for a null.
    /// Digests are stored, so any change to this text needs a new version and a new store format.
    pub fn canonical_text(&self) -> String {
        let component = |component: Option<String>| match component {
            Some(value) => format!("{}:{value}", value.len()),
            None => "-:".to_owned(),
        };
        format!("v3|{}", self.components().map(component).collect::<String>())
    }

    /// The digest by which a repeat is judged.
    pub fn digest(&self) -> Digest {
        Digest::of(self.canonical_text())
    }

    /// The five components of who and when, then the arguments.
    #[doc(hidden)]
    pub fn components(&self) -> impl Iterator<Item = Option<String>> {
        let names = [self.action.kind(), self.operation, self.owner.as_str()].map(str::to_owned);
        let numbers = [self.attempt, self.revision].map(|number| number.to_string());
        names.into_iter().chain(numbers).map(Some).chain(self.action.arguments())
    }
}
