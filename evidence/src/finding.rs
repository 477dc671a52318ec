use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{FindingKind, Timeline};

/// One thing that went wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    /// The rule that was broken, in kebab case: `data-race`, `false-empty`, `deadline-miss`.
    pub kind: FindingKind,
    /// What happened, in the user's terms.
    pub message: String,
    /// Whether a load read an older value than the latest, in the schedule that shows it. The cause
    /// may then be a memory ordering that is too weak.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub after_stale_load: bool,
    /// Methods of a queue's contract that allow it. A report names them only if the whole check
    /// was run again with them, and passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_by: Vec<String>,
    /// The calls or jobs that show it, with the offending ones marked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// What `qverify replay` needs to reproduce it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Value>,
    /// The command that reproduces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    /// The command that changes to the folder from which `replay` names its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_from: Option<String>,
}

impl Finding {
    /// The start of the message of a finding that repeats the one before it, with a trace.
    pub const RETRIED: &str = "the same calls under a model checker: ";

    /// A finding with no timeline.
    pub fn new(kind: impl Into<FindingKind>, message: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            message: message.into(),
            after_stale_load: false,
            allowed_by: Vec::new(),
            timeline: None,
            recipe: None,
            replay: None,
            replay_from: None,
        }
    }

    /// Attaches the timeline that shows it.
    #[must_use]
    pub fn with_timeline(mut self, timeline: Timeline) -> Self {
        self.timeline = Some(timeline);
        self
    }

    /// The lines of source, such as `lib.rs:7`, that tell a panic or a fault of memory from another of
    /// its kind. They are read from the message, which is all that a stored report has.
    pub fn places(&self) -> BTreeSet<&str> {
        let accesses = match self.kind {
            FindingKind::DataRace | FindingKind::UseAfterFree | FindingKind::DoubleFree => 2,
            FindingKind::Panic | FindingKind::NullPointer | FindingKind::HeapLeak => 1,
            _ => 0,
        };
        places(&self.message).take(accesses).collect()
    }

    /// The lines of the orderings that let a data race happen.
    pub fn weak_orderings(&self) -> BTreeSet<&str> {
        let after = |ordering| self.message.split(ordering).skip(1);
        let weak = ["Relaxed", "Acquire update", "Release update"].into_iter().flat_map(after);
        weak.filter_map(|rest| places(rest).next())
            .filter(|_| self.kind == FindingKind::DataRace)
            .collect()
    }
}

/// Each `lib.rs:7` that follows an "at". The engines name folders differently, so those are left out.
fn places(message: &str) -> impl Iterator<Item = &str> {
    message.split(" at ").skip(1).filter_map(|rest| {
        let file = rest.split(' ').next()?.rsplit(['/', '\\']).next()?;
        let (name, line) = file.split_once(".rs:")?;
        let digits = line.bytes().take_while(u8::is_ascii_digit).count();
        Some(&file[..name.len() + ".rs:".len() + digits])
    })
}

/// The file that `qverify replay` reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SavedFailure {
    /// The version of this format: [`SavedFailure::FORMAT`].
    pub saved_failure: u32,
    /// The id of the check that found it.
    pub check: String,
    /// The folder of the adapter package that it was found in, from the folder of this file, with
    /// `/` between its parts. A built-in check has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The finding, with its recipe.
    pub finding: Finding,
}

impl SavedFailure {
    /// The format version that this release writes.
    pub const FORMAT: u32 = 1;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_is_known_by_its_two_places_whichever_thread_came_first() {
        let message = "the write by thread 1 at src/b.rs:2 (from t.rs:9) races with the read by thread 2 \
                       at a.rs:7. They would be ordered if the Relaxed store at c.rs:1 were Release";
        let race = Finding::new(FindingKind::DataRace, message);
        assert_eq!(race.places(), ["a.rs:7", "b.rs:2"].into());
        assert_eq!(race.weak_orderings(), ["c.rs:1"].into());
    }
}
