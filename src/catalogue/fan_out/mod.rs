//! Fan-out on real threads and under shuttle and loom.

mod channel;
mod ledger;
mod scenario;
mod worked_example;

use queue::fan_out::Policy;
use qverify::CheckDef;
use qverify::checks::{planted_entry, program_entries};
use qverify::worker::{NamedProgram, Target};

use channel::Fault;
use scenario::{Role, Scenario};
use worked_example::WorkedExample;

const SUITE: &str = "fan-out";

/// A program, and one line on it.
type Listed = (&'static str, NamedProgram);

/// Every program here, so that a worker process can find it by name.
pub(super) fn programs() -> Vec<NamedProgram> {
    sound().into_iter().chain(planted()).map(|(_, program)| program).collect()
}

pub(super) fn entries() -> Vec<CheckDef> {
    let sound =
        sound().into_iter().flat_map(|(about, program)| program_entries(SUITE, about, &program));
    let planted = planted()
        .into_iter()
        .map(|(about, program)| planted_entry(SUITE, about, Target::Program(program)));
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

/// Each is one of the programs above, on a faulty channel.
fn planted() -> [Listed; 3] {
    let name = |name| format!("planted/fan-out/{name}");
    let example = |policy, fault| WorkedExample { policy, fault: Some(fault) };
    [
        (
            "latest drops the newest item",
            NamedProgram::new(
                name("latest-drops-newest"),
                example(Policy::Latest, Fault::LatestDropsNewest),
            ),
        ),
        (
            "a broadcast returns at its first failure",
            NamedProgram::new(
                name("stops-at-first-failure"),
                example(Policy::Disconnect, Fault::StopsAtFirstFailure),
            ),
        ),
        (
            "join waits for an evicted item",
            NamedProgram::new(
                name("join-waits-for-evicted"),
                example(Policy::Latest, Fault::JoinWaitsForEvicted),
            ),
        ),
    ]
}
