//! Fan-out on real threads and under shuttle and loom.

mod channel;
mod ledger;
mod scenario;
mod worked_example;

use evidence::FindingKind;
use queue::fan_out::Policy;
use qverify::CheckDef;
use qverify::checks::{Expected, planted_entry, program_entries};
use qverify::worker::{NamedProgram, Target};

use channel::Fault;
use scenario::{Role, Scenario};
use worked_example::WorkedExample;

const SUITE: &str = "fan-out";

/// A program, and one line on it.
type Listed = (&'static str, NamedProgram);

/// Every program here, so that a worker process can find it by name.
pub(super) fn programs() -> Vec<NamedProgram> {
    let planted = planted().map(|(listed, _)| listed);
    sound().into_iter().chain(planted).map(|(_, program)| program).collect()
}

pub(super) fn entries() -> Vec<CheckDef> {
    let sound =
        sound().into_iter().flat_map(|(about, program)| program_entries(SUITE, about, &program));
    let planted = planted().map(|((about, program), kind)| {
        planted_entry(SUITE, about, Target::Program(program), Expected::under_loom(kind))
    });
    sound.chain(planted).collect()
}

fn sound() -> Vec<Listed> {
    let mut listed = Vec::new();
    for policy in Policy::ALL {
        let name = |kind| format!("fan-out/{kind}/{policy}");
        listed.extend([
            (
                "0 is in progress, 1 and 2 fill the queue, and 3 arrives",
                NamedProgram::new(name("worked-example"), WorkedExample { policy, fault: None }),
            ),
            (
                "subscribers join and leave during broadcasts, and every item is accounted for",
                NamedProgram::new(
                    name("churn"),
                    Scenario::new(policy, &[Role::Leaves, Role::Joins]),
                ),
            ),
            (
                "join returns, and not before the work is done",
                NamedProgram::new(name("join"), working(policy)),
            ),
        ]);
    }
    let waiting = |name, capacity, publishers, roles| {
        let scenario = Scenario { policy: Policy::Wait, capacity, publishers, roles };
        NamedProgram::new(format!("fan-out/{name}"), scenario)
    };
    listed.extend([
        ("a removal frees a broadcast that waits", waiting("remove", 1, 1, &[Role::IsRemoved])),
        ("a close frees a broadcast that waits", waiting("close", 1, 1, &[Role::Closes])),
        ("two workers share one subscriber", waiting("two-workers", 2, 1, &[Role::Works(2)])),
        (
            "all subscribers see two publishers' items in one order",
            waiting("two-publishers", 2, 2, &[Role::Stalls; 2]),
        ),
    ]);
    listed
}

fn working(policy: Policy) -> Scenario {
    Scenario::new(policy, &[Role::Works(1)])
}

/// Each is one of the programs above on a faulty channel, with what must be found in it.
fn planted() -> [(Listed, FindingKind); 3] {
    let example = |name, policy, fault| {
        let example = WorkedExample { policy, fault: Some(fault) };
        NamedProgram::new(format!("planted/fan-out/{name}"), example)
    };
    let newest = example("latest-drops-newest", Policy::Latest, Fault::LatestDropsNewest);
    let stops = example("stops-at-first-failure", Policy::Disconnect, Fault::StopsAtFirstFailure);
    let waits = example("join-waits-for-evicted", Policy::Latest, Fault::JoinWaitsForEvicted);
    [
        (("latest drops the newest item", newest), FindingKind::Mismatch),
        (("a broadcast returns at its first failure", stops), FindingKind::Mismatch),
        (("join waits for an evicted item", waits), FindingKind::Deadlock),
    ]
}
