//! Which findings of a long run are taken for one fault.

use evidence::{Check, Finding, Report, Span, TimeUnit, Timeline};
use reports::Text;

/// Whether each finding is printed, where each is that of the check whose id stands beside it.
fn printed(findings: &[(&str, Finding)]) -> Vec<bool> {
    let mut checks = vec![Check::new("").named("stress/other/case"); 3];
    for (index, (id, finding)) in findings.iter().enumerate() {
        if checks.last().unwrap().id != *id {
            checks.push(Check::new("").named(*id));
        }
        let check = checks.last_mut().unwrap();
        check.fail(Finding { replay: Some(format!("finding-{index};")), ..finding.clone() });
        if id.starts_with("model-check/") {
            check.set_complete(false);
        }
    }
    let text = Text::default().report(&Report::new("check", checks));
    (0..findings.len()).map(|index| text.contains(&format!("finding-{index};"))).collect()
}

fn race(write: u32, read: u32, rest: &str) -> Finding {
    let write = format!("the write by thread 1 at q-1.0/src/lib.rs:{write} (from tests/it.rs:3)");
    let message = format!("{write} races with the read by thread 2 at src/lib.rs:{read}. {rest}");
    Finding::new("data-race", message)
}

fn after(kind: &str, calls: &[&str]) -> Finding {
    let spans = calls.iter().map(|&call| Span::new(0, 1, Some(2), call)).collect();
    let timeline = Timeline { title: String::new(), unit: TimeUnit::Steps, lanes: vec![], spans };
    Finding::new(kind, "it went wrong").with_timeline(timeline)
}

#[test]
fn data_races_are_told_apart_by_their_weak_ordering_or_else_by_their_lines() {
    let weak =
        |line| format!("They would be ordered if the Relaxed store at lib.rs:{line} were Release");
    let under_loom = "nothing orders thread 1's write at src/lib.rs:1 before thread 2's read at \
        src/lib.rs:7; in between, the Relaxed write at src/lib.rs:20 is read with Acquire at src/lib.rs:6";
    let findings = [
        ("model-check/q/transfer/explorer", race(1, 2, &weak(20))),
        ("model-check/q/transfer/explorer", race(1, 2, &weak(30))),
        ("model-check/q/transfer/loom", Finding::new("data-race", under_loom)),
        ("model-check/q/close/explorer", race(8, 9, "")),
        ("model-check/q/mixed/explorer", race(9, 8, "")),
    ];
    assert_eq!(printed(&findings), [true, true, false, true, false]);
}

#[test]
fn a_use_after_free_and_a_race_with_that_free_are_one_fault() {
    let late = |line| {
        let message =
            format!("the read by thread 2 at lib.rs:{line} comes after the free at lib.rs:1");
        ("model-check/q/pairs/explorer", Finding::new("use-after-free", message))
    };
    let findings = [late(2), late(3), ("model-check/q/races/explorer", race(1, 2, ""))];
    assert_eq!(printed(&findings), [true, true, false]);
}

#[test]
fn wrong_results_are_told_apart_by_the_calls_that_they_need() {
    let findings = [
        ("stress/q/transfer", after("lost", &["p0.try_push(1) -> ok", "c0.try_pop() -> empty"])),
        ("stress/q/batches", after("lost", &["p0.push_batch([1, 2]) -> 2", "c0.try_pop() -> 1"])),
        ("stress/q/deliver/1-to-1", Finding::new("lost", "1 of 10,000 items")),
        ("model-check/q/many/loom", after("lost", &["c1.try_pop() -> empty", "p1.try_push(2)"])),
    ];
    assert_eq!(printed(&findings), [false, true, false, true]);
}

#[test]
fn a_result_that_fewer_calls_give_too_is_shown_by_those() {
    let stale = |finding| Finding { after_stale_load: true, ..finding };
    let findings = [
        ("stress/q/mixed", after("lost", &["p0.try_push(1)", "p0.len()", "c0.try_pop()"])),
        ("stress/q/many", stale(after("lost", &["p0.try_push(1)", "c0.try_pop()"]))),
        ("stress/q/transfer", after("lost", &["p0.try_push(1)", "c0.try_pop()"])),
    ];
    assert_eq!(printed(&findings), [false, false, true]);
}

#[test]
fn what_real_threads_saw_gives_way_to_its_trace() {
    let traced = Finding::new("data-race", format!("{}two writes", Finding::RETRIED));
    let findings = [
        ("stress/q/transfer", after("torn", &["c0.try_pop()"])),
        ("stress/q/transfer", traced),
        ("stress/q/waiting", after("hang", &["c0.pop()"])),
        ("model-check/q/waiting/explorer", after("deadlock", &["c0.pop()"])),
    ];
    assert_eq!(printed(&findings), [false, true, false, true]);
}

#[test]
fn tests_share_a_data_race_but_never_a_panic_and_a_file_keeps_each_finding() {
    let panic = Finding::new("panic", "thread 1 panicked at src/helper.rs:4: no");
    let limit = Finding::new("limit", "over its limit");
    let findings = [
        ("test/it/a", race(1, 2, "")),
        ("test/it/b", race(1, 2, "")),
        ("test/it/c", panic.clone()),
        ("test/it/d", panic),
        ("logger.toml", limit.clone()),
        ("logger.toml", limit),
    ];
    assert_eq!(printed(&findings), [true, false, true, true, true, true]);
}
