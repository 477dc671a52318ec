//! Saved failures: files that reproduce a finding.

use std::io;
use std::path::{Path, PathBuf};

use evidence::{Check, InputError, SavedFailure, Verdict};
use stress::Effort;

use crate::checks::{Recipe, conclude};
use crate::worker::{Method, Target, Task, Worker};

/// How long a race that was seen on real threads is given to happen again.
const REPLAY_RACE_US: u64 = 5_000_000;

/// Saves each finding that has a recipe in `folder`, and gives it the command that `replay` makes
/// of the file's path.
pub fn save(check: &mut Check, folder: &Path, replay: impl Fn(&Path) -> String) -> io::Result<()> {
    for finding in check.findings.iter_mut().filter(|finding| finding.recipe.is_some()) {
        let path = file(folder, &check.id);
        let saved = SavedFailure {
            saved_failure: SavedFailure::FORMAT,
            check: check.id.clone(),
            finding: finding.clone(),
        };
        std::fs::create_dir_all(folder)?;
        std::fs::write(&path, serde_json::to_string_pretty(&saved)? + "\n")?;
        finding.replay = Some(replay(&path));
    }
    Ok(())
}

fn file(folder: &Path, id: &str) -> PathBuf {
    folder.join(
        id.replace(|character: char| !character.is_alphanumeric() && character != '_', "-")
            + ".json",
    )
}

/// A saved failure that has been read.
#[derive(Clone, Debug)]
pub struct Saved {
    check: String,
    kind: String,
    recipe: Recipe,
}

impl Saved {
    /// Reads the text of a saved failure.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let document: serde_json::Value = serde_json::from_str(text).map_err(|cause| {
            let what = if cause.is_eof() { "the file is cut off" } else { "this is not JSON" };
            InputError::on_line(text, cause.line(), format!("{what}: {cause}"))
        })?;
        match document["saved_failure"].as_u64() {
            None => {
                return Err(InputError::new(
                    "this is no saved failure; those are in the `failures` folder of a report",
                ));
            }
            Some(format) if format > SavedFailure::FORMAT.into() => {
                return Err(InputError::new(format!(
                    "format {format} is from a newer qverify; this one reads up to {}",
                    SavedFailure::FORMAT
                )));
            }
            Some(_) => {}
        }
        let damaged = |cause: serde_json::Error| {
            InputError::new(format!("the saved failure is damaged: {cause}"))
        };
        let saved: SavedFailure = serde_json::from_value(document).map_err(damaged)?;
        let recipe =
            serde_json::from_value(saved.finding.recipe.unwrap_or_default()).map_err(damaged)?;
        Ok(Self { check: saved.check, kind: saved.finding.kind, recipe })
    }

    /// The name of the queue or program that failed.
    pub fn target(&self) -> &str {
        &self.recipe.target
    }

    /// Runs it again on `target`. A model-checked or single-threaded failure comes back for as long
    /// as its fault is there; a race on real threads may not, which is inconclusive.
    pub fn replay(&self, target: &Target) -> Result<Check, InputError> {
        let mut task = self.recipe.task.clone();
        if !task.suits(target) {
            return Err(InputError::new(format!(
                "'{}' does not offer these calls, or they would not end on it",
                self.target()
            )));
        }
        if let Task::Script { method: Method::Threads(effort), .. }
        | Task::Program(Method::Threads(effort)) = &mut task
        {
            *effort = Effort { race_us: REPLAY_RACE_US, ..*effort };
        }
        let mut check =
            Check::new(format!("replay of a saved {} failure", self.kind)).named(&self.check);
        conclude(&mut check, &self.recipe, Worker::new(self.target()).run(&task));
        if check.verdict == Verdict::Pass && !task.is_deterministic() {
            check.inconclusive(
                "it did not fail this time, but real threads do not repeat a schedule",
            );
        }
        Ok(check)
    }
}
