//! The built-in checks, in the order in which they are reported.

mod fan_out;
mod pipeline;
mod relay;
mod task_model;

use evidence::Profile;
use qverify::Entry;

pub(crate) fn entries(_profile: Profile) -> Vec<Entry> {
    [task_model::entries(), pipeline::entries(), fan_out::entries(), relay::entries()]
        .into_iter()
        .flatten()
        .collect()
}
