use evidence::{Check, Finding, Report, Span, TimeUnit, Timeline};
use reports::Text;

use crate::sample;

#[test]
fn a_verbose_run_lists_passes_then_faults_losses_failures_and_suites() {
    let expected = "\
PASS  stress/ring     delivered=10  what it checks
PASS  pipeline/stall  drop_new=4 lost=5  what it checks
PASS  pipeline/burst  drop_new=3  what it checks

Planted faults in queue: 1 of 1 caught
  fault               loom    threads
  planted/queue/weak  caught  not caught

Missed and lost in checks that failed
  cause  count  counted by        meaning
  lost       1  model-check/ring  accepted by a queue and never seen again

Missed and lost on purpose, in checks that passed
  cause     count  counted by           meaning
  lost          5  pipeline/stall       accepted by a queue and never seen again
  drop_new      7  pipeline (2 checks)  refused by a full queue

FAIL  model-check/ring
  what it checks
  7 schedules. 1 accepted by a queue and never seen again (lost).
  schedules=7 lost=1

  false-empty: a pop found nothing

  The shortest schedule
      step  producer             consumer
         1  ┌ try_push(1) -> ok
         2  │ • store Release                        slot.rs:40
  >>  3..4  │                    ╶ try_pop -> empty
         5  └
         6                       ┌ pop (unfinished)

  replay: qverify replay failure.json

FAIL  5 checks: 4 passed, 1 failed
queue: 3 checks, 1 failures; delivered=10
pipeline: 2 checks, 0 failures
";
    let text = Text { verbose: true, ..Text::default() }.report(&sample::run());
    assert_eq!(text, expected, "\n{text}");
}

#[test]
fn a_users_text_can_neither_steer_the_terminal_nor_forge_a_closing_line() {
    let name = "a\x1b[2J\u{9b}\r\nqueue: 1 checks, 0 failures";
    let mut check = Check::new(name).named(name);
    check.count(name, 1).note(name).fail(Finding::new(name, name));
    let text = Text::default().report(&Report::new("history", vec![check]));
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    assert!(!text.lines().any(|line| line.starts_with("queue:")), "{text}");
}

#[test]
fn a_huge_timeline_keeps_the_rows_around_its_mark() {
    let span = |at: u64| Span::new(at as usize % 40, at, Some(at), format!("call {at};"));
    let mut spans: Vec<Span> = (0..20_000).map(span).collect();
    spans[15_000].marked = true;
    let mut check = Check::new("");
    check.exhibit(Timeline { title: String::new(), unit: TimeUnit::Ticks, lanes: vec![], spans });
    let text = Text::default().check(&check);
    assert!(text.lines().any(|line| line.contains(">>") && line.ends_with("call 15000;")));
    assert!(text.contains("(14,500 rows left out)") && text.contains("(4,500 rows left out)"));
}

#[test]
fn a_step_has_its_line_of_source_under_it_and_a_long_message_is_wrapped() {
    let mut finding = sample::false_empty();
    finding.message = "word ".repeat(25);
    finding.timeline.as_mut().unwrap().spans[1].source = Some("full.store(true, Release);".into());
    let text = Text::default().check(Check::new("").fail(finding));
    let expected = "
         1  ┌ try_push(1) -> ok
         2  │ • store Release
            │   slot.rs:40  full.store(true, Release);
  >>  3..4  │                    ╶ try_pop -> empty
";
    assert!(text.contains(expected) && text.contains("word\n    word word word word\n"), "{text}");
}
