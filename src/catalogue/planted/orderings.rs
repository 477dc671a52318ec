//! Finds every Acquire and Release of the ring by running it, so that the list cannot fall behind
//! the code.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;
use std::path::Path;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use queue::primitives::Std;
use qverify::{Adapter, Capabilities};
use stress::adapters::Ring;

use super::faulty::Faulty;

/// One ordering in the source, and what it is weakened to.
#[derive(Clone, Copy)]
pub(super) struct Weakening {
    site: &'static Location<'static>,
    from: Ordering,
    to: Ordering,
}

thread_local! {
    /// While the ring is being surveyed, each ordering that it has used.
    static SURVEY: RefCell<Option<Vec<(&'static Location<'static>, Ordering)>>> = const { RefCell::new(None) };
}

pub(super) fn note(site: &'static Location<'static>, order: Ordering) {
    SURVEY.with_borrow_mut(|seen| seen.iter_mut().for_each(|seen| seen.push((site, order))));
}

impl Weakening {
    pub(super) fn apply(self, site: &Location<'_>, order: Ordering) -> Ordering {
        if (self.site, self.from) == (site, order) { self.to } else { order }
    }

    fn file(self) -> String {
        Path::new(self.site.file()).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Each weakening, named by the half that it removes, its file, and the first call that uses it.
pub(super) fn of_the_ring() -> Vec<(String, Weakening)> {
    type Surveyed = Ring<Faulty<Std>>;
    let mut found: Vec<(String, Weakening)> = Vec::new();
    let mut collect = |call: &str| {
        for (site, from) in SURVEY.replace(Some(Vec::new())).unwrap_or_default() {
            let halves: &[(&str, Ordering)] = match from {
                Acquire => &[("acquire", Relaxed)],
                Release => &[("release", Relaxed)],
                AcqRel | SeqCst => &[("acquire", Release), ("release", Acquire)],
                _ => &[],
            };
            for &(half, to) in halves {
                if !found
                    .iter()
                    .any(|(_, known)| (known.site, known.from, known.to) == (site, from, to))
                {
                    let weakening = Weakening { site, from, to };
                    let mut name = format!("no-{half}/{}-in-{call}", weakening.file());
                    if found.iter().any(|(known, _)| *known == name) {
                        name += &format!("-line-{}", site.line());
                    }
                    found.push((name, weakening));
                }
            }
        }
    };
    SURVEY.set(Some(Vec::new()));
    let can = Capabilities::<_, _, u8>::of::<Surveyed>();
    let (mut producer, mut consumer) = <Surveyed as Adapter<u8>>::create(1);
    let in_create = SURVEY.replace(Some(Vec::new()));
    // Twice each, so that both the call that succeeds and the one that fails are seen.
    (0..2).for_each(|item| _ = Surveyed::try_push(&mut producer, item));
    collect("push");
    (0..2).for_each(|_| _ = Surveyed::try_pop(&mut consumer));
    collect("pop");
    can.push_batch.map(|push| push(&mut producer, 2, vec![0, 1]));
    can.pop_batch.map(|pop| pop(&mut consumer, 2));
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

impl fmt::Display for Weakening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?} weakened to {:?} at {}.rs:{}",
            self.from,
            self.to,
            self.file(),
            self.site.line()
        )
    }
}
