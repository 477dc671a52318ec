//! The explorer beside loom on three programs, and its rate of sampling on one core and on two.
//!
//! `cargo bench --bench explorer`. The programs are one text, which loom runs in this process and
//! `qverify test` in a package of its own.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use serde_json::Value;
use tempfile::TempDir;

mod on_loom {
    use loom::sync::atomic::{AtomicUsize, Ordering::*};
    use loom::thread;

    include!("programs.rs");
}

const PRELUDE: &str = "use std::{sync::atomic::{AtomicUsize, Ordering::*}, thread};";
const PROGRAMS: [(&str, fn()); 3] = [
    ("ainc_4", on_loom::ainc_4),
    ("casrot_4", on_loom::casrot_4),
    ("readers_3", on_loom::readers_3),
];

/// One search is too short to time, so each program is this many tests.
const COPIES: usize = 200;

fn main() {
    // `cargo test --benches` only asks whether this builds.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let package = package();
    println!("program    loom: iterations  seconds   explorer: executions  seconds    ratio");
    for (name, program) in PROGRAMS {
        let (iterations, loom_s) = under_loom(program);
        let (executions, our_s) = timed(
            &package,
            &[&format!("timed/{name}_"), "--search=exhaustive", "--jobs=1"],
            COPIES,
        );
        let (executions, our_s) = (executions / COPIES as u64, our_s / COPIES as f64);
        println!(
            "{name:10} {iterations:16} {loom_s:8.3} {executions:22} {our_s:8.5} {:8.0}",
            loom_s / our_s
        );
    }
    let rates = ["--jobs=1", "--jobs=2"].map(|jobs| {
        let (executions, seconds) =
            timed(&package, &["two_threads", "--search=sample", "--profile=deep", jobs], 1);
        executions as f64 / seconds
    });
    let [one, two] = rates;
    println!(
        "sampled schedules a second: {one:.0} on one core, {two:.0} on two ({:.2} times)",
        two / one
    );
}

fn package() -> TempDir {
    let folder = TempDir::new().expect("there is a folder for temporary files");
    let mut source = format!("{PRELUDE}\n{}", include_str!("programs.rs"));
    for ((name, _), copy) in
        PROGRAMS.iter().flat_map(|program| (0..COPIES).map(move |copy| (program, copy)))
    {
        source += &format!("#[test] fn {name}_{copy}() {{ {name}() }}\n");
    }
    source += "#[test] fn two_threads() { race(1, |count, _| _ = count.fetch_add(1, AcqRel), |count| _ = count.load(Acquire)) }";
    let manifest =
        "[package]\nname = 'timed'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n";
    for (name, text) in [("Cargo.toml", manifest), ("lib.rs", &source)] {
        std::fs::write(folder.path().join(name), text).expect("the folder is writable");
    }
    folder
}

fn under_loom(program: fn()) -> (u64, f64) {
    static ITERATIONS: AtomicU64 = AtomicU64::new(0);
    let start = Instant::now();
    loom::model(move || {
        ITERATIONS.fetch_add(1, Relaxed);
        program();
    });
    (ITERATIONS.swap(0, Relaxed), start.elapsed().as_secs_f64())
}

/// The executions of these many tests, and the seconds that they took. Each test's time is rounded up
/// to a millisecond.
fn timed(package: &TempDir, arguments: &[&str], tests: usize) -> (u64, f64) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qverify"));
    let output =
        command.args(["test", "--format=json"]).args(arguments).current_dir(package).output();
    let report: Value =
        serde_json::from_slice(&output.expect("qverify runs").stdout).expect("it writes a report");
    let checks = report["checks"].as_array().expect("a report has checks");
    assert_eq!((report["verdict"].as_str(), checks.len()), (Some("pass"), tests));
    let sum =
        |field: &str| checks.iter().filter_map(|check| check.pointer(field)?.as_u64()).sum::<u64>();
    (sum("/counts/executions"), (sum("/elapsed_ms") + tests as u64) as f64 / 1e3)
}
