//! Finds every Acquire and Release of the rings, and of the channel's slots, by running them, so
//! that the list cannot fall behind the code.

use std::cell::RefCell;
use std::panic::Location;
use std::path::Path;
use std::sync::atomic::Ordering;

use evidence::FindingKind;
use oracle::ordering::Strength::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use oracle::ordering::{Operation, OrderingUse};
use queue::{Overflow, primitives::Std};
use qverify::{Adapter, Capabilities};

use super::faulty::Faulty;

/// One ordering in the source, and what it is weakened to.
pub(super) struct Weakening {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) used: OrderingUse,
    pub(super) to: Strength,
    /// What must be found.
    pub(super) kind: FindingKind,
}

type Seen = (&'static Location<'static>, Operation, Ordering);

thread_local! {
    /// While a queue is being surveyed, each ordering that it has used.
    static SURVEY: RefCell<Option<Vec<Seen>>> = const { RefCell::new(None) };
}

/// Returns `order`, after noting its use for a survey.
#[track_caller]
pub(super) fn noted(operation: Operation, order: Ordering) -> Ordering {
    let site = Location::caller();
    SURVEY.with_borrow_mut(|seen| {
        seen.iter_mut().for_each(|seen| seen.push((site, operation, order)))
    });
    order
}

/// Adds the weakenings of the orderings that were used since the last time. Each is named by the half
/// that it removes, its file, and the first call that uses it.
fn collect(found: &mut Vec<Weakening>, call: &str) {
    for (site, operation, from) in SURVEY.replace(Some(Vec::new())).unwrap_or_default() {
        let Some(used) = model_check::ordering_use(site, operation, from) else { continue };
        let file = Path::new(site.file()).file_stem().unwrap_or_default().display();
        let halves: &[(&str, Strength)] = match used.strength {
            Acquire => &[("acquire", Relaxed)],
            Release => &[("release", Relaxed)],
            AcqRel | SeqCst => &[("acquire", Release), ("release", Acquire)],
            Relaxed => &[],
        };
        for &(half, to) in halves {
            if found.iter().any(|known| known.used == used && known.to == to) {
                continue;
            }
            let mut name = format!("no-{half}/{file}-in-{call}");
            if found.iter().any(|known| known.name == name) {
                name += &format!("-line-{}", site.line());
            }
            let summary = format!("{from:?} weakened to {to:?} at {file}.rs:{}", site.line());
            // The halves share only the flag that closes the ring. All else guards memory.
            let is_close = ["producer", "consumer"].contains(&file.to_string().as_str());
            let kind = if is_close { FindingKind::FalseClosed } else { FindingKind::DataRace };
            found.push(Weakening { name, summary, used: used.clone(), to, kind });
        }
    }
}

/// Those that hand a slot from one thread to the next. The channel's other orderings put "full",
/// "empty" and "closed" into one order with the calls, and guard no memory.
pub(super) fn of_the_channel() -> Vec<Weakening> {
    let (producer, consumer) =
        queue::channel::with_primitives::<u8, Faulty<Std>>(1, Overflow::Wait);
    let mut found = Vec::new();
    SURVEY.set(Some(Vec::new()));
    _ = producer.try_push(0);
    collect(&mut found, "push");
    _ = consumer.try_pop();
    collect(&mut found, "pop");
    SURVEY.set(None);
    found.retain(|weakening| weakening.name.contains("/slot-in-"));
    found
}

/// Those of a ring on [`Faulty`] primitives.
pub(super) fn of_a_ring<Surveyed: Adapter<u8>>() -> Vec<Weakening> {
    let mut found: Vec<Weakening> = Vec::new();
    let mut collect = |call| collect(&mut found, call);
    SURVEY.set(Some(Vec::new()));
    let can = Capabilities::<_, _, u8>::of::<Surveyed>();
    let (mut producer, mut consumer) = Surveyed::create(1);
    let in_create = SURVEY.replace(Some(Vec::new()));
    // Twice each, so that both the call that succeeds and the one that fails are seen.
    (0..2).for_each(|item| _ = Surveyed::try_push(&mut producer, item));
    collect("push");
    (0..2).for_each(|_| _ = Surveyed::try_pop(&mut consumer));
    collect("pop");
    can.push_batch.map(|push| push(&mut producer, 2, vec![0, 1]));
    can.pop_batch.map(|pop| pop(&mut consumer, 2));
    can.pop_into.map(|pop| pop(&mut consumer, &mut Vec::new(), 2));
    collect("batch");
    can.producer_len.map(|len| len(&mut producer));
    can.consumer_len.map(|len| len(&mut consumer));
    collect("len");
    drop((producer, consumer));
    collect("drop");
    SURVEY.set(in_create);
    collect("create");
    SURVEY.set(None);
    found
}
