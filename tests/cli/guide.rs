//! Follows the guides: their files are saved, their commands run, and their output compared.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::Sandbox;

/// Each fenced block's opening line and body.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// The command's standard output and error.
fn shell(command: &str, folder: &Path) -> String {
    let program = Path::new(env!("CARGO_BIN_EXE_qverify")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([program].into_iter().chain(std::env::split_paths(&path)));
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(folder)
        .env("PATH", path.unwrap())
        .env("NO_COLOR", "1")
        // Kept between runs, so that only the first compiles qverify.
        .env("CARGO_TARGET_DIR", PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("guide"))
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "compiles qverify in release, which takes minutes the first time"]
fn the_guide_leads_from_an_empty_folder_to_a_fixed_queue() {
    follow(include_str!("../../docs/guides/check-a-queue.md"));
}

#[test]
fn the_guide_leads_from_a_uart_logger_to_a_ring_that_loses_nothing() {
    follow(include_str!("../../docs/guides/size-a-queue.md"));
}

#[test]
#[ignore = "compiles qverify in release, which takes minutes the first time"]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn the_guide_leads_from_an_empty_folder_to_a_shrunk_failure_in_a_treiber_stack() {
    follow(include_str!("../../docs/guides/check-a-stack.md"));
}

fn follow(page: &str) {
    let sandbox = Sandbox::new();
    let mut folder = sandbox.path("");
    let mut compared = 0;
    for (opening, body) in blocks(page) {
        if let Some((_, file)) = opening.split_once("file=") {
            std::fs::write(folder.join(file), body).unwrap();
            continue;
        }
        for step in body.split("$ ").skip(1) {
            let (command, expected) = step.split_once('\n').unwrap();
            if let Some(name) = command.strip_prefix("cd ") {
                folder.push(name);
                continue;
            }
            // The page shows some of the output, in its order.
            let output = shell(command, &folder);
            let mut rest = words(&output);
            for line in expected.lines().map(|line| words(line.trim_end_matches("..."))) {
                let at = rest.find(&line);
                let at = at.unwrap_or_else(|| panic!("`{command}` lacks `{line}`:\n{output}"));
                rest.drain(..at + line.len());
                compared += 1;
            }
        }
    }
    assert!(compared >= 9, "only {compared} lines of the guide were compared");
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn the_guide_and_the_readme_lead_from_an_ordinary_test_to_a_proof() {
    let guide = include_str!("../../docs/guides/test-my-crate.md");
    assert!(guide.contains(include_str!("../../examples/mailbox/src/lib.rs")));
    let (_, shown) = blocks(include_str!("../../README.md")).next().unwrap();
    assert!(guide.contains(shown.split_once('\n').unwrap().1));
    follow(guide);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn the_ci_guide_splits_a_run_and_joins_it_again() {
    follow(include_str!("../../docs/guides/ci.md"));
}
