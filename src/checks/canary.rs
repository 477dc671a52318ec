//! The compiler's instrumentation comes with no promise of stability. So no instrumented check
//! counts until the same build has shown a known race.

use std::sync::OnceLock;

use evidence::{Check, FindingKind};
use oracle::script::{Handle, Op, Wait};
use oracle::{End, Script};

use super::{explorer, families, objects};
use crate::CheckDef;
use crate::canary::{ID, subject};
use crate::worker::{Instrumented, Target, WorkItem, Worker};

/// The executions that it took to find the race, or why the build is not to be trusted.
fn proof() -> Result<u64, String> {
    static PROOF: OnceLock<Result<u64, String>> = OnceLock::new();
    Instrumented::program()?;
    let find = || {
        let threads = vec![
            vec![Handle::Producer(0).does(Op::Push(Wait::No))],
            vec![Handle::Consumer(0).does(Op::Pop(Wait::No))],
        ];
        let work = WorkItem::Script {
            script: Script { threads, ..Script::new(1) },
            method: explorer::within(100, 0),
        };
        let result = Worker::new(&Target::Queue(subject())).run(&work);
        match result.end {
            End::Failed(finding) if finding.kind == FindingKind::DataRace => {
                Ok(result.counts.get("executions").copied().unwrap_or(0))
            }
            End::Inconclusive(why) | End::Crashed(why) => {
                Err(format!("the instrumented build does not work: {why}"))
            }
            End::Passed | End::Failed(_) => {
                Err("the instrumented build does not show a known data race".to_owned())
            }
        }
    };
    PROOF.get_or_init(find).clone()
}

/// The check that `run` makes, unless it would run an instrumented build that is not to be trusted.
pub(super) fn if_trusted(summary: &str, run: impl FnOnce() -> Check) -> Check {
    let Some(Err(reason)) = Instrumented::given().map(|_| proof()) else { return run() };
    let mut check = Check::new(summary);
    check.inconclusive(reason);
    check
}

/// It counts towards the closing line of the queues, or in a package with none towards the objects'.
pub(crate) fn entry(has_queues: bool) -> CheckDef {
    CheckDef::new(if has_queues { families::SUITE } else { objects::SUITE }, ID, |_| {
        let mut check = Check::new("the instrumented build shows a known data race");
        match proof() {
            Ok(executions) => check.count("executions", executions),
            Err(reason) => check.count("executions", 0).inconclusive(reason),
        };
        check
    })
}
