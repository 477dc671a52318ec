//! `qverify test`, on packages that know nothing of qverify.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const FAULTS: &str = include_str!("fixtures/programs/faults.rs");
const FOREIGN: &str = include_str!("fixtures/programs/foreign.rs");

/// It has an execution for each order of its threads.
const LONG: &str = "
#[test]
fn long() {
    let count = std::sync::atomic::AtomicU32::new(0);
    let add = || count.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    std::thread::scope(|s| (0..THREADS).for_each(|_| _ = s.spawn(add)));
}";

fn package(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tests")).unwrap();
    sandbox.write("Cargo.toml", "[package]\nname = 'tried'\nedition = '2024'\n[workspace]\n");
    sandbox.write("tests/it.rs", source);
    sandbox
}

fn test(sandbox: &Sandbox, arguments: &[&str]) -> (Run, Vec<Value>) {
    let run = sandbox.run(&[&["test", "--format", "json"], arguments].concat());
    let checks = run.json()["checks"].as_array().unwrap().clone();
    (run, checks)
}

fn name(check: &Value) -> &str {
    check["id"].as_str().unwrap().strip_prefix("test/it/").unwrap()
}

fn place(source: &str, text: &str) -> String {
    format!("tests/it.rs:{}", 1 + source.lines().position(|line| line.contains(text)).unwrap())
}

#[test]
fn correct_programs_are_proved_with_no_execution_to_spare() {
    let source = include_str!("fixtures/programs/proved.rs");
    let (run, checks) = test(&package(source), &["--search", "exhaustive"]);
    assert_eq!((run.status, checks.len()), (0, source.matches("#[test]").count() - 1), "{run:?}");
    for check in &checks {
        assert_eq!(check["complete"], true, "{check}");
        if let Ok(count) = name(check).rsplit('_').next().unwrap().parse::<u64>() {
            assert_eq!(check["counts"]["executions"], count, "{check}");
        }
    }
    let buffering = checks.iter().find(|check| name(check).starts_with("store_buffering")).unwrap();
    assert_eq!(buffering["outputs"], json!({"0 1\n": 1, "1 0\n": 1, "1 1\n": 1}));
}

#[test]
fn each_kind_of_fault_is_found_by_either_search_and_replays() {
    let sandbox = package(FAULTS);
    for search in ["sample", "exhaustive"] {
        let (run, checks) = test(&sandbox, &["--search", search]);
        assert_eq!((run.status, checks.len()), (1, FAULTS.matches("#[test]").count()));
        for check in &checks {
            let kind = check["findings"][0]["kind"].as_str().unwrap_or("no finding");
            assert!(name(check).starts_with(&kind.replace('-', "_")), "{check}");
            assert_eq!(check["complete"], false);
        }
    }

    let (_, checks) = test(&sandbox, &["a_weak_exchange"]);
    let message = checks[0]["findings"][0]["message"].as_str().unwrap();
    let exchange = place(FAULTS, "compare_exchange_weak(0, 1, SeqCst");
    assert!(message.contains(&format!("The weak exchange at {exchange} failed")), "{message}");

    let (_, checks) = test(&sandbox, &["relaxed_flag", "stale_load", "heap_leak"]);
    let message = checks[0]["findings"][0]["message"].as_str().unwrap();
    assert!(message.ends_with(&format!(
        "the Relaxed store at {} were Release",
        place(FAULTS, "store(true, Relaxed)")
    )));
    let steps = checks[0]["findings"][0]["timeline"]["spans"].as_array().unwrap();
    let blamed = "mailbox.is_full.store(Relaxed) writes 1, the ordering at fault";
    assert!(
        steps.iter().any(|step| step["label"] == blamed && step["marked"] == true),
        "{steps:?}"
    );
    assert_eq!(checks[2]["findings"][0]["after_stale_load"], true);
    for found in checks.iter().map(|check| &check["findings"][0]) {
        let command: Vec<&str> = found["replay"].as_str().unwrap().split(' ').skip(1).collect();
        let again = sandbox.run(&[&command[..], &["--format", "json", "--out", "again"]].concat());
        assert_eq!(again.json()["checks"][0]["findings"][0]["timeline"], found["timeline"]);
    }
}

#[test]
fn an_ordering_is_blamed_where_it_is_written_and_an_update_keeps_its_other_half() {
    let source = "
        use std::sync::atomic::{AtomicBool, Ordering, Ordering::*};
        struct Flag(AtomicBool);
        impl Flag {
            fn raise(&self, order: Ordering) { self.0.swap(true, order); }
        }
        static mut LETTER: u8 = 0;
        #[test] fn wrapped() {
            let flag = Flag(false.into());
            std::thread::scope(|s| {
                s.spawn(|| { unsafe { LETTER = 1 }; flag.raise(Acquire) });
                if flag.0.load(Acquire) { unsafe { LETTER = 2 } }
            });
        }";
    let (_, checks) = test(&package(source), &[]);
    let message = checks[0]["findings"][0]["message"].as_str().unwrap();
    let advice = format!("the Acquire update at {} were AcqRel", place(source, "raise(Acquire)"));
    assert!(message.ends_with(&advice), "{message}");
}

#[test]
fn the_cause_of_a_panic_or_a_deadlock_is_marked_and_its_cure_works() {
    let source = include_str!("fixtures/programs/cures.rs");
    let at = |text| place(source, text);
    let causes = [
        format!("The last notify, at {}, came before thread 1 (reader) began", at("notify_one")),
        format!(
            "could not happen if the Relaxed store at {} were Release and the Relaxed load at {} were Acquire",
            at("flag.store"),
            at("flag.load")
        ),
        format!(
            "could not happen if there were a SeqCst fence between the store at {} and the load at {}",
            at("right.store"),
            at("left.load")
        ),
    ];
    let marked = [
        "ready.notify_one() wakes no thread",
        "flag.store(Relaxed) writes 1, the ordering at fault",
        "right.store(Release) writes 1, the ordering at fault",
    ];
    let sandbox = package(source);
    for search in ["sample", "exhaustive"] {
        let (_, checks) = test(&sandbox, &["--search", search]);
        assert_eq!(checks.len(), causes.len());
        for ((check, cause), label) in checks.iter().zip(&causes).zip(marked) {
            let finding = &check["findings"][0];
            assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
            let steps = finding["timeline"]["spans"].as_array().unwrap();
            assert!(
                steps.iter().any(|it| it["label"] == label && it["marked"] == true),
                "{finding}"
            );
        }
    }
    let cured = source
        .replace("flag.store(1, Relaxed)", "flag.store(1, Release)")
        .replace("flag.load(Relaxed)", "flag.load(Acquire)")
        .replace("let seen", "fence(SeqCst); let seen");
    sandbox.write("tests/it.rs", cured);
    let (_, checks) = test(&sandbox, &["--skip", "early_notify"]);
    assert!(checks.len() == 2 && checks.iter().all(|it| it["complete"] == true), "{checks:?}");
}

#[test]
fn a_replay_does_not_pass_a_fix_that_only_moves_the_fault() {
    let source = |increment: &str| {
        format!(
            "use std::sync::atomic::{{AtomicU8, Ordering::SeqCst}};
            #[test] fn count() {{
                let count = AtomicU8::new(0);
                std::thread::scope(|s| (0..2).for_each(|_| _ = s.spawn(|| {{ {increment}; }})));
                assert_eq!(count.into_inner(), 2);
            }}"
        )
    };
    let lost = "count.store(count.load(SeqCst) + 1, SeqCst)";
    let sandbox = package(&source(lost));
    assert_eq!(test(&sandbox, &[]).0.status, 1);
    let moved = format!("for _ in 0..9 {{ count.load(SeqCst); }} {lost}");
    for (increment, status) in [(&*moved, 1), ("count.fetch_add(1, SeqCst)", 0)] {
        sandbox.write("tests/it.rs", source(increment));
        let run = sandbox.run(&["replay", "qverify-out/failures/test-it-count.json"]);
        assert!(run.status == status && run.stdout.contains("searched again"), "{run:?}");
    }
}

#[test]
fn sampling_holds_up_a_short_call_for_all_of_a_long_thread() {
    let source = include_str!("fixtures/programs/held_up.rs");
    let (_, checks) = test(&package(source), &["--search", "sample"]);
    assert_eq!(checks[0]["findings"][0]["kind"], "panic", "{checks:?}");
}

#[test]
fn sampling_starts_where_the_set_up_ends() {
    let source = include_str!("fixtures/programs/set_up.rs");
    let (_, checks) = test(&package(source), &["--search", "sample", "--profile", "quick"]);
    // The budget has room for this set-up about 20 times.
    let executions = &checks[0]["counts"]["executions"];
    assert_eq!((&checks[0]["verdict"], executions), (&json!("pass"), &json!(1_000)), "{checks:?}");
    let kinds = [1, 2].map(|index| &checks[index]["findings"][0]["kind"]);
    assert_eq!(kinds, ["use-after-free", "panic"], "{checks:?}");
    assert!(checks[1..].iter().all(|check| check["findings"][0]["timeline"].is_object()));
}

#[test]
fn a_race_on_a_stack_is_found_in_the_first_schedule_that_shares_it() {
    let source = include_str!("fixtures/programs/stacks.rs");
    let (_, checks) = test(&package(source), &["--search", "sample"]);
    assert!(checks.iter().all(|check| check["findings"][0]["kind"] == "data-race"), "{checks:?}");
    let [on_heap, on_stack] = [0, 1].map(|it| checks[it]["counts"]["executions"].as_u64().unwrap());
    assert!(on_stack == on_heap && on_heap > 2, "{on_stack} and {on_heap}");
}

#[test]
fn a_seqlock_that_is_named_is_proved_only_if_it_discards_what_raced() {
    let sandbox = package(include_str!("fixtures/programs/seqlock.rs"));
    for search in ["sample", "exhaustive"] {
        let names = ["--racy-read", "get", "--racy-read", "put"];
        let (_, checks) = test(&sandbox, &[&names[..], &["--search", search]].concat());
        assert_eq!(checks.len(), 7);
        for check in &checks {
            let kind = &check["findings"][0]["kind"];
            match name(check).split('_').next().unwrap() {
                "ok" => assert_eq!(check["verdict"], "pass", "{check}"),
                "panic" => assert_eq!(kind, "panic", "{check}"),
                _ => assert_eq!(kind, "data-race", "{check}"),
            }
        }
    }
    let (_, checks) = test(&sandbox, &["ok_pair", "--racy-read", "misspelt"]);
    let message = checks[0]["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("`--racy-read tests/it.rs`"), "{message}");
    let run = sandbox.run(&["test", "--racy-read", "SeqLock::get"]);
    assert!(run.status == 2 && run.stderr.contains("`get`"), "{run:?}");
}

#[test]
fn a_working_copy_of_crossbeams_seqlock_is_checked_and_not_trusted() {
    let sandbox = package(r#"#[path = "../crossbeam-utils/atomic_cell.rs"] mod cell;"#);
    std::fs::create_dir(sandbox.path("crossbeam-utils")).unwrap();
    let source = include_str!("fixtures/programs/seqlock.rs");
    sandbox.write("crossbeam-utils/atomic_cell.rs", source.replace("write_volatile", "write"));
    let (_, checks) = test(&sandbox, &["ok_pair", "no_second_check", "no_fence"]);
    let verdicts: Vec<_> = checks.iter().map(|check| &check["findings"][0]["kind"]).collect();
    assert_eq!(verdicts, [&Value::Null, &json!("panic"), &json!("panic")], "{checks:?}");
    assert_eq!(checks[0]["verdict"], "pass");
}

#[test]
fn membarrier_and_a_compiler_fence_make_a_fence() {
    let (_, checks) = test(&package(include_str!("fixtures/programs/membarrier.rs")), &[]);
    assert_eq!((&checks[0]["verdict"], &checks[0]["complete"]), (&json!("pass"), &json!(true)));
    assert_eq!(checks[1]["findings"][0]["after_stale_load"], true, "{checks:?}");
}

#[test]
fn what_cannot_be_controlled_makes_only_that_test_inconclusive() {
    let (run, checks) = test(&package(&format!("{FOREIGN}#[test] fn plain() {{}}")), &[]);
    assert_eq!(run.status, 3);
    let expected = [
        ("the file Cargo.toml", "fs::read"),
        ("`rand`", "    rand()"),
        ("`socketpair`", "pair()"),
        ("a stack of more than 64 MiB", "dive(depth - 1)"),
        ("lock inc", "asm!"),
    ];
    for (check, (call, line)) in checks.iter().zip(expected) {
        let note = check["notes"][0].as_str().unwrap();
        assert!(note.contains(call) && note.contains(&place(FOREIGN, line)), "{check}");
    }
    assert_eq!(checks[5]["verdict"], "pass");
}

#[test]
fn shards_share_one_search_and_their_reports_merge_into_its_proof() {
    let sandbox = package(&LONG.replace("THREADS", "7"));
    for shard in ["1", "2"] {
        let (_, checks) = test(
            &sandbox,
            &["--search", "exhaustive", "--shard", &format!("{shard}/2"), "--out", shard],
        );
        assert_eq!(checks[0]["complete"], false);
        assert!(
            (1_000..4_040).contains(&checks[0]["counts"]["executions"].as_u64().unwrap()),
            "{checks:?}"
        );
    }
    let merged =
        sandbox.run(&["report", "1/report.json", "2/report.json", "--format", "json"]).json();
    let check = &merged["checks"][0];
    assert_eq!(
        (name(check), &check["complete"], &check["counts"]["executions"]),
        ("long", &json!(true), &json!(5_040))
    );
}

#[test]
fn a_search_that_is_too_large_is_sampled_or_stopped_and_says_so() {
    let sandbox = package(&format!(
        "#[test] fn a_failure() {{ panic!() }} {}",
        LONG.replace("THREADS", "16")
    ));
    let run = sandbox.run(&["test", "long", "--profile", "quick"]);
    assert!(run.stdout.contains("not proved: it has an estimated"), "{run:?}");
    assert!(
        run.stdout.trim_end().lines().last().unwrap().contains("0 proved, 1 sampled"),
        "{run:?}"
    );
    assert!(run.stderr.contains("[1/1] test/it/long: ok"), "{run:?}");

    for (option, reason) in [("--time-limit=1s", "time limit"), ("--fail-fast", "--fail-fast")] {
        let (run, checks) = test(&sandbox, &["--search", "exhaustive", option]);
        assert_eq!((run.status, &checks[1]["verdict"]), (1, &json!("inconclusive")));
        assert!(checks[1]["notes"][0].as_str().unwrap().contains(reason), "{checks:?}");
    }
}

#[test]
fn under_a_time_limit_a_long_test_waits_for_the_short_ones() {
    let long = "#[test] fn a_long() {
        let count = std::sync::atomic::AtomicU32::new(0);
        (0..3_000_000).for_each(|_| _ = count.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    }";
    let short: String = (0..300).map(|index| format!("#[test] fn short_{index}() {{}}")).collect();
    let sandbox = package(&format!("{long}{short}"));
    let run = sandbox.run(&["test", "--time-limit=1m", "--jobs=1", "--profile=quick"]);
    assert!(run.status == 0 && run.stderr.contains("[301/301] test/it/a_long: ok"), "{run:?}");
}

#[test]
fn an_early_fault_in_an_endless_test_gets_its_trace() {
    let source = "use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
    #[test] fn endless() {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        for _ in 0..20 {
            std::thread::spawn(|| COUNT.store(COUNT.load(SeqCst) + 1, SeqCst));
            assert!(COUNT.load(SeqCst) < 3);
        }
        loop { COUNT.fetch_add(1, SeqCst); }
    }";
    let (_, checks) = test(&package(source), &[]);
    assert!(checks[0]["findings"][0]["timeline"].is_object(), "{checks:?}");
}

#[test]
fn an_interrupted_run_keeps_its_results() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let sandbox =
        package(&format!("#[test] fn a_quick_one() {{}} {}", LONG.replace("THREADS", "16")));
    let mut command = sandbox.command(&["test", "--search", "exhaustive"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("a_quick_one: ok")));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    let report: Value = serde_json::from_str(&sandbox.read("qverify-out/report.json")).unwrap();
    assert_eq!(report["checks"][0]["verdict"], "pass");
    assert_eq!(report["checks"][1]["notes"][0], "the run was interrupted");
}

#[test]
fn cargo_options_choose_the_tests_whatever_the_packages_own_settings() {
    let sandbox = Sandbox::new();
    let workspace = "[workspace]\nmembers = ['a', 'b']\ndefault-members = ['a']\nresolver = '3'\n\
                     [profile.dev]\nopt-level = 3\nlto = true\npanic = 'abort'\ndebug = false\n";
    sandbox.write("Cargo.toml", workspace);
    for name in ["a", "b"] {
        std::fs::create_dir_all(sandbox.path(&format!("{name}/src"))).unwrap();
        let manifest =
            format!("[package]\nname = '{name}'\nedition = '2024'\n[features]\nmore = []\n");
        sandbox.write(&format!("{name}/Cargo.toml"), manifest).write(
            &format!("{name}/src/lib.rs"),
            "#![no_std]\n#[test] fn plain() {}\n#[cfg(feature = \"more\")] #[test] fn more() {}\n#[test] #[ignore] fn slow() {}",
        );
    }
    std::fs::create_dir(sandbox.path(".cargo")).unwrap();
    sandbox.write(".cargo/config.toml", "[build]\ntarget = 'thumbv7em-none-eabihf'\n");
    for (arguments, ids) in [
        (&[][..], "test/a/plain\n"),
        (&["-p", "b", "--features", "more"], "test/b/more\ntest/b/plain\n"),
        (&["--workspace", "--ignored"], "test/a/slow\ntest/b/slow\n"),
        (&["b", "--include-ignored", "--skip", "plain"], "test/b/slow\n"),
    ] {
        let run = sandbox.run(&[&["test", "--list"], arguments].concat());
        assert_eq!(run.stdout, ids, "{run:?}");
    }
    assert_eq!(sandbox.run(&["test", "no_such_test"]).status, 2);
    assert!(!sandbox.path("target/debug").exists());
}

#[test]
fn a_crates_loom_tests_run_under_its_own_name_for_loom() {
    let source = "
        use loom::sync::{Arc, atomic::{AtomicU8, Ordering::*}};
        fn two_increments(increment: fn(&AtomicU8)) {
            loom::model(move || {
                let count = Arc::new(AtomicU8::new(0));
                let theirs = count.clone();
                let other = loom::thread::spawn(move || increment(&theirs));
                increment(&count);
                other.join().unwrap();
                assert_eq!(unsafe { count.unsync_load() }, 2);
            });
        }
        #[test] fn atomic() { two_increments(|it| _ = it.fetch_add(1, Relaxed)) }
        #[test] fn leak() { loom::model(|| std::mem::forget(Arc::new(0))) }
        #[test] #[should_panic] fn lost() { two_increments(|it| it.store(it.load(SeqCst) + 1, SeqCst)) }";
    let sandbox = package(source);
    // Its source is never compiled, so an empty package can stand for loom.
    std::fs::create_dir_all(sandbox.path("loom/src")).unwrap();
    sandbox.write("loom/Cargo.toml", "[package]\nname = 'loom'\n").write("loom/src/lib.rs", "");
    let dependency = "[target.'cfg(tried_loom)'.dependencies]\nloom.path = 'loom'\n";
    sandbox.write("Cargo.toml", sandbox.read("Cargo.toml") + dependency);
    let (_, checks) = test(&sandbox, &["--loom"]);
    let verdicts: Vec<_> =
        checks.iter().map(|check| (name(check), check["verdict"].as_str().unwrap())).collect();
    assert_eq!(verdicts, [("atomic", "pass"), ("leak", "fail"), ("lost", "pass")], "{checks:?}");
    assert_eq!(
        (&checks[0]["complete"], &checks[0]["counts"]["executions"]),
        (&json!(true), &json!(2))
    );
}
