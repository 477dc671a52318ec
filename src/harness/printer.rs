//! Prints the progress of a run in each of libtest's formats.

use std::io::{self, Write};
use std::time::Duration;

use evidence::{Check, Verdict};
use serde_json::{Value, json};

use super::FAILURES_FOLDER;
use crate::failures::NEEDS_THE_EXPLORER;

/// Whether the check says nothing under `cargo test`, and so neither passes nor fails.
pub(super) fn is_ignored(check: &Check) -> bool {
    check.notes.iter().any(|note| note == NEEDS_THE_EXPLORER)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Printer {
    #[default]
    Pretty,
    Terse,
    /// A line of JSON for each event, as editors ask for.
    Json,
}

impl Printer {
    pub(super) fn listed(self, id: &str) {
        match self {
            Self::Json => event("test", "discovered", json!({ "name": id, "ignore": false })),
            Self::Pretty | Self::Terse => print(&format!("{id}: test\n")),
        }
    }

    pub(super) fn started(self, tests: usize) {
        match self {
            Self::Json => event("suite", "started", json!({ "test_count": tests })),
            Self::Pretty | Self::Terse => print(&format!("\nrunning {tests} tests\n")),
        }
    }

    pub(super) fn ended(self, check: &Check) {
        let (mark, word) = match check.verdict {
            Verdict::Pass => (".", "ok"),
            Verdict::Inconclusive if is_ignored(check) => {
                ("i", &*format!("ignored, {NEEDS_THE_EXPLORER}"))
            }
            Verdict::Inconclusive => ("F", "FAILED (inconclusive)"),
            Verdict::Fail => ("F", "FAILED"),
        };
        match self {
            Self::Pretty => print(&format!("test {} ... {word}\n", check.id)),
            Self::Terse => print(mark),
            Self::Json => {
                event("test", "started", json!({ "name": check.id }));
                // A failure's event waits until it has been saved, to hold the replay command.
                if check.verdict == Verdict::Pass {
                    event("test", "ok", json!({ "name": check.id }));
                } else if is_ignored(check) {
                    event(
                        "test",
                        "ignored",
                        json!({ "name": check.id, "message": NEEDS_THE_EXPLORER }),
                    );
                }
            }
        }
    }

    pub(super) fn finished(
        self,
        [passed, ignored]: [usize; 2],
        failed: &[Check],
        filtered: usize,
        time: Duration,
    ) {
        let (text, seconds) = (|check| reports::Text::default().check(check), time.as_secs_f64());
        if self == Self::Json {
            for check in failed {
                event("test", "failed", json!({ "name": check.id, "stdout": text(check) }));
            }
            let counts = json!({
                "passed": passed, "failed": failed.len(), "ignored": ignored, "measured": 0,
                "filtered_out": filtered, "exec_time": seconds,
            });
            return event("suite", if failed.is_empty() { "ok" } else { "failed" }, counts);
        }
        if !failed.is_empty() {
            print("\nfailures:\n");
            failed.iter().for_each(|check| print(&format!("\n{}", text(check))));
            print(&format!(
                "\nTo keep a failure as a test, copy its file into {FAILURES_FOLDER}/.\n\nfailures:\n"
            ));
            failed.iter().for_each(|check| print(&format!("    {}\n", check.id)));
        }
        print(&format!(
            "\ntest result: {}. {passed} passed; {} failed; {ignored} ignored; 0 measured; \
             {filtered} filtered out; finished in {seconds:.2}s\n\n",
            if failed.is_empty() { "ok" } else { "FAILED" },
            failed.len(),
        ));
    }
}

fn event(subject: &str, event: &str, mut fields: Value) {
    (fields["type"], fields["event"]) = (subject.into(), event.into());
    print(&format!("{fields}\n"));
}

/// With nobody reading, the exit status still tells the result.
pub(super) fn print(text: &str) {
    let mut output = io::stdout().lock();
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}
