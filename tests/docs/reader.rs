//! Does what a page says: saves its files, runs its commands, and compares their output.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::page::{Body, Page, ROOT, Step, When};

/// Runs the blocks up to this kind, in a new folder with a copy of `examples/`. The nightly ones run
/// in the checkout, which is what they build.
pub(crate) fn follow(page: &Page, most: When) -> Result<(), String> {
    let sandbox = TempDir::new().unwrap();
    let mut folder = sandbox.path().to_owned();
    let examples = Path::new(ROOT).join("examples");
    assert!(Command::new("cp").arg("-R").args([&examples, &folder]).status().unwrap().success());
    for block in page.blocks.iter().filter(|block| block.when <= most) {
        match &block.body {
            Body::File(name, text) => std::fs::write(folder.join(name), text).unwrap(),
            Body::Commands(steps) => {
                for step in steps {
                    if let Some(name) = step.command.strip_prefix("cd ") {
                        folder.push(name);
                    } else {
                        run(
                            step,
                            shell(block.when, &folder).env("CARGO_INSTALL_ROOT", sandbox.path()),
                        )?;
                    }
                }
            }
            Body::Rust | Body::Other => {}
        }
    }
    Ok(())
}

fn shell(when: When, folder: &Path) -> Command {
    let program = Path::new(env!("CARGO_BIN_EXE_qverify")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([program].into_iter().chain(std::env::split_paths(&path)));
    let mut shell = Command::new("bash");
    shell.env("PATH", path.unwrap()).env("NO_COLOR", "1").env_remove("QVERIFY_PAGE");
    if when == When::Nightly {
        shell.current_dir(ROOT);
    } else {
        // The pages share it and it is kept between runs, so qverify's library is compiled once.
        let builds = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("docs");
        shell.current_dir(folder).env("CARGO_TARGET_DIR", builds);
    }
    shell
}

fn run(step: &Step, shell: &mut Command) -> Result<(), String> {
    let Step { command, shown, needs_idle } = step;
    let done =
        shell.args(["-c", &format!("set -o pipefail; exec 2>&1; {command}")]).output().unwrap();
    let output = String::from_utf8_lossy(&done.stdout);
    let status = done.status.code();
    if *needs_idle && status == Some(3) && words(&output).contains("on an idle machine") {
        return Ok(());
    }
    if status != Some(status_of(shown)) {
        return Err(format!("`{command}` ended with {}:\n{output}", done.status));
    }
    let mut rest = words(&output);
    for part in shown.lines().flat_map(|line| line.split("...")).map(words) {
        let at =
            rest.find(&part).ok_or_else(|| format!("`{command}` lacks `{part}`:\n{output}"))?;
        rest.drain(..at + part.len());
    }
    Ok(())
}

/// The exit status that goes with the output that a page shows.
fn status_of(shown: &str) -> i32 {
    let status = [("FAIL", 1), ("error:", 2), ("INVALID", 2), ("INCONCLUSIVE", 3)];
    let is_shown = |word: &str| shown.lines().any(|line| line.starts_with(word));
    status.into_iter().find(|(word, _)| is_shown(word)).map_or(0, |(_, status)| status)
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
