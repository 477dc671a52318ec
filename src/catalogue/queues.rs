//! Our queues and crossbeam's. They are checked as a user's would be.

use evidence::Profile;
use queue::primitives::{ParkingLot, Std};
use qverify::checks::queue_entries;
use qverify::{CheckDef, Model, Subject};
use stress::adapters::{
    Bulk, Channel, CrossbeamChannel, CrossbeamQueue, DropNew, InlineRing, Latest, MutexQueue, Ring,
};

fn principals() -> Vec<Subject> {
    vec![
        Subject::new::<Ring>("ring").modelled::<Ring<Model>>(),
        // The model stands for any correct locks, so it checks `mutex-std` too.
        Subject::new::<MutexQueue<ParkingLot>>("mutex").modelled::<MutexQueue<Model>>(),
    ]
}

/// Variants that share nearly all their code with the principals, peers, and the channel, whose
/// calls have many more steps.
fn others() -> Vec<Subject> {
    vec![
        Subject::new::<InlineRing<2>>("ring-inline").modelled::<InlineRing<2, Model>>(),
        Subject::new::<Bulk>("bulk").modelled::<Bulk<Model>>(),
        Subject::new::<MutexQueue<Std>>("mutex-std"),
        Subject::new::<MutexQueue<Std, DropNew>>("mutex-drop-new")
            .modelled::<MutexQueue<Model, DropNew>>(),
        Subject::new::<MutexQueue<Std, Latest>>("mutex-latest")
            .modelled::<MutexQueue<Model, Latest>>(),
        Subject::new::<Channel>("channel").modelled::<Channel<Model>>(),
        Subject::new::<Channel<Std, Latest>>("channel-latest").modelled::<Channel<Model, Latest>>(),
        Subject::new::<CrossbeamQueue>("crossbeam-queue"),
        Subject::new::<CrossbeamChannel>("crossbeam-channel"),
    ]
}

pub(super) fn subjects() -> Vec<Subject> {
    [principals(), others()].concat()
}

/// To keep the run short, the others are searched one profile less far.
pub(super) fn entries(profile: Profile) -> Vec<CheckDef> {
    let mut entries = queue_entries(&principals(), profile);
    entries.extend(queue_entries(
        &others(),
        profile.pick(Profile::Quick, Profile::Quick, Profile::Ci),
    ));
    entries
}
