use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use evidence::{Check, InputError, Profile};
use oracle::Subject;

use crate::checks::{
    Origin, canary_entry, guided_entry, model_entries, mutant_entry, object_entries, thread_entries,
};
use crate::failures::Saved;
use crate::worker::{Instrumented, Target};
use crate::{CheckDef, Context, NamedObject, canary, run_checks};

/// The folder, beside a package's `Cargo.toml`, whose saved failures run before its other checks.
pub const FAILURES_FOLDER: &str = "qverify-failures";
const SAVED_SUITE: &str = "saved";

/// An adapter package, as its own test program sees it.
pub struct Package {
    pub(super) folder: PathBuf,
    subjects: Vec<Subject>,
    objects: Vec<NamedObject>,
}

impl Package {
    /// The package that was built in `folder`.
    ///
    /// # Panics
    ///
    /// If two subjects have the same name.
    pub fn new(
        folder: impl Into<PathBuf>,
        subjects: Vec<Subject>,
        objects: Vec<NamedObject>,
    ) -> Self {
        let mut names = HashSet::new();
        for name in subjects.iter().map(|it| &it.name).chain(objects.iter().map(|it| &it.name)) {
            assert!(
                names.insert(name),
                "two adapters are both called '{name}'; rename one of them"
            );
        }
        // Test runners set this, and it holds even if the package has moved since it was built.
        let folder =
            std::env::var_os("CARGO_MANIFEST_DIR").map_or_else(|| folder.into(), PathBuf::from);
        Self { folder, subjects, objects }
    }

    pub(super) fn find(&self, name: &str) -> Option<Target> {
        let object = self.objects.iter().find(|object| object.name == name).cloned();
        self.subjects
            .iter()
            .chain([&canary::subject()])
            .find(|subject| subject.name == name)
            .cloned()
            .map(Target::Queue)
            .or(object.map(Target::Object))
    }

    /// Every check of the package.
    pub(super) fn entries(&self, profile: Profile) -> Vec<CheckDef> {
        let shares = self.subjects.len().min(3) as u32;
        let race_time = shares * Duration::from_millis(profile.pick(500, 3_000, 60_000));
        let mut entries = self.committed_failures();
        entries.extend(thread_entries(&self.subjects, profile, race_time));
        entries.extend(Instrumented::given().map(|_| canary_entry(!self.subjects.is_empty())));
        entries.extend(model_entries(&self.subjects, profile, Origin::Package));
        for subject in self.subjects.iter().filter(|_| Instrumented::given().is_some()) {
            entries.extend([guided_entry(subject.clone()), mutant_entry(subject.clone(), profile)]);
        }
        entries.extend(self.objects.iter().flat_map(|object| object_entries(object, profile)));
        entries
    }

    /// Reads the text of a saved failure, and finds the subject that it names.
    pub(super) fn saved(&self, text: &str) -> Result<(Saved, Target), InputError> {
        let saved = Saved::parse(text)?;
        let target = self.find(saved.target()).ok_or_else(|| {
            InputError::new(format!("the package has no adapter called '{}'", saved.target()))
        })?;
        Ok((saved, target))
    }

    fn committed_failures(&self) -> Vec<CheckDef> {
        let files = std::fs::read_dir(self.folder.join(FAILURES_FOLDER)).into_iter().flatten();
        let mut files: Vec<PathBuf> = files.flatten().map(|file| file.path()).collect();
        files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")));
        files.sort();
        files.iter().map(|file| self.committed_failure(file)).collect()
    }

    /// A file that cannot be replayed guards against nothing, so it does not pass.
    fn committed_failure(&self, file: &Path) -> CheckDef {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let saved = std::fs::read_to_string(file)
            .map_err(|cause| InputError::new(cause.to_string()))
            .and_then(|text| self.saved(text.trim_start_matches('\u{feff}')));
        let file = file.to_owned();
        let entry = CheckDef::new(SAVED_SUITE, format!("{SAVED_SUITE}/{name}"), move |_| {
            let check = saved.clone().and_then(|(saved, target)| saved.run_again(&target));
            check.unwrap_or_else(|fault| {
                let mut check = Check::new("replay of a saved failure");
                check.inconclusive(format!("{}: {fault}", file.display()));
                check
            })
        });
        entry.exclusive()
    }
}

/// As [`run_checks`], but committed failures end before anything else starts.
pub(super) fn run_saved_first(
    entries: &[CheckDef],
    context: &Context,
    done: impl Fn(&Check) + Sync,
) -> Vec<Check> {
    let (saved, others) =
        entries.split_at(entries.partition_point(|entry| entry.suite == SAVED_SUITE));
    [saved, others].into_iter().flat_map(|part| run_checks(part, context, &done)).collect()
}
