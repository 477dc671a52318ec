//! Small programs with known answers: what each engine must find, must not report, and cannot see.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use evidence::FindingKind;
use model_check::{Model, Search, explore_program};
use oracle::{End, SearchResult, Threads};
use queue::Shared;
use queue::primitives::{Atomic, Atomics, Cell, Primitives};

type Word = <Model as Atomics>::Atomic<u8>;

const LOOM: Search =
    Search::Loom { preemptions: 2, injections: 1, max_schedules: 100_000, spare_schedules: 0 };
const ENGINES: [Search; 3] = [
    Search::ShuttleRandom { seed: 1, schedules: 1_000 },
    Search::ShuttlePct { seed: 1, schedules: 1_000, depth: 3 },
    LOOM,
];
const MARK: &str = "trial: ";

fn exit(result: SearchResult) -> ! {
    println!("{MARK}{}", serde_json::to_string(&result).unwrap());
    std::process::exit(0)
}

/// A search ends its process, so the test runs again in a child, as far as this same search.
fn search(
    case: &str,
    search: Search,
    program: impl Fn() + Send + Sync + 'static,
) -> Option<SearchResult> {
    let case = format!("{case} {}", search.engine());
    match std::env::var("LITMUS_CASE") {
        Ok(wanted) if wanted == case => {
            let program = move || {
                program();
                Ok(())
            };
            exit(explore_program(Arc::new(program), search, exit))
        }
        Ok(_) => None,
        Err(_) => {
            let mut child = Command::new(std::env::current_exe().unwrap());
            child
                .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
                .env("LITMUS_CASE", case);
            // loom must not take its bounds from the environment.
            let output = child
                .env("LOOM_MAX_PREEMPTIONS", "0")
                .env("LOOM_MAX_PERMUTATIONS", "1")
                .output()
                .unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            let (_, json) = printed.split_once(MARK).unwrap_or_else(|| panic!("{output:?}"));
            Some(serde_json::from_str(json).unwrap())
        }
    }
}

/// Every engine reports a finding of this kind, or none.
#[track_caller]
fn expect(
    case: &str,
    kind: Option<FindingKind>,
    program: impl Fn() + Clone + Send + Sync + 'static,
) {
    for engine in ENGINES {
        let Some(result) = search(case, engine, program.clone()) else { continue };
        let found = match &result.end {
            End::Passed => None,
            End::Failed(finding) => Some(finding.kind.clone()),
            other => panic!("{case} under {engine:?}: {other:?}"),
        };
        assert_eq!(found, kind, "{case} under {engine:?}: {result:?}");
    }
}

/// Runs two threads on `shared`, started in this order, and returns their results.
fn race<S: Send + Sync + 'static, R: Send + 'static>(
    shared: S,
    first: impl FnOnce(&S) -> R + Send + 'static,
    second: impl FnOnce(&S) -> R + Send + 'static,
) -> (R, R) {
    let one = Shared::<S, Model>::new(shared);
    let (other, _kept) = (one.clone(), one.clone());
    let (first, second) = (Model::spawn(move || first(&one)), Model::spawn(move || second(&other)));
    (first.join(), second.join())
}

fn words<const N: usize>() -> [Word; N] {
    std::array::from_fn(|_| Word::new(0))
}

/// A ring of one slot with shared indices, in which each side also loads its own.
struct IndexRing {
    head: Word,
    tail: Word,
    slot: <Model as Atomics>::Cell<u8>,
    /// For publishing, seeing an item, freeing, and seeing room.
    orders: [Ordering; 4],
}

// SAFETY: the point is to find out; the model stops at a race.
unsafe impl Sync for IndexRing {}

impl IndexRing {
    fn push_twice(&self) {
        for _ in 0..2 {
            let tail = self.tail.load(Relaxed);
            if self.head.load(self.orders[3]) == tail {
                self.slot.with_mut(|_| ());
                self.tail.store(tail + 1, self.orders[0]);
            }
        }
    }

    fn pop(&self) {
        let head = self.head.load(Relaxed);
        if self.tail.load(self.orders[1]) != head {
            self.slot.with(|_| ());
            self.head.store(head + 1, self.orders[2]);
        }
    }
}

#[test]
fn each_weakened_ordering_of_an_index_ring_is_a_race_whichever_thread_starts_first() {
    for weakened in [None, Some(0), Some(1), Some(2), Some(3)] {
        for consumer_first in [false, true] {
            let mut orders = [Release, Acquire, Release, Acquire];
            weakened.into_iter().for_each(|index| orders[index] = Relaxed);
            expect(
                &format!("{weakened:?} {consumer_first}"),
                weakened.map(|_| FindingKind::DataRace),
                move || {
                    let ring = IndexRing {
                        head: Word::new(0),
                        tail: Word::new(0),
                        slot: Cell::new(0),
                        orders,
                    };
                    match consumer_first {
                        true => race(ring, IndexRing::pop, IndexRing::push_twice),
                        false => race(ring, IndexRing::push_twice, IndexRing::pop),
                    };
                },
            );
        }
    }
}

#[test]
fn two_threads_miss_each_others_stores_unless_all_is_seq_cst_or_fenced() {
    let cases = [
        (Release, None, Acquire, true),
        (SeqCst, None, Acquire, true),
        (SeqCst, None, SeqCst, false),
        (Relaxed, Some(SeqCst), Relaxed, false),
    ];
    for (store, fence, load, may_miss) in cases {
        let side = move |own: usize| {
            move |flags: &[Word; 2]| {
                flags[own].store(1, store);
                fence.into_iter().for_each(Model::fence);
                flags[1 - own].load(load)
            }
        };
        expect(
            &format!("{store:?} {fence:?} {load:?}"),
            may_miss.then_some(FindingKind::Panic),
            move || {
                assert_ne!(race(words(), side(0), side(1)), (0, 0));
            },
        );
    }
}

#[test]
fn fences_publish_what_relaxed_accesses_do_not() {
    for is_fenced in [false, true] {
        let fence = move |order| is_fenced.then(|| Model::fence(order));
        let send = move |[data, flag]: &[Word; 2]| {
            data.store(1, Relaxed);
            fence(Release);
            flag.store(1, Relaxed);
        };
        let receive = move |[data, flag]: &[Word; 2]| {
            let is_ready = flag.load(Relaxed) == 1;
            fence(Acquire);
            assert!(!is_ready || data.load(Relaxed) == 1);
        };
        expect(&format!("{is_fenced}"), (!is_fenced).then_some(FindingKind::Panic), move || {
            _ = race(words(), receive, send)
        });
    }
}

#[test]
fn a_weak_exchange_may_fail_and_a_strong_one_may_not() {
    expect("weak", Some(FindingKind::Panic), || {
        race(
            words(),
            |[word]| assert!(word.compare_exchange_weak(0, 1, SeqCst, SeqCst).is_ok()),
            |_| (),
        );
    });
    expect("strong", None, || {
        race(
            words(),
            |[word]| assert!(word.compare_exchange(0, 1, SeqCst, SeqCst).is_ok()),
            |_| (),
        );
    });
}

type Monitor = (<Model as Primitives>::Mutex<u8>, <Model as Primitives>::Condvar);

fn monitor() -> Monitor {
    (Model::mutex(0), Model::condvar())
}

fn set_and_notify((value, changed): &Monitor) {
    *Model::lock(value) = 1;
    Model::notify_one(changed);
}

#[test]
fn a_wait_may_end_spuriously() {
    let wait_once = |(value, changed): &Monitor| {
        let guard = Model::lock(value);
        assert_eq!(if *guard == 0 { *Model::wait(changed, guard, None).0 } else { 1 }, 1);
    };
    expect("once", Some(FindingKind::Panic), move || {
        _ = race(monitor(), wait_once, set_and_notify)
    });
}

#[test]
fn a_near_timeout_may_fire_and_a_far_one_does_not() {
    for (timeout, kind) in
        [(Duration::from_millis(1), Some(FindingKind::Panic)), (Duration::from_secs(3_600), None)]
    {
        let wait = move |(value, changed): &Monitor| {
            assert_eq!(
                *Model::wait_while(
                    changed,
                    Model::lock(value),
                    Model::deadline(timeout),
                    |value| *value == 0
                ),
                1
            );
        };
        expect(&format!("{timeout:?}"), kind, move || _ = race(monitor(), wait, set_and_notify));
    }
}

#[test]
fn notify_one_may_wake_any_waiter() {
    // The first waiter passes the wake-up on. The second does not, and sleeps only after the first.
    expect("two waiters", Some(FindingKind::Deadlock), || {
        let shared = Shared::<_, Model>::new((monitor(), Model::condvar()));
        let waiters = [0, 1].map(|turn| {
            let shared = shared.clone();
            Model::spawn(move || {
                let ((value, go), arrived) = &*shared;
                let mut guard =
                    Model::wait_while(arrived, Model::lock(value), None, |value| *value != turn);
                *guard += 1;
                Model::notify_all(arrived);
                drop(Model::wait_while(go, guard, None, |value| *value != 3));
                (turn == 0).then(|| Model::notify_one(go));
            })
        });
        let ((value, go), arrived) = &*shared;
        *Model::wait_while(arrived, Model::lock(value), None, |value| *value != 2) = 3;
        Model::notify_one(go);
        waiters.into_iter().for_each(|waiter| waiter.join());
    });
}

fn spin_until(word: &Word, value: u8) {
    while word.load(Acquire) < value {
        Model::spin();
    }
}

#[test]
fn spinners_end_if_they_are_served_and_are_a_livelock_if_not() {
    for (served, kind) in [(1, None), (0, Some(FindingKind::Livelock))] {
        let ping = move |[ping, pong]: &[Word; 2]| {
            ping.store(served, Release);
            spin_until(pong, 1);
        };
        let pong = |[ping, pong]: &[Word; 2]| {
            spin_until(ping, 1);
            pong.store(1, Release);
        };
        expect(&format!("{served}"), kind, move || _ = race(words(), pong, ping));
    }
}

#[test]
fn a_loop_that_never_says_that_it_spins_still_lets_the_other_thread_run() {
    expect("silent", None, || {
        _ = race(
            words(),
            |[flag]| while flag.load(Acquire) == 0 {},
            |[flag]| flag.store(1, Release),
        )
    });
}

#[test]
fn a_loop_that_seems_to_get_on_still_lets_the_other_thread_run() {
    let count_turns = |[flag, turns]: &[Word; 2]| {
        while flag.load(Acquire) == 0 {
            turns.fetch_add(1, Relaxed);
        }
    };
    expect("busy", None, move || {
        _ = race(words(), count_turns, |[flag, _]| flag.store(1, Release))
    });
}

#[test]
fn a_search_that_runs_out_of_budget_is_inconclusive() {
    let short =
        Search::Loom { preemptions: 2, injections: 1, max_schedules: 3, spare_schedules: 0 };
    let add = |[word]: &[Word; 1]| (0..3).for_each(|_| _ = word.fetch_add(1, Relaxed));
    if let Some(result) = search("short", short, move || _ = race(words(), add, add)) {
        assert!(matches!(result.end, End::Inconclusive(_)), "{result:?}");
        assert_eq!(result.counts["schedules"], 3);
    }
}

/// The C++ model lets both loads read 1. No engine reads a store that has yet to be made.
#[test]
fn load_buffering_is_a_blind_spot() {
    let side = |own: usize| {
        move |flags: &[Word; 2]| {
            let seen = flags[1 - own].load(Relaxed);
            flags[own].store(1, Relaxed);
            seen
        }
    };
    expect("relaxed", None, move || assert_ne!(race(words(), side(0), side(1)), (1, 1)));
}
