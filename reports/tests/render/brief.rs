//! What the terminal shows of a long run.

use evidence::{Check, Finding, FindingKind, Report, Table};
use reports::Text;

use crate::sample;

fn search(id: &str, is_complete: bool) -> Check {
    let mut check = sample::check("queue", id, &[("executions", 600)]);
    check.set_complete(is_complete);
    check
}

/// A ring under every engine, and a queue on real threads alone.
fn queues() -> Vec<Check> {
    let stress = |queue, case| sample::check("queue", &format!("stress/{queue}/case-{case}"), &[]);
    let mut checks: Vec<Check> = (0..30).map(|case| stress("ring", case)).collect();
    checks.extend([
        stress("other", 1),
        stress("other", 2),
        search("model-check/ring/transfer/loom", false),
        search("model-check/ring/transfer/explorer", true),
        search("model-check/ring/close/explorer", true),
        search("model-check/ring/mixed/shuttle-pct/seeds-2", false),
        search("model-check/ring/mixed/explorer", false),
    ]);
    checks
}

fn text(command: &str, checks: Vec<Check>) -> String {
    Text::default().report(&Report::new(command, checks))
}

#[test]
fn a_pass_gives_its_subjects_and_what_was_proved_sampled_and_not_covered() {
    let expected = "\
PASS  ring   35 checks: 35 passed (2 proved, 3 sampled)
PASS  other  2 checks: 2 passed

Proved: no fault in any execution that the memory model allows, of the tests or scripts that were run
  ring: transfer, close

Only sampled: no fault in the schedules that were tried; another could still show one
  ring: mixed

Not covered
  Run on real threads only, with no search of schedules: other
  Faults that need more threads or other calls than the generated scripts have

PASS  37 checks: 37 passed (2 proved, 3 sampled)
queue: 37 checks, 0 failures
";
    let text = text("run", queues());
    assert_eq!(text, expected, "\n{text}");
}

#[test]
fn a_fault_is_shown_once_and_a_case_that_failed_on_any_engine_is_not_proved() {
    let mut checks = queues();
    for index in [0, 30, 32, 36] {
        checks[index].fail(sample::false_empty());
    }
    checks[1].fail(Finding::new(FindingKind::Lost, "an item vanished"));
    let text = text("check", checks);
    assert_eq!(text.matches("a pop found nothing").count(), 2, "one for each queue\n{text}");
    assert!(text.contains("FAIL  model-check/ring/transfer/loom\n"), "{text}");
    let others = "by 2 other checks: stress/ring/case-0, model-check/ring/mixed/explorer\n";
    assert!(text.contains(others) && text.contains("an item vanished"), "{text}");
    assert!(text.contains("  ring: close\n") && !text.contains("Only sampled"), "{text}");
}

#[test]
fn the_check_of_a_package_names_the_calls_and_atomics_that_it_did_not_reach() {
    let mut checks = queues();
    checks[0].count("undeclared", 1).summary = "not declared, so not exercised: close".into();
    let rows = vec![vec!["src/lib.rs:9".to_owned()]];
    checks[36].exhibit(Table { rows, ..Table::new("Atomics that no race reached", &["atomic"]) });
    let text = text("check", checks);
    assert!(text.contains("  ring: not declared, so not exercised: close\n"), "{text}");
    assert!(text.contains("src/lib.rs:9"), "{text}");
}

#[test]
fn each_of_a_few_tests_has_its_own_summary_failure_and_reason() {
    let test = |name: &str| Check::new(format!("about {name}")).named(format!("test/it/{name}"));
    let mut checks = ["a", "b", "c", "d", "e"].map(test);
    checks[0].set_complete(false).note("not proved: it is too large");
    checks[1].fail(Finding::new(FindingKind::Panic, "one panic"));
    checks[2].fail(Finding::new(FindingKind::Panic, "another panic"));
    checks[3].inconclusive("it opens a socket");
    let text = text("test", checks.into());
    for line in [
        "PASS  test/it/e  about e",
        "  panic: one panic",
        "  panic: another panic",
        "  Inconclusive (it opens a socket): test/it/d",
        "  test/it/a: not proved: it is too large",
    ] {
        assert!(text.lines().any(|printed| printed == line), "{line}\n{text}");
    }
}

#[test]
fn a_pass_of_thousands_of_checks_fits_a_screen() {
    let id = |index| format!("model-check/queue-{}/a-long-name-{index}/explorer", index % 14);
    let mut checks: Vec<Check> =
        (0..3000).map(|index| search(&id(index), index % 3 == 0)).collect();
    checks[0].note("a long note ".repeat(30));
    let text = text("run", checks);
    assert!(text.lines().count() <= 60, "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 120), "{text}");
}

#[test]
fn a_users_text_cannot_forge_a_closing_line() {
    let name = format!("\x1b[2J{} \nqueue: 1 checks, 0 failures", "a".repeat(110));
    let mut check = Check::new(&name).named(&name);
    check.note(&name).set_complete(true);
    let mut checks = vec![check; 5];
    checks[0].inconclusive(&name);
    let text = text("test", checks);
    assert!(!text.contains('\x1b') && !text.contains("\nqueue:"), "{text}");
}
