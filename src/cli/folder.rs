//! The folder of report files. It holds one whole report or none, and a file in it that qverify
//! did not write is never touched.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use evidence::Report;
use same_file::Handle;

use super::Error;
use super::files::{Owner, Staged};
use super::output::warn;

pub(super) const HTML_FILE: &str = "report.html";

struct ReportFile {
    name: &'static str,
    render: fn(&Report) -> String,
    /// Whether a file that begins like this was written by some release of qverify.
    is_ours: fn(&str) -> bool,
}

/// All are written every time, so that none is left over from an earlier run.
const FILES: [ReportFile; 6] = [
    ReportFile {
        name: "report.json",
        render: reports::json,
        is_ours: |head| head.starts_with("{\n  \"schema\": ") && head.contains("\n  \"verdict\": "),
    },
    ReportFile {
        name: HTML_FILE,
        render: reports::html,
        is_ours: |head| head.contains(r#"<link rel="icon" href="data:,"><title>qverify "#),
    },
    ReportFile {
        name: "report.junit.xml",
        render: reports::junit,
        is_ours: |head| head.contains("\n<testsuites name=\"qverify\" "),
    },
    ReportFile {
        name: "report.md",
        render: reports::markdown,
        is_ours: |head| {
            let title = head.strip_prefix("## qverify ").and_then(|rest| rest.lines().next());
            let verdict = title.and_then(|title| title.rsplit_once(": "));
            matches!(verdict, Some((_, "PASS" | "FAIL" | "INCONCLUSIVE")))
        },
    },
    ReportFile {
        name: "report.csv",
        render: reports::csv,
        is_ours: |head| head.starts_with("\"check\",\"suite\",\"verdict\",\"count\",\"value\"\n"),
    },
    ReportFile {
        name: "report.trace.json",
        render: reports::trace,
        is_ours: |head| head.starts_with("{\"traceEvents\":[\n"),
    },
];

pub(super) struct Folder<'a> {
    path: &'a Path,
    /// Saved reports that the command reads. They are left as they are, under whatever name.
    inputs: Vec<Handle>,
}

impl<'a> Folder<'a> {
    /// `-` among the inputs is standard input.
    pub(super) fn new(path: &'a Path, inputs: &[PathBuf]) -> Self {
        let open = |input: &PathBuf| match input.to_str() {
            Some("-") => Handle::stdin().ok(),
            // Opening a named pipe again would wait for a writer.
            _ => input.is_file().then(|| Handle::from_path(input).ok())?,
        };
        Self { path, inputs: inputs.iter().filter_map(open).collect() }
    }

    /// Removes an earlier report, so that a run which ends without one leaves no stale verdict.
    /// Refuses a folder in which a file of the user's has the name of one of ours.
    pub(super) fn clear(&self) -> Result<(), Error> {
        let _lock = self.lock();
        self.remove_report()
    }

    pub(super) fn save(&self, report: &Report) -> Result<(), Error> {
        fs::create_dir_all(self.path).map_err(|cause| Error::file(self.path, cause))?;
        let _lock = self.lock();
        self.remove_report()?;
        let mut staged = Vec::new();
        for file in &FILES {
            let (path, contents) = (self.path.join(file.name), (file.render)(report));
            if !self.is_input(&path) {
                staged.push(Staged::write(&path, |out| out.write_all(contents.as_bytes()))?);
            } else if fs::read_to_string(&path).is_ok_and(|kept| kept != contents) {
                let path = path.display();
                warn(&format!("{path} is an input, so it was not replaced; use --out to save it"));
            }
        }
        staged.into_iter().try_for_each(Staged::commit)
    }

    /// Keeps other runs out until it is dropped, where the system can lock a folder.
    fn lock(&self) -> Option<File> {
        self.path
            .is_dir()
            .then(|| File::open(self.path).ok())?
            .filter(|folder| folder.lock().is_ok())
    }

    fn is_input(&self, path: &Path) -> bool {
        path.is_file() && Handle::from_path(path).is_ok_and(|file| self.inputs.contains(&file))
    }

    fn remove_report(&self) -> Result<(), Error> {
        let remove = |file: &ReportFile| {
            let path = self.path.join(file.name);
            match Owner::of(&path, file.is_ours) {
                _ if self.is_input(&path) => Ok(()),
                Owner::Nobody => Ok(()),
                Owner::Qverify => fs::remove_file(&path).map_err(|cause| Error::file(&path, cause)),
                Owner::User => Err(Error::file(
                    &path,
                    "the report would overwrite this, which qverify did not write; name another \
                     folder with --out",
                )),
            }
        };
        // One file that must stay is no reason to leave the others.
        let outcomes: Vec<_> = FILES.iter().map(remove).collect();
        outcomes.into_iter().collect()
    }
}
