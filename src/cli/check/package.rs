use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::{Message, MetadataCommand, Target};
use instrument::CargoOptions;
use qverify::worker::Instrumented;

use super::program::Program;
use crate::cli::Error;

/// The name of the test target that calls `qverify::main!`.
pub(super) const TARGET: &str = "qverify";

/// The profile of the test program. A package's own release profile may ask for minutes of
/// link-time optimisation, or for size.
const PROFILE: &str =
    r#"inherits="release" opt-level=1 lto="off" codegen-units=2 debug=false strip="debuginfo""#;
/// The crates in which a check spends its time.
const HOT: &str = "qverify-explorer qverify-runtime";
/// The levels of those, and of the crates that take long to build and run little or not at all.
const OPTIMISATION: [(u8, &str); 2] = [
    (3, HOT),
    (
        0,
        "qverify qverify-evidence qverify-history qverify-reports aho-corasick bitvec clojure-reader \
        comfy-table flate2 loom miniz_oxide object regex-automata regex-syntax rustix ruzstd \
        shuttle-engine shuttle-std tempfile tracing-subscriber twox-hash",
    ),
];

/// A cargo package with a test target called `qverify`.
pub(in crate::cli) struct Package {
    /// The folder of its manifest, as an absolute path.
    pub(in crate::cli) folder: PathBuf,
    /// The options that select it, with the features that the user asked for.
    pub(super) cargo: CargoOptions,
    /// The folder as the user named it.
    name: PathBuf,
}

impl Package {
    /// The package in a folder or, in the root of a workspace, the one member with an adapter that
    /// the options allow.
    pub(in crate::cli) fn open(name: &Path, options: CargoOptions) -> Result<Self, Error> {
        let fault = |cause: &str| Error::file(name, cause);
        let folder = name.canonicalize().map_err(|cause| Error::file(name, cause))?;
        if !folder.join("Cargo.toml").is_file() {
            return Err(fault(
                "this is no folder with a Cargo.toml; `qverify new DIR` writes an adapter package",
            ));
        }
        let metadata = MetadataCommand::new().current_dir(&folder).no_deps().exec();
        let metadata =
            metadata.map_err(|cause| fault(&format!("cargo cannot read its manifest: {cause}")))?;
        let mut adapters: Vec<(&cargo_metadata::Package, PathBuf)> = (metadata.packages.iter())
            .filter(|package| package.targets.iter().any(is_ours))
            .filter(|package| !options.exclude.contains(&package.name))
            .filter_map(|it| Some((it, it.manifest_path.parent()?.canonicalize().ok()?)))
            .collect();
        if !options.packages.is_empty() {
            adapters.retain(|(package, _)| options.packages.contains(&package.name));
        } else if !options.workspace {
            let has_own = adapters.iter().any(|(_, own)| *own == folder);
            adapters
                .retain(|(_, own)| if has_own { *own == folder } else { own.starts_with(&folder) });
        }
        match &adapters[..] {
            [] => Err(fault(
                "this is no adapter package: it has no test target called `qverify`, \
                 such as tests/qverify.rs",
            )),
            [(package, folder)] => {
                // Its name alone is ambiguous if a dependency, perhaps one of ours, has it too.
                let packages = vec![package.id.repr.clone()];
                let cargo =
                    CargoOptions { packages, workspace: false, exclude: Vec::new(), ..options };
                Ok(Self { folder: folder.clone(), cargo, name: name.to_owned() })
            }
            _ => {
                let names: Vec<&str> = adapters.iter().map(|(it, _)| it.name.as_str()).collect();
                Err(fault(&format!(
                    "several packages have adapters; choose one with -p: {}",
                    names.join(", ")
                )))
            }
        }
    }

    /// Builds the test target for this machine, whatever target the package's configuration names.
    /// Cargo runs in the package's folder, so that the rest of that and its toolchain apply.
    pub(in crate::cli) fn build(&self) -> Result<Program<'_>, Error> {
        let levels = OPTIMISATION.iter().flat_map(|(level, crates)| {
            crates.split_whitespace().map(move |name| format!("package.{name}.opt-level={level}"))
        });
        // Calls are inlined only within a unit.
        let units = HOT.split_whitespace().map(|name| format!("package.{name}.codegen-units=1"));
        let profile = PROFILE.split(' ').map(str::to_owned).chain(levels).chain(units);
        let settings = profile.map(|setting| format!("--config=profile.qverify.{setting}"));
        let executable = self.build_executable("qverify", settings)?;
        Ok(Program { package: self, executable, twin: Instrumented::Unneeded })
    }

    /// The test target under this profile, with more `options` for cargo.
    pub(in crate::cli) fn build_executable(
        &self,
        profile: &str,
        options: impl IntoIterator<Item = String>,
    ) -> Result<PathBuf, Error> {
        let mut cargo = Command::new("cargo");
        cargo
            .args(["test", "--no-run", "--test", TARGET, "--target=host-tuple"])
            .args(["--message-format=json-render-diagnostics", "--profile", profile])
            .args(options)
            .args(self.cargo.arguments())
            .args((!io::stderr().is_terminal()).then_some("--quiet"))
            .current_dir(&self.folder)
            .stderr(Stdio::inherit());
        if let Some(Ok(target)) = std::env::var_os("CARGO_TARGET_DIR").map(std::path::absolute) {
            cargo.env("CARGO_TARGET_DIR", target);
        }
        let output =
            cargo.output().map_err(|cause| Error::Usage(format!("cannot run cargo: {cause}")))?;
        if !output.status.success() {
            return Err(self.fault("it does not build; cargo's errors are above"));
        }
        let program = |message| match message {
            Message::CompilerArtifact(artifact) if is_ours(&artifact.target) => artifact.executable,
            _ => None,
        };
        let executable = Message::parse_stream(&output.stdout[..]).flatten().find_map(program);
        executable.map(PathBuf::from).ok_or_else(|| self.fault("cargo built no test program"))
    }

    pub(super) fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.name, cause)
    }
}

fn is_ours(target: &Target) -> bool {
    target.name == TARGET && target.is_test()
}
