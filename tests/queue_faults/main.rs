//! Faults that only one family of scripts shows, each beside the same queue without it.
//!
//! Checks run in worker processes, which are this program again; so it has a `main` of its own.

mod flawed;
mod racy;

use std::process::ExitCode;

use qverify::checks::queue_entries;
use qverify::evidence::FindingKind::{self, *};
use qverify::evidence::{Check, Profile, Settings, Verdict};
use qverify::queue::primitives::Std;
use qverify::worker::{Target, serve_if_asked};
use qverify::{Context, Copied, Model, Subject};

use flawed::{Flawed, Integers};
use racy::Racy;

// As in an adapter's program, where a block counts for more than was asked for.
qverify::count_the_heap!();

/// A subject, the end of the id of one of its checks, and what that check must find.
type Case = (Subject, &'static str, Option<FindingKind>);

fn racy<const FAULT: u8>() -> Subject {
    Subject::new::<Racy<Std, FAULT>>(format!("racy-{FAULT}")).modelled::<Racy<Model, FAULT>>()
}

fn flawed<const FLAW: u8>() -> Subject {
    Subject::new::<Flawed<FLAW>>(format!("flawed-{FLAW}"))
}

fn cases() -> Vec<Case> {
    let races = [
        (racy::<{ racy::STALE_LEN }>(), "observers/shuttle-random", WrongLen),
        (racy::<{ racy::SKIPS_CHECK }>(), "retries/shuttle-random", OverCapacity),
        (racy::<{ racy::ONE_NOTIFIER }>(), "crowd/shuttle-random", Deadlock),
        (racy::<{ racy::LATE_CANCEL }>(), "cancel/loom", LostWakeUp),
        (racy::<{ racy::EARLY_RELEASE }>(), "held/loom", Deadlock),
        (racy::<{ racy::BATCH_WAKES_ONE }>(), "batches/loom", Deadlock),
    ];
    let sequences = [
        (flawed::<{ flawed::COUNTS_BUFFER }>(), "endings", WrongBatch),
        (flawed::<{ flawed::SECOND_POP }>(), "positions", Reordered),
        (flawed::<{ flawed::KEEPS_ITEMS }>(), "drops", DroppedLate),
        (flawed::<{ flawed::GROWS_WHEN_CLOSED }>(), "cycles", HeapGrowth),
    ];
    let mut cases = Vec::new();
    for (faulty, id, kind) in races {
        cases.extend([(faulty, id, Some(kind)), (racy::<{ racy::NONE }>(), id, None)]);
    }
    for (faulty, id, kind) in sequences {
        cases.extend([(faulty, id, Some(kind)), (flawed::<{ flawed::NONE }>(), id, None)]);
    }
    for id in ["transfer", "cycles"] {
        cases.push((flawed::<{ flawed::FREES_LATER }>(), id, None));
    }
    cases.extend([
        (flawed::<{ flawed::NEVER_FREES }>(), "transfer", Some(HeapLeak)),
        (Subject::new::<Copied<Integers<false>>>("integers"), "sequences", None),
        (Subject::new::<Copied<Integers<true>>>("truncated"), "sequences", Some(Torn)),
    ]);
    cases
}

fn run(subject: &Subject, id: &str) -> Check {
    let profile = Profile::Ci;
    let entries = queue_entries(std::slice::from_ref(subject), profile);
    let id = format!("/{}/{id}", subject.name);
    let entry = entries.iter().find(|entry| entry.id.ends_with(&id)).expect("the check exists");
    entry.run(&Context { settings: Settings { seed: 0, profile }, deliveries: 1 })
}

fn hinted() -> [Subject; 2] {
    [flawed::<{ flawed::UNDECLARED_CLOSE }>(), flawed::<{ flawed::CLOSES_TOO_SOON }>()]
}

/// Both queues say "closed" once the producers are gone, but only one of them keeps to that rule.
fn an_allowance_is_offered_only_if_it_cures_the_whole_check() -> bool {
    let offered = hinted().map(|subject| run(&subject, "endings").findings[0].allowed_by.clone());
    offered == [vec!["closes_without_producers".to_owned()], vec![]]
}

fn main() -> ExitCode {
    serve_if_asked(|name| {
        let mut subjects = cases().into_iter().map(|(subject, ..)| subject).chain(hinted());
        subjects.find(|subject| subject.name == name).map(Target::Queue)
    });
    let mut failures = 0;
    let mut report = |name: &str, is_right: bool| {
        println!("test {name} ... {}", if is_right { "ok" } else { "FAILED" });
        failures += u32::from(!is_right);
    };
    for (subject, id, expected) in cases() {
        let check = run(&subject, id);
        let is_right = match &expected {
            Some(kind) => check.findings.iter().any(|finding| finding.kind == *kind),
            None => check.verdict == Verdict::Pass,
        };
        if !is_right {
            println!("expected {expected:?}, got {check:#?}");
        }
        report(&check.id, is_right);
    }
    report("allowances", an_allowance_is_offered_only_if_it_cures_the_whole_check());
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
