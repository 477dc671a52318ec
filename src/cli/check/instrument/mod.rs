//! Builds a package's test program a second time, so that shuttle and loom can run the crates
//! under it as they are published.
//!
//! qverify is the compiler wrapper of that build, which has a target folder of its own. Each crate
//! under the adapter gets LLVM's thread-sanitizer pass, whose calls reach our scheduler, and a
//! stand-in for `std` and `core`, whose locks and threads do too.

mod facade;
mod graph;
mod wrapper;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
pub(crate) use wrapper::wrap_if_asked;

use super::package::{Package, TARGET, executable};
use facade::Facade;
use graph::Graph;
use wrapper::Wrapping;

/// The hooks' stubs are written in this platform's assembly.
const PLATFORM: &str = "x86_64-unknown-linux-gnu";

/// The instrumented program, or the reason why there is none.
pub(super) fn build(package: &Package) -> Result<PathBuf, String> {
    let compiler = output(rustc(package).arg("-vV"))?;
    if !compiler.lines().any(|line| line.strip_prefix("host: ") == Some(PLATFORM)) {
        return Err(format!("unmodified crates can be model-checked only on {PLATFORM}"));
    }
    let metadata = output(&mut package.cargo(&[
        "metadata",
        "--format-version",
        "1",
        "--filter-platform",
        PLATFORM,
    ]))?;
    let graph = Graph::parse(&metadata, &package.folder)
        .ok_or("cargo's description of the package is not understood")?;
    let folder = graph.target_folder.join("qverify");
    let facade = Facade::build(package, &graph.facade_sources, &folder, &compiler)?;

    let mut cargo = package.cargo(&[
        "test",
        "--release",
        "--no-run",
        "--test",
        TARGET,
        "--message-format",
        "json",
    ]);
    // With a target named, build scripts and macros are compiled apart, and are left alone.
    cargo
        .args(["--target", PLATFORM, "--config", "profile.release.lto=false", "--target-dir"])
        .arg(&folder);
    for subject in &graph.subjects {
        let setting =
            format!("profile.release.package.\"{}\".codegen-units={}", subject.spec, facade.mark);
        cargo.args(["--config", &setting]);
    }
    Wrapping::new(facade).apply_to(&mut cargo)?;
    cargo.stderr(if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::piped() });
    let built = cargo.output().map_err(|cause| format!("cannot run cargo: {cause}"))?;
    let messages: Vec<Value> =
        String::from_utf8_lossy(&built.stdout).lines().flat_map(serde_json::from_str).collect();

    if let Some((name, library)) = graph.foreign_library(&messages) {
        return Err(format!(
            "{name} links the foreign library {library}, which cannot be instrumented"
        ));
    }
    executable(&messages).ok_or_else(|| {
        let mut errors = messages
            .iter()
            .map(|message| &message["message"])
            .filter(|message| message["level"] == "error");
        let error = errors.find_map(|error| error["rendered"].as_str());
        format!(
            "the instrumented build fails: {}",
            gist(error.unwrap_or(&String::from_utf8_lossy(&built.stderr)))
        )
    })
}

/// The compiler that cargo uses in the package's folder.
fn rustc(package: &Package) -> Command {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.current_dir(&package.folder);
    rustc
}

fn output(command: &mut Command) -> Result<String, String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|cause| format!("cannot run {name}: {cause}"))?;
    if !output.status.success() {
        return Err(format!("{name} fails: {}", gist(&String::from_utf8_lossy(&output.stderr))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The lines of a compiler's complaint that say what and where.
fn gist(complaint: &str) -> String {
    let telling = complaint
        .lines()
        .map(str::trim)
        .filter(|line| line.contains("error") || line.starts_with("-->"));
    telling.take(2).collect::<Vec<_>>().join(" ").chars().take(400).collect()
}
