//! The built-in checks of the device. Each takes a [`Defect`] or none, so that the checks which
//! pass on the real loop are the ones that must catch the planted faults.

mod acceptance;
mod random;
mod tables;
mod timelines;

use evidence::{Catch, Check, Settings, Verdict};

use super::Defect;
pub use acceptance::acceptance;
pub use random::{random_faults, random_scenario};
pub use tables::{batch, frame, retry_table};
pub use timelines::{Script, TIMELINES};

/// Plants a fault, and passes if the scripts or the random scenarios catch it.
pub fn planted(defect: Defect, summary: &str, settings: Settings) -> Check {
    let timelines = TIMELINES.iter().map(|script| script.check(Some(defect)));
    let mut scripts = std::iter::once(acceptance(Some(defect))).chain(timelines);
    let failed = |check: &Check| check.verdict == Verdict::Fail;
    let failures = [
        ("scripts", scripts.find(failed)),
        ("random-faults", Some(random_faults(settings, Some(defect))).filter(failed)),
    ];
    let engines = failures.iter().map(|(engine, failure)| {
        (*engine, if failure.is_some() { Catch::Caught } else { Catch::Missed })
    });
    let mut check = Check::planted(summary, engines);
    let proofs =
        failures.into_iter().filter_map(|(_, failure)| failure?.findings.into_iter().next());
    check.findings.extend(proofs.take(1));
    check
}
