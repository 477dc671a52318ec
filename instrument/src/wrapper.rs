//! Acting as cargo's wrapper of rustc: each crate of the guest is compiled to bitcode, unoptimised, and
//! we are its linker.

use std::env;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use crate::Error;
use crate::linker::{self, Kind};

/// Says which tool this process is to be.
pub(crate) const TOOL: &str = "QVERIFY_TOOL";
pub(crate) const WRAPPER: &str = "wrapper";
const TESTS_LINKER: &str = "tests-linker";
const ADAPTER_LINKER: &str = "adapter-linker";
const LINKER: &str = "linker";

/// The folder of what we put into guests, and the user's names of racy reads, one on each line.
pub(crate) const SUPPORT: &str = "QVERIFY_SUPPORT";
pub(crate) const RACY_READS: &str = "QVERIFY_RACY_READS";

/// The names that are set for conditional compilation, separated by spaces.
pub(crate) const CFGS: &str = "QVERIFY_CFGS";

/// The harness, in that folder.
pub(crate) const TEST_CRATE: &str = "libqverify_test.rlib";

/// Level 1 gives variables their lifetimes, and no pass runs.
pub(crate) const FLAGS: [&str; 8] = [
    "-Copt-level=1",
    "-Cno-prepopulate-passes",
    "-Clinker-plugin-lto",
    "-Ccodegen-units=1",
    "-Cdebuginfo=line-tables-only",
    "-Cpanic=unwind",
    "--cap-lints=allow",
    "-Csymbol-mangling-version=v0",
];

/// Code generation options of the user's profile or flags that ours replace, or that would undo them.
const REPLACED: [&str; 14] = [
    "codegen-units",
    "debuginfo",
    "embed-bitcode",
    "incremental",
    "instrument-coverage",
    "linker",
    "linker-plugin-lto",
    "lto",
    "opt-level",
    "panic",
    "prefer-dynamic",
    "split-debuginfo",
    "strip",
    "symbol-mangling-version",
];

/// If cargo or rustc started this process as one of their tools, does that job and gives the status
/// to exit with. A program that builds guests calls this first.
pub fn run_as_tool() -> Option<ExitCode> {
    let tool = env::var(TOOL).ok()?;
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match tool.as_str() {
        WRAPPER => compile(&arguments),
        _ => {
            let racy_reads: Vec<String> =
                env::var(RACY_READS).unwrap_or_default().lines().map(str::to_owned).collect();
            let kind = match tool.as_str() {
                TESTS_LINKER => Kind::Tests,
                ADAPTER_LINKER => Kind::Adapter,
                _ => Kind::Other,
            };
            linker::link(&arguments, kind, &racy_reads).map(|()| true)
        }
    };
    let has_succeeded = result.inspect_err(|error| eprintln!("qverify: {error}")).unwrap_or(false);
    Some(if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn compile(arguments: &[String]) -> Result<bool, Error> {
    let (rustc, arguments) = arguments.split_first().ok_or(Error::NoMain)?;
    let mut command = Command::new(rustc);
    let has = |flag: &str| arguments.iter().any(|it| it == flag);
    let has_pair = |flag: &str, value: &str| arguments.windows(2).any(|pair| pair == [flag, value]);
    let is_adapter = has_pair("--crate-name", "qverify") && has_pair("--cfg", "test");
    let linker = if has("--test") {
        TESTS_LINKER
    } else if is_adapter {
        ADAPTER_LINKER
    } else {
        LINKER
    };
    // Build scripts and macros run here and now, and cargo names no target for them.
    if !has("--target") {
        return Ok(command.args(arguments).env_remove(TOOL).status()?.success());
    }
    let support = PathBuf::from(env::var_os(SUPPORT).unwrap_or_default());
    let loom = support.join(crate::loom::SOURCE);
    // Cargo hears of these when it asks what is set, and chooses dependencies by them.
    command.args(
        env::var(CFGS).unwrap_or_default().split_whitespace().map(|name| format!("--cfg={name}")),
    );
    if arguments.iter().any(|it| it.starts_with("--print")) {
        return Ok(command.args(arguments).status()?.success());
    }
    let mut arguments = with_our_flags(arguments);
    if loom.exists() && has_pair("--crate-name", "loom") && has("--crate-type") {
        arguments.retain(|it| !it.ends_with(".rs") && !it.starts_with("--edition"));
        command.arg(loom).arg("--edition=2024");
    }
    if has("--test") {
        command.arg("--extern").arg(format!("test={}", support.join(TEST_CRATE).display()));
    }
    command.args(arguments).arg(format!("-Clinker={}", env::current_exe()?.display()));
    command.arg("-Clinker-flavor=gcc").env(TOOL, linker);
    Ok(command.status()?.success())
}

/// rustc's arguments with our options. Debug assertions stay as the user's profile has them.
fn with_our_flags(arguments: &[String]) -> Vec<String> {
    let (mut kept, mut is_optimised, mut assertions) = (Vec::new(), false, None);
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if argument.starts_with("--cap-lints") {
            arguments.by_ref().take(usize::from(argument == "--cap-lints")).for_each(drop);
            continue;
        }
        let option = match argument.strip_prefix("-C") {
            Some("") => arguments.next().map_or("", String::as_str),
            Some(option) => option,
            None => {
                kept.push(argument.clone());
                continue;
            }
        };
        match option.split_once('=').unwrap_or((option, "on")) {
            ("opt-level", level) => is_optimised = level != "0",
            ("debug-assertions", value) => assertions = Some(value),
            (name, _) if REPLACED.contains(&name) => {}
            _ => kept.push(format!("-C{option}")),
        }
    }
    let assertions = assertions.unwrap_or(if is_optimised { "off" } else { "on" });
    kept.push(format!("-Cdebug-assertions={assertions}"));
    kept.extend(FLAGS.map(str::to_owned));
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(given: &str) -> String {
        let given: Vec<String> = given.split(' ').map(str::to_owned).collect();
        let result = with_our_flags(&given);
        result[..result.len() - FLAGS.len()].join(" ")
    }

    #[test]
    fn debug_assertions_follow_the_profile_and_not_our_optimisation_level() {
        assert_eq!(flags("a.rs"), "a.rs -Cdebug-assertions=on");
        assert_eq!(flags("-C opt-level=3"), "-Cdebug-assertions=off");
        assert_eq!(flags("-C opt-level=2 -C debug-assertions=on"), "-Cdebug-assertions=on");
    }

    #[test]
    fn only_the_options_that_would_undo_ours_are_dropped() {
        let given =
            "-C lto -Cpanic=abort --cap-lints warn -C metadata=1 --cfg x -C overflow-checks=off";
        assert_eq!(
            flags(given),
            "-Cmetadata=1 --cfg x -Coverflow-checks=off -Cdebug-assertions=on"
        );
    }
}
