use serde::{Deserialize, Serialize};

use crate::Verdict;

/// How a report differs from an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Baseline {
    /// The name of the earlier report's file.
    pub file: String,
    /// The counts that are higher now, causes of loss first.
    pub rose: Vec<Rise>,
    /// The checks that are new, gone or have another verdict.
    pub changed: Vec<Change>,
}

/// A count that is higher than it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rise {
    /// The check's id.
    pub check: String,
    /// The count's name.
    pub count: String,
    /// Its earlier value, if it was counted.
    pub before: Option<u64>,
    /// Its value now.
    pub now: u64,
}

/// A check whose verdict is not what it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    /// The check's id.
    pub check: String,
    /// Its earlier verdict, if it was run.
    pub before: Option<Verdict>,
    /// Its verdict now, if it was run.
    pub now: Option<Verdict>,
}
