//! A failing sample's seed on a shorter program. A process has one guest, so this is one test.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::panic::Location;
use std::sync::atomic::Ordering::SeqCst;

use guest::Message;
use runtime::native::{self, Word};
use runtime::{Budget, Guest, InProcess, Judge, Mode, Observed, Outcome, Rejection, Search, Setup};

struct NoJudge;

impl Judge for NoJudge {
    fn judge(&mut self, _execution: &Observed<'_>) -> Result<(), Rejection> {
        Ok(())
    }
}

/// One thread counts up to `last`. The other fails if it sees 23.
fn search(guest: &mut Guest, last: u64, samples: u64, first_sample: Option<u64>) -> Outcome {
    guest.set_body(move || {
        let word = Word::new(0, 8, Location::caller());
        let count = move || (1..=last).for_each(|it| word.store(it, SeqCst, Location::caller()));
        // SAFETY: it borrows nothing.
        let counter = unsafe { native::spawn(Box::new(count)) };
        if word.load(SeqCst, Location::caller()) == 23 {
            native::host().send(Message::Failed, 0, b"it saw 23");
        }
        counter.join();
    });
    let budget =
        Budget { samples, sample_ms: 1_000, exhaustive_ms: 0, bounded_ms: 0, execution_ms: 100 };
    let setup = Setup { allowed_leaks: Some(usize::MAX), ..Setup::default() };
    Search { first_sample, ..Search::new(setup, Mode::Sample, budget) }
        .run(&mut InProcess { guest, judge: &mut NoJudge })
}

#[test]
fn a_rare_fault_shows_at_once_in_a_shorter_program_under_the_seed_that_found_it() {
    let guest = &mut Guest::native(&[]).unwrap();
    let seed = search(guest, 200, 100_000, None).failing_sample;
    assert!(seed.is_some());
    assert!(search(guest, 30, 10, None).failure.is_none());
    let again = search(guest, 30, 10, seed);
    assert_eq!((again.executions(), again.failing_sample), (1, seed));
}
