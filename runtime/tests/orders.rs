//! The orders in time that an exhaustive search shows to a judge. A process has one guest, so this is
//! one test.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::collections::BTreeSet;
use std::panic::Location;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use guest::Message;
use runtime::native::{self, Word};
use runtime::{Budget, Guest, InProcess, Judge, Mode, Observed, Rejection, Search, Setup};

/// Writes down each history: its calls' results, and which of two calls returned before the other began.
#[derive(Default)]
struct Recorder(BTreeSet<String>);

impl Judge for Recorder {
    fn judge(&mut self, execution: &Observed<'_>) -> Result<(), Rejection> {
        let [a, b] = execution.calls else { panic!("there are two calls") };
        let order = match execution.happens_before {
            Some(_) => "weak",
            None if a.end < Some(b.start) => "a first",
            None if b.end < Some(a.start) => "b first",
            None => "overlap",
        };
        self.0.insert(format!("{}{} {order}", a.result.unwrap()[0], b.result.unwrap()[0]));
        Ok(())
    }
}

type Call = fn([Word; 2]) -> u64;

fn histories(guest: &mut Guest, calls: [Call; 2]) -> String {
    guest.set_body(move || {
        let words = [0; 2].map(|first| Word::new(first, 8, Location::caller()));
        let threads = [0, 1].map(|id| {
            let call = move || {
                native::host().send(Message::CallStarted, id, &[]);
                native::host().send(Message::CallReturned, id, &[calls[id as usize](words) as u8]);
            };
            // SAFETY: it borrows nothing.
            unsafe { native::spawn(Box::new(call)) }
        });
        threads.into_iter().for_each(native::Thread::join);
    });
    let budget =
        Budget { samples: 0, sample_ms: 0, exhaustive_ms: 0, bounded_ms: 0, execution_ms: 100 };
    let setup = Setup { allowed_leaks: Some(2), ..Setup::default() };
    let mut judge = Recorder::default();
    assert!(
        Search::new(setup, Mode::Exhaustive, budget)
            .run(&mut InProcess { guest, judge: &mut judge })
            .is_proved()
    );
    judge.0.into_iter().collect::<Vec<_>>().join(", ")
}

fn store(word: Word) -> u64 {
    word.store(1, Relaxed, Location::caller());
    0
}

fn load(word: Word) -> u64 {
    word.load(Relaxed, Location::caller())
}

fn store_and_load(own: Word, other: Word, order: Ordering) -> u64 {
    own.store(1, order, Location::caller());
    other.load(order, Location::caller())
}

#[test]
fn calls_lie_in_every_order_that_their_accesses_allow() {
    let guest = &mut Guest::native(&[]).unwrap();
    assert_eq!(histories(guest, [|[x, _]| store(x), |[_, y]| store(y)]), "00 a first, 00 b first");
    assert_eq!(histories(guest, [|[x, _]| store(x), |_| 0]), "00 a first, 00 b first");
    assert_eq!(histories(guest, [|[x, _]| store(x), |[x, _]| load(x)]), "00 b first, 01 a first");
    assert_eq!(
        histories(
            guest,
            [|[x, y]| store_and_load(x, y, SeqCst), |[x, y]| store_and_load(y, x, SeqCst)]
        ),
        "01 a first, 10 b first, 11 overlap"
    );
    assert_eq!(
        histories(
            guest,
            [|[x, y]| store_and_load(x, y, Relaxed), |[x, y]| store_and_load(y, x, Relaxed)]
        ),
        "00 weak, 01 a first, 10 b first, 11 overlap"
    );
}
