//! Deliberate faults, which prove that the checks can fail. All but one are our real queues, on
//! faulty primitives or behind a faulty adapter.

mod adapters;
mod faulty;
mod orderings;
mod textbook;

use queue::primitives::Std;
use qverify::checks::planted_entry;
use qverify::worker::Target;
use qverify::{CheckDef, Model, Subject};
use stress::adapters::{MutexQueue, Ring};

use adapters::{LeaksOnDrop, LosesSeq, OneTooMany};
use faulty::{Fault, Faulty};
use textbook::NotifiesOnlyWhenEmpty;

struct Planted {
    summary: String,
    subject: Subject,
    fault: Option<Fault>,
}

fn ring(name: &str) -> Subject {
    Subject::new::<Ring<Faulty<Std>>>(format!("planted/ring/{name}"))
        .modelled::<Ring<Faulty<Model>>>()
}

fn mutex(name: &str) -> Subject {
    Subject::new::<MutexQueue<Faulty<Std>>>(format!("planted/mutex/{name}"))
        .modelled::<MutexQueue<Faulty<Model>>>()
}

fn all() -> Vec<Planted> {
    let planted =
        |summary: &str, subject, fault| Planted { summary: summary.to_owned(), subject, fault };
    let mut all: Vec<Planted> = orderings::of_the_ring()
        .into_iter()
        .map(|weakening| {
            let mut subject = Subject::new::<Ring>(format!("planted/ring/{}", weakening.name))
                .modelled::<Ring<Model>>();
            subject.weakened = Some((weakening.used, weakening.to));
            planted(&weakening.summary, subject, None)
        })
        .collect();
    all.extend([
        planted(
            "a slot is published before its item is written",
            ring("publish-before-write"),
            Some(Fault::LateWrite),
        ),
        planted(
            "the ring holds one item more than it should",
            Subject::new::<OneTooMany<Ring>>("planted/ring/capacity-off-by-one")
                .modelled::<OneTooMany<Ring<Model>>>(),
            None,
        ),
        planted(
            "items that are still queued are never dropped",
            Subject::new::<LeaksOnDrop<Std>>("planted/ring/leak-on-drop")
                .modelled::<LeaksOnDrop<Model>>(),
            None,
        ),
        planted(
            "an item goes through the queue without its sequence number",
            Subject::new::<LosesSeq<Ring>>("planted/ring/seq-lost")
                .modelled::<LosesSeq<Ring<Model>>>(),
            None,
        ),
        planted(
            "`if` in place of `while` around a wait",
            mutex("if-around-wait"),
            Some(Fault::IfAroundWait),
        ),
        planted(
            "producers and consumers share one condvar",
            mutex("one-condvar"),
            Some(Fault::OneCondvar),
        ),
        planted("close wakes only one waiter", mutex("close-wakes-one"), Some(Fault::WakesOne)),
        planted(
            "a push notifies only when the queue was empty",
            Subject::new::<NotifiesOnlyWhenEmpty<Std>>("planted/mutex/notify-only-when-empty")
                .modelled::<NotifiesOnlyWhenEmpty<Model>>(),
            None,
        ),
    ]);
    all
}

pub(super) fn entries() -> Vec<CheckDef> {
    all()
        .into_iter()
        .map(|planted| planted_entry("queue", planted.summary, Target::Queue(planted.subject)))
        .collect()
}

/// Finds a planted subject, and gives its fault to this process's faulty primitives.
pub(super) fn arm(name: &str) -> Option<Target> {
    let planted = all().into_iter().find(|planted| planted.subject.name == name)?;
    planted.fault.into_iter().for_each(Fault::arm);
    Some(Target::Queue(planted.subject))
}
