//! Deliberate faults, which prove that the checks can fail. All but one are our real queues, on
//! faulty primitives or behind a faulty adapter.

mod adapters;
mod faulty;
mod orderings;
mod textbook;

use evidence::FindingKind::{self, *};
use queue::primitives::Std;
use qverify::checks::{Expected, planted_entry};
use qverify::worker::Target;
use qverify::{CheckDef, Model, Subject};
use stress::adapters::{Bulk, Channel, MutexQueue, Ring};

use adapters::{LeaksOnDrop, LosesSeq, OneTooMany};
use faulty::{Fault, Faulty};
use orderings::Weakening;
use textbook::NotifiesOnlyWhenEmpty;

struct Planted {
    summary: String,
    subject: Subject,
    fault: Option<Fault>,
    /// What loom must find.
    kind: FindingKind,
}

fn ring(name: &str) -> Subject {
    Subject::new::<Ring<Faulty<Std>>>(format!("planted/ring/{name}"))
        .modelled::<Ring<Faulty<Model>>>()
}

fn mutex(name: &str) -> Subject {
    Subject::new::<MutexQueue<Faulty<Std>>>(format!("planted/mutex/{name}"))
        .modelled::<MutexQueue<Faulty<Model>>>()
}

fn channel(name: &str) -> Subject {
    Subject::new::<Channel<Faulty<Std>>>(format!("planted/channel/{name}"))
        .modelled::<Channel<Faulty<Model>>>()
}

fn all() -> Vec<Planted> {
    let planted = |summary: &str, subject, fault, kind| Planted {
        summary: summary.to_owned(),
        subject,
        fault,
        kind,
    };
    let ring_orderings = orderings::of_a_ring::<Ring<Faulty<Std>>>();
    let mut bulk_orderings = orderings::of_a_ring::<Bulk<Faulty<Std>>>();
    bulk_orderings.retain(|own| ring_orderings.iter().all(|shared| shared.used != own.used));
    let weakened = [
        (Subject::new::<Ring>("ring").modelled::<Ring<Model>>(), ring_orderings),
        (Subject::new::<Bulk>("bulk").modelled::<Bulk<Model>>(), bulk_orderings),
        (
            Subject::new::<Channel>("channel").modelled::<Channel<Model>>(),
            orderings::of_the_channel(),
        ),
    ];
    let mut all = Vec::new();
    for (sound, weakenings) in weakened {
        all.extend(weakenings.into_iter().map(|Weakening { name, summary, used, to, kind }| {
            let mut subject = sound.clone();
            subject.name = format!("planted/{}/{name}", sound.name);
            subject.weakened = Some((used, to));
            planted(&summary, subject, None, kind)
        }));
    }
    all.extend([
        planted(
            "a slot is published before its item is written",
            ring("publish-before-write"),
            Some(Fault::LateWrite),
            DataRace,
        ),
        planted(
            "the ring holds one item more than it should",
            Subject::new::<OneTooMany<Ring>>("planted/ring/capacity-off-by-one")
                .modelled::<OneTooMany<Ring<Model>>>(),
            None,
            OverCapacity,
        ),
        planted(
            "items that are still queued are never dropped",
            Subject::new::<LeaksOnDrop<Std>>("planted/ring/leak-on-drop")
                .modelled::<LeaksOnDrop<Model>>(),
            None,
            Leaked,
        ),
        planted(
            "an item goes through the queue without its sequence number",
            Subject::new::<LosesSeq<Ring>>("planted/ring/seq-lost")
                .modelled::<LosesSeq<Ring<Model>>>(),
            None,
            NeverPushed,
        ),
        planted(
            "`if` in place of `while` around a wait",
            mutex("if-around-wait"),
            Some(Fault::IfAroundWait),
            FalseEmpty,
        ),
        planted(
            "producers and consumers share one condvar",
            mutex("one-condvar"),
            Some(Fault::OneCondvar),
            Deadlock,
        ),
        planted(
            "close wakes only one waiter",
            mutex("close-wakes-one"),
            Some(Fault::WakesOne),
            Deadlock,
        ),
        planted(
            "a push notifies only when the queue was empty",
            Subject::new::<NotifiesOnlyWhenEmpty<Std>>("planted/mutex/notify-only-when-empty")
                .modelled::<NotifiesOnlyWhenEmpty<Model>>(),
            None,
            Deadlock,
        ),
        planted(
            "a slot is claimed by a load and a store",
            channel("split-claim"),
            Some(Fault::SplitExchange),
            DataRace,
        ),
        planted(
            "a call sleeps without asking for a wake-up",
            channel("sleeps-unannounced"),
            Some(Fault::NoWatch),
            Deadlock,
        ),
    ]);
    all
}

pub(super) fn entries() -> Vec<CheckDef> {
    all()
        .into_iter()
        .map(|Planted { summary, subject, kind, .. }| {
            planted_entry("queue", summary, Target::Queue(subject), Expected::under_loom(kind))
        })
        .collect()
}

/// Finds a planted subject, and gives its fault to this process's faulty primitives.
pub(super) fn arm(name: &str) -> Option<Target> {
    let planted = all().into_iter().find(|planted| planted.subject.name == name)?;
    planted.fault.into_iter().for_each(Fault::arm);
    Some(Target::Queue(planted.subject))
}
