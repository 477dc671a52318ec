//! qverify as cargo's `RUSTC_WRAPPER`.

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::facade::{Facade, LIBRARIES};

const VARIABLE: &str = "QVERIFY_WRAPPING";

/// The compiler's arguments for a crate that is instrumented. They override any before them.
pub(super) const INSTRUMENTING: &[&str] = &[
    // The attribute is forced from the start, so the optimiser adds no load that could race.
    "-Cllvm-args=-force-attribute=sanitize_thread",
    "-Cpasses=tsan",
    "-Cllvm-args=-tsan-instrument-func-entry-exit=0",
    "-Cllvm-args=-tsan-handle-cxx-exceptions=0",
    // With more than one, the pass would run twice.
    "-Ccodegen-units=1",
    // Below 2, atomics are not inlined, and generic code is borrowed from uninstrumented crates.
    "-Copt-level=2",
    // The pass ignores accesses wider than 16 bytes.
    "-Ctarget-cpu=x86-64",
    // Each access keeps a line of its own.
    "-Cdebuginfo=line-tables-only",
    "-Cstrip=none",
    "-Cllvm-args=-enable-tail-merge=false",
    "-Cllvm-args=-simplifycfg-sink-common=false",
    "-Cllvm-args=-simplifycfg-hoist-common=false",
];

/// What the wrapper is told.
#[derive(Serialize, Deserialize)]
pub(super) struct Wrapping {
    facade: Facade,
    /// The wrapper that the user had set, which still gets every call.
    inner: Option<OsString>,
}

impl Wrapping {
    pub(super) fn new(facade: Facade) -> Self {
        let inner =
            ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"].into_iter().find_map(env::var_os);
        Self { facade, inner: inner.filter(|wrapper| !wrapper.is_empty()) }
    }

    pub(super) fn apply_to(&self, cargo: &mut Command) -> Result<(), String> {
        let this = env::current_exe()
            .map_err(|cause| format!("cannot find the qverify program: {cause}"))?;
        cargo
            .env("RUSTC_WRAPPER", this)
            .env(VARIABLE, serde_json::to_string(self).map_err(|cause| cause.to_string())?);
        Ok(())
    }

    /// The arguments to add to those of one compilation.
    fn additions(&self, arguments: &[OsString]) -> Vec<String> {
        let has = |wanted: &str| arguments.iter().any(|argument| argument == wanted);
        if !has("--target") {
            return Vec::new();
        }
        let folder = self.facade.folder.display();
        // Whatever depends on an instrumented crate must be able to find the facade.
        let mut additions = vec![format!("-Ldependency={folder}")];
        if has(&format!("codegen-units={}", self.facade.mark)) {
            additions.extend(INSTRUMENTING.iter().map(|&argument| argument.to_owned()));
            additions.extend(
                LIBRARIES.map(|library| {
                    format!("--extern={library}={folder}/libqverify_{library}.rlib")
                }),
            );
            additions.extend(
                self.facade
                    .wrapped
                    .iter()
                    .map(|function| format!("-Clink-arg=-Wl,--wrap={function}")),
            );
            additions.extend((!has("--cap-lints")).then(|| "--cap-lints=allow".to_owned()));
        }
        additions
    }
}

/// If cargo started this process as its wrapper, runs the compiler and returns its status.
pub(crate) fn wrap_if_asked() -> Option<ExitCode> {
    let wrapping: Wrapping = serde_json::from_str(&env::var(VARIABLE).ok()?).ok()?;
    let arguments: Vec<OsString> =
        wrapping.inner.iter().cloned().chain(env::args_os().skip(1)).collect();
    let (program, arguments) = arguments.split_first()?;
    let status = Command::new(program).args(arguments).args(wrapping.additions(arguments)).status();
    Some(match status {
        Ok(status) if status.success() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(cause) => {
            eprintln!("error: cannot run {}: {cause}", program.display());
            ExitCode::FAILURE
        }
    })
}
