//! Saved failures: files that reproduce a finding.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use evidence::{Check, Finding, FindingKind, InputError, SavedFailure, Verdict};
use serde::de::DeserializeOwned;
use stress::StressBudget;

use crate::checks::{HANG_TIMEOUT_MS, Recipe, conclude, exploring_for};
use crate::harness::FAILURES_FOLDER;
use crate::worker::{Instrumented, Method, Target, WorkItem, Worker};

/// How long a race that was seen on real threads is given to happen again.
const REPLAY_RACE_US: u64 = 5_000_000;
/// The same for a committed failure, which runs with every `cargo test`.
const COMMITTED_RACE_US: u64 = 1_000_000;

/// Saves each finding that has a recipe in `folder`, and gives it the command that replays it.
/// `package` is the folder of the adapter package that the check belongs to, if any.
pub fn save(check: &mut Check, folder: &Path, package: Option<&Path>) -> io::Result<()> {
    let findings = check.findings.iter_mut().filter(|finding| finding.recipe.is_some());
    for (index, finding) in findings.enumerate() {
        std::fs::create_dir_all(folder)?;
        let name = if index == 0 { &check.id } else { &format!("{}-{}", check.id, finding.kind) };
        let path = file(folder, name);
        let saved = SavedFailure {
            saved_failure: SavedFailure::FORMAT,
            check: check.id.clone(),
            package: package.map(|package| way(folder, package)).transpose()?,
            finding: finding.clone(),
        };
        // A rename leaves no half-written file, and writes through no link.
        let mut staged = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        writeln!(staged, "{}", serde_json::to_string_pretty(&saved)?)?;
        staged.persist(&path)?;
        set_replay(finding, replay_command(&path, None));
    }
    Ok(())
}

/// Gives a finding the command that replays it from the current folder, and the way to that folder.
pub fn set_replay(finding: &mut Finding, command: String) {
    finding.replay = Some(command);
    finding.replay_from = std::env::current_dir().ok().map(|here| format!("cd {}", quoted(&here)));
}

/// The command that replays `file`, on `package` if one is given, fit to be pasted into a shell.
pub fn replay_command(file: &Path, package: Option<&Path>) -> String {
    format!("qverify replay {}{}", quoted(file), package.map(package_option).unwrap_or_default())
}

/// What such a command ends with to name its package.
pub fn package_option(package: &Path) -> String {
    format!(" --package {}", quoted(package))
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}

/// The path from one folder to another, which holds wherever the two are moved together.
fn way(from: &Path, to: &Path) -> io::Result<String> {
    let to = to.canonicalize()?;
    let way = pathdiff::diff_paths(&to, from.canonicalize()?).unwrap_or(to);
    Ok(way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

fn file(folder: &Path, id: &str) -> PathBuf {
    folder.join(
        id.replace(|character: char| !character.is_alphanumeric() && character != '_', "-")
            + ".json",
    )
}

/// Reads the text of any saved failure.
pub fn read(text: &str) -> Result<SavedFailure, InputError> {
    let document: serde_json::Value = serde_json::from_str(text).map_err(|cause| {
        let what = if cause.is_eof() { "the file is cut off" } else { "this is not JSON" };
        InputError::on_line(text, cause.line(), format!("{what}: {cause}"))
    })?;
    match document["saved_failure"].as_u64() {
        None => Err(InputError::new(
            "this is no saved failure; those are in the `failures` folder of a report",
        )),
        Some(format) if format > SavedFailure::FORMAT.into() => Err(InputError::new(format!(
            "format {format} is from a newer qverify; this one reads up to {}",
            SavedFailure::FORMAT
        ))),
        Some(_) => serde_json::from_value(document).map_err(damaged),
    }
}

/// The recipe of a saved failure, whose type depends on the kind of check that found it.
pub fn recipe<T: DeserializeOwned>(saved: &SavedFailure) -> Result<T, InputError> {
    serde_json::from_value(saved.finding.recipe.clone().unwrap_or_default()).map_err(damaged)
}

fn damaged(cause: serde_json::Error) -> InputError {
    InputError::new(format!("the saved failure is damaged: {cause}"))
}

/// The folder of a saved failure's package, given that it was read from `file`; none for a built-in
/// check. A committed failure belongs to the package that holds it, wherever it was first saved.
pub fn package(saved: &SavedFailure, file: &Path) -> Option<PathBuf> {
    let recorded = saved.package.as_ref()?;
    let folder = std::path::absolute(file).ok()?.parent()?.to_owned();
    Some(folder.join(if folder.ends_with(FAILURES_FOLDER) { ".." } else { recorded }))
}

/// Why a failure that the explorer found has no verdict under `cargo test`, unless real threads show it.
pub(crate) const NEEDS_THE_EXPLORER: &str = "it needs `qverify check`";

/// The saved failure of a queue, an object or a program.
#[derive(Clone, Debug)]
pub struct Saved {
    check: String,
    kind: FindingKind,
    recipe: Recipe,
}

impl Saved {
    /// Reads the text of one.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let saved = read(text)?;
        Ok(Self { recipe: recipe(&saved)?, check: saved.check, kind: saved.finding.kind })
    }

    /// The name of the queue or program that failed.
    pub fn target(&self) -> &str {
        &self.recipe.target
    }

    /// Whether a model checker found it.
    pub fn is_model_checked(&self) -> bool {
        self.recipe.work.is_model_checked()
    }

    /// Runs it again on `target`. A model-checked or single-threaded failure comes back for as long
    /// as its fault is there; a race on real threads may not, which is inconclusive.
    pub fn replay(&self, target: &Target) -> Result<Check, InputError> {
        let mut check = self.run_for(target, REPLAY_RACE_US, true)?;
        if check.verdict == Verdict::Pass && !self.recipe.work.is_deterministic() {
            check.inconclusive(
                "it did not fail this time, but real threads do not repeat a schedule",
            );
        }
        Ok(check)
    }

    /// Runs it as a test that the fault has not come back. Like any sampled check, a race that does
    /// not fail passes.
    pub(crate) fn run_again(&self, target: &Target) -> Result<Check, InputError> {
        // Under `cargo test` there is no instrumented build, and real threads are all there is.
        self.run_for(target, COMMITTED_RACE_US, Instrumented::given().is_some())
    }

    fn run_for(
        &self,
        target: &Target,
        race_us: u64,
        has_explorer: bool,
    ) -> Result<Check, InputError> {
        let mut work = self.recipe.work.clone();
        if !work.suits(target) {
            return Err(InputError::new(format!(
                "'{}' does not offer these calls or this many handles, or the calls would not end on it",
                self.target()
            )));
        }
        // Release 0.1.0 ran shuttle and loom on queues that are not built on `Model`.
        if work.search().is_some()
            && matches!(target, Target::Queue(subject) if subject.modelled.is_none())
        {
            work = work.with_method(exploring_for(REPLAY_RACE_US / 1_000, 0));
        }
        let lacks_engine = !has_explorer && matches!(work.method(), Some(Method::Explorer(_)));
        if lacks_engine {
            let budget = StressBudget { seed: 0, race_us, hang_timeout_ms: HANG_TIMEOUT_MS };
            work = work.with_method(Method::Threads(budget));
        }
        if let WorkItem::Script { method: Method::Threads(budget), .. }
        | WorkItem::Scenario { method: Method::Threads(budget), .. }
        | WorkItem::Program(Method::Threads(budget)) = &mut work
        {
            *budget = StressBudget { race_us, ..*budget };
        }
        let mut check =
            Check::new(format!("replay of a saved {} failure", self.kind)).named(&self.check);
        if work.suits(target) {
            conclude(&mut check, &self.recipe, Worker::new(target).run(&work));
        }
        if lacks_engine && check.verdict != Verdict::Fail {
            check.inconclusive(NEEDS_THE_EXPLORER);
        }
        Ok(check)
    }
}
