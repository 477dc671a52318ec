use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use qverify::worker::Instrumented;
use serde_json::Value;

use super::program::Program;
use crate::cli::Error;

/// The name of the test target that calls `qverify::main!`.
pub(super) const TARGET: &str = "qverify";

/// A cargo package with a test target called `qverify`.
pub(in crate::cli) struct Package {
    /// The folder of its manifest, as an absolute path.
    pub(in crate::cli) folder: PathBuf,
    /// The folder as the user named it.
    name: PathBuf,
}

impl Package {
    pub(in crate::cli) fn open(name: &Path) -> Result<Self, Error> {
        let folder = name.canonicalize().map_err(|cause| Error::file(name, cause))?;
        let package = Self { folder, name: name.to_owned() };
        if !package.folder.join("Cargo.toml").is_file() {
            return Err(package.fault(
                "this is no folder with a Cargo.toml; `qverify new DIR` writes an adapter package",
            ));
        }
        if !package.has_target()? {
            return Err(package.fault(
                "this is no adapter package: it has no test target called `qverify`, \
                 such as tests/qverify.rs",
            ));
        }
        Ok(package)
    }

    fn has_target(&self) -> Result<bool, Error> {
        let mut cargo = self.cargo(&["metadata", "--no-deps", "--format-version", "1"]);
        let documents = self.documents(&mut cargo, "cargo cannot read its manifest")?;
        let is_this = |package: &&Value| {
            let folder = package["manifest_path"].as_str().map(Path::new).and_then(Path::parent);
            folder.is_some_and(|folder| folder.canonicalize().is_ok_and(|it| it == self.folder))
        };
        let packages = documents.iter().filter_map(|all| all["packages"].as_array()).flatten();
        let targets = packages.filter(is_this).filter_map(|package| package["targets"].as_array());
        Ok(targets.flatten().any(is_ours))
    }

    /// Builds the test target in release.
    pub(in crate::cli) fn build(&self) -> Result<Program<'_>, Error> {
        let mut cargo = self.cargo(&["test", "--release", "--no-run", "--test", TARGET]);
        cargo.args(["--message-format", "json-render-diagnostics"]);
        let messages = self.documents(&mut cargo, "it does not build; cargo's errors are above")?;
        let executable =
            executable(&messages).ok_or_else(|| self.fault("cargo built no test program"))?;
        Ok(Program { package: self, executable, twin: Instrumented::Unneeded })
    }

    /// Cargo runs in the package's folder, so that its configuration and toolchain apply.
    pub(super) fn cargo(&self, arguments: &[&str]) -> Command {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments).current_dir(&self.folder);
        if let Some(Ok(target)) = std::env::var_os("CARGO_TARGET_DIR").map(std::path::absolute) {
            cargo.env("CARGO_TARGET_DIR", target);
        }
        if !io::stderr().is_terminal() {
            cargo.arg("--quiet");
        }
        cargo
    }

    /// The lines of JSON that cargo prints.
    fn documents(&self, cargo: &mut Command, on_failure: &str) -> Result<Vec<Value>, Error> {
        let output = cargo
            .stderr(Stdio::inherit())
            .output()
            .map_err(|cause| Error::Usage(format!("cannot run cargo: {cause}")))?;
        if !output.status.success() {
            return Err(self.fault(on_failure));
        }
        let text = String::from_utf8_lossy(&output.stdout);
        Ok(text.lines().flat_map(serde_json::from_str).collect())
    }

    pub(super) fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.name, cause)
    }
}

/// The test program that cargo's messages say it has built.
pub(super) fn executable(messages: &[Value]) -> Option<PathBuf> {
    let mut ours = messages.iter().filter(|message| is_ours(&message["target"]));
    ours.find_map(|message| message["executable"].as_str()).map(PathBuf::from)
}

fn is_ours(target: &Value) -> bool {
    target["name"] == TARGET && target["kind"][0] == "test"
}
