use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use evidence::{Check, Profile};
use instrument::{Build, Options, Targets};
use qverify::Context;
use qverify::harness::{Answer, Request, SERVE_FLAG};
use qverify::worker::{Instrumented, wire};

use super::Package;
use super::package::TARGET;
use crate::cli::Error;

/// A package's test program, built and ready to be asked.
pub(in crate::cli) struct Program<'a> {
    pub(super) package: &'a Package,
    pub(super) executable: PathBuf,
    pub(super) twin: Instrumented,
}

impl Program<'_> {
    /// Builds its instrumented twin. If that fails, the checks that need it say why.
    pub(in crate::cli) fn instrument(&mut self) {
        let targets = Targets { test: vec![TARGET.to_owned()], ..Targets::default() };
        let built = Build {
            folder: &self.package.folder,
            options: &Options { targets, cargo: self.package.cargo.clone(), ..Options::default() },
        }
        .run();
        self.twin = match built.map(|built| built.targets.into_iter().find_map(|it| it.guest)) {
            Ok(Some(guest)) => Instrumented::Built(guest),
            Ok(None) => Instrumented::Unavailable("cargo built no instrumented program".to_owned()),
            Err(error) => Instrumented::Unavailable(error.to_string()),
        };
    }

    /// The ids of its checks.
    pub(super) fn list(&self, profile: Profile) -> Result<Vec<String>, Error> {
        match self.ask(&Request::List(profile), |_| {})?.pop() {
            Some(Answer::Ids(ids)) => Ok(ids),
            _ => Err(self.is_foreign()),
        }
    }

    /// The checks of these ids, in their order. `done` hears of each as it ends.
    pub(super) fn run(
        &self,
        ids: &[String],
        &Context { settings, deliveries }: &Context,
        done: impl Fn(&Check),
    ) -> Result<Vec<Check>, Error> {
        let answers = self.ask(&Request::Run { ids: ids.to_vec(), settings, deliveries }, done)?;
        let check = |id: &String| {
            let found = answers.iter().find_map(|answer| match answer {
                Answer::Check(check) if check.id == *id => Some(Check::clone(check)),
                _ => None,
            });
            found.ok_or_else(|| Error::Internal(format!("the test program ended before {id} did")))
        };
        ids.iter().map(check).collect()
    }

    /// Replays the saved failure with this text.
    pub(in crate::cli) fn replay(&self, text: &str) -> Result<Check, Error> {
        match self.ask(&Request::Replay(text.to_owned()), |_| {})?.pop() {
            Some(Answer::Check(check)) => Ok(*check),
            _ => Err(self.is_foreign()),
        }
    }

    fn ask(&self, request: &Request, done: impl Fn(&Check)) -> Result<Vec<Answer>, Error> {
        let failed = |cause: std::io::Error| Error::file(&self.executable, cause);
        let mut child = Command::new(&self.executable)
            .arg(SERVE_FLAG)
            .current_dir(&self.package.folder)
            .env("CARGO_MANIFEST_DIR", &self.package.folder)
            .env("RAYON_NUM_THREADS", rayon::current_num_threads().to_string())
            .env(
                Instrumented::VARIABLE,
                serde_json::to_string(&self.twin).map_err(|cause| failed(cause.into()))?,
            )
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        // Held to the end: the program stops when this closes, so it never outlives us.
        let mut input = child.stdin.take().expect("standard input is piped");
        let request = serde_json::to_string(request).expect("a request is plain data");
        // A program that does not read gives no answer either, which the caller reports.
        let _ = writeln!(input, "{request}");

        let mut answers = Vec::new();
        let output = BufReader::new(child.stdout.take().expect("standard output is piped"));
        for answer in wire::answers(output) {
            let answer = answer.map_err(|_| self.is_foreign())?;
            match &answer {
                Answer::Refused(cause) => return Err(self.package.fault(cause)),
                Answer::Check(check) => done(check),
                Answer::Ids(_) => {}
            }
            answers.push(answer);
        }
        child.wait().map_err(failed)?;
        Ok(answers)
    }

    fn is_foreign(&self) -> Error {
        self.package.fault(concat!(
            "its test target `qverify` does not answer; it needs `harness = false` in Cargo.toml \
             and a call of `qverify::main!` from qverify ",
            env!("CARGO_PKG_VERSION")
        ))
    }
}
