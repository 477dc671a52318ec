//! The built-in checks, in the order in which they are reported.

mod fan_out;
mod lost_update;
mod pipeline;
mod planted;
mod queues;
pub(crate) mod relay;
mod task_model;

use evidence::Profile;
use qverify::CheckDef;
use qverify::worker::Target;

pub(crate) fn entries(profile: Profile) -> Vec<CheckDef> {
    let suites = [
        queues::entries(profile),
        planted::entries(),
        task_model::entries(),
        lost_update::entries(),
        pipeline::entries(),
        fan_out::entries(),
        relay::entries(),
    ];
    suites.into_iter().flatten().collect()
}

/// The queue or program that a worker or a saved failure names.
pub(crate) fn find(name: &str) -> Option<Target> {
    let programs = lost_update::programs().into_iter().chain(fan_out::programs());
    let mut targets =
        queues::subjects().into_iter().map(Target::Queue).chain(programs.map(Target::Program));
    targets.find(|target| target.name() == name).or_else(|| planted::arm(name))
}
