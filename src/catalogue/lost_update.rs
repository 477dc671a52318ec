//! The lost update of the task model, on real threads and under shuttle and loom.
//!
//! The counter is an atomic that is read and then written, so the loss is no undefined behaviour.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Barrier, Mutex};

use evidence::{Check, Finding, FindingKind};
use queue::{Shared, primitives::Atomic};
use qverify::checks::{Expected, planted_entry, program_entries};
use qverify::worker::{NamedProgram, Target};
use qverify::{CheckDef, Program, Threads};

const SUITE: &str = "task-model";

/// Two threads each add 1 to 0.
struct AddTwice {
    is_locked: bool,
}

impl Program for AddTwice {
    fn run<P: Threads>(&self) -> Result<(), Box<Finding>> {
        let shared = Shared::<_, P>::new((<P::Atomic<u32>>::new(0), P::mutex(())));
        let threads = [shared.clone(), shared.clone()].map(|shared| {
            let is_locked = self.is_locked;
            P::spawn(move || {
                let (counter, lock) = &*shared;
                let _guard = if is_locked { Some(P::lock(lock)) } else { None };
                counter.store(counter.load(SeqCst) + 1, SeqCst);
            })
        });
        threads.into_iter().for_each(|thread| thread.join());
        match shared.0.load(SeqCst) {
            2 => Ok(()),
            total => Err(Finding::new(
                FindingKind::LostUpdate,
                format!("two threads each added 1, and the counter is {total}"),
            )
            .into()),
        }
    }
}

/// Every program here, so that a worker process can find it by name.
pub(super) fn programs() -> [NamedProgram; 2] {
    [
        NamedProgram::new("task-model/counter/locked", AddTwice { is_locked: true }),
        NamedProgram::new("planted/task-model/lost-update", AddTwice { is_locked: false }),
    ]
}

pub(super) fn entries() -> Vec<CheckDef> {
    let [locked, unlocked] = programs();
    let mut entries = program_entries(SUITE, "under a lock, two increments give 2", &locked);
    entries.push(CheckDef::new(SUITE, "task-model/counter/real-threads", |_| on_real_threads()));
    let (unlocked, lost) =
        (Target::Program(unlocked), Expected::under_loom(FindingKind::LostUpdate));
    entries.push(planted_entry(SUITE, "two increments with no lock", unlocked, lost));
    entries
}

/// Chance may never interleave two real threads, least of all on one core. So they meet at a
/// barrier after reading, unless the lock keeps the other away.
fn on_real_threads() -> Check {
    let total = |lock: Option<&Mutex<()>>| {
        let (counter, both_have_read) = (AtomicU32::new(0), Barrier::new(2));
        let add = || {
            let guard = lock.map(Mutex::lock);
            let read = counter.load(SeqCst);
            if guard.is_none() {
                both_have_read.wait();
            }
            counter.store(read + 1, SeqCst);
        };
        std::thread::scope(|threads| _ = [threads.spawn(add), threads.spawn(add)]);
        u64::from(counter.into_inner())
    };
    let (unprotected, protected) = (total(None), total(Some(&Mutex::new(()))));
    let mut check =
        Check::new("two real threads that both read before either writes lose an update");
    check.count("unprotected", unprotected).count("protected", protected);
    check.expect("the total with no lock", unprotected, 1).expect(
        "the total under a lock",
        protected,
        2,
    );
    check
}
