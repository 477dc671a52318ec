//! Queues that leave memory to a collector, as those on epochs or hazard pointers do. For a while
//! their heap looks like that of a queue that leaks, so they are watched for much longer.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use fastrand::Rng;
use oracle::judge::Pass;
use oracle::script::{Block, Handle, Op, Wait};
use oracle::{Exit, Script, Subject};

use super::guard;
use super::hooks::{LAPS_TO_WATCH, RoundTiming};
use super::leaks::Growth;
use super::round::{Round, SharedRun};
use crate::StressBudget;

/// The search for a collector makes this many queues, and moves this many items through each.
const QUEUES: usize = 400;
const ITEMS: u32 = 100;
/// How many times longer a block is repeated to see whether its growth lasts.
const STRETCH: u32 = 32;

/// The names of the subjects in which a collector has been found.
static KNOWN: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) fn is_known(subject: &Subject) -> bool {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner).contains(&subject.name)
}

/// Whether using one queue frees memory that earlier queues left behind.
pub(super) fn is_found(subject: &Subject, like: &Script, budget: StressBudget, exit: Exit) -> bool {
    let steps = vec![
        Handle::Producer(0).does(Op::Push(Wait::No)),
        Handle::Consumer(0).does(Op::Pop(Wait::No)),
    ];
    let churn =
        Script { before: vec![Block { times: ITEMS, steps }], ..Script::new(like.capacity) };
    let is_found =
        rounds(subject, churn, budget, exit).take(QUEUES).any(|round| round.heap_bytes < 0);
    KNOWN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .extend(is_found.then(|| subject.name.clone()));
    is_found
}

/// Whether a script's heap grows about as fast over many more laps. A collector's backlog does not.
pub(super) fn keeps_growing(
    subject: &Subject,
    script: &Script,
    budget: StressBudget,
    exit: Exit,
) -> bool {
    let mut longer = script.clone();
    for block in longer.before.iter_mut().filter(|block| block.times >= LAPS_TO_WATCH) {
        block.times = block.times.saturating_mul(STRETCH);
    }
    let bytes = |script| {
        let growth = Growth::of(&rounds(subject, script, budget, exit).next()?)?;
        Some(growth.bytes)
    };
    !longer.is_well_formed()
        || bytes(script.clone())
            .is_some_and(|short| bytes(longer) >= Some(short * STRETCH as isize / 2))
}

/// Rounds that are measured and not judged.
fn rounds(
    subject: &Subject,
    script: Script,
    budget: StressBudget,
    exit: Exit,
) -> impl Iterator<Item = Round> {
    let racers = script.racers().count();
    let timing = RoundTiming::random(&mut Rng::with_seed(budget.seed), Pass::WeakMemory, racers);
    let shared = Arc::new(SharedRun::new(script, subject.real));
    let watch = guard(&shared, budget, exit);
    std::iter::repeat_with(move || {
        let _watched_for_as_long_as_this_lives = &watch;
        shared.rounds.fetch_add(1, Relaxed);
        shared.execute(timing)
    })
}
