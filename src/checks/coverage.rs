//! Says what the checks of a subject leave untouched.

use evidence::{Check, Profile, Settings};
use oracle::generate::{RACES, SEQUENTIAL};
use oracle::{Capability, Script, Subject};

use super::families::{SUITE, families};
use crate::CheckDef;

/// The check that some script uses each declared capability. Its summary names the others.
pub(super) fn coverage_entry(subject: &Subject, profile: Profile) -> CheckDef {
    let subject = subject.clone();
    CheckDef::new(SUITE, format!("stress/{}/coverage", subject.name), move |context| {
        coverage(&subject, Settings { profile, ..context.settings })
    })
}

fn coverage(subject: &Subject, settings: Settings) -> Check {
    let (mut unused, undeclared): (Vec<Capability>, Vec<Capability>) =
        Capability::ALL.iter().partition(|&&capability| subject.can(capability));
    let mut check = Check::new(match undeclared.as_slice() {
        [] => "every capability is declared".to_owned(),
        _ => format!("not declared, so not exercised: {}", names(&undeclared)),
    });
    if !stress::CountingAllocator::is_counting() {
        check.note(
            "The program's allocator does not use `malloc`, so real threads see no leak or growth of \
             the heap. The explorer still sees leaks.",
        );
    }
    check.count("declared", unused.len() as u64).count("undeclared", undeclared.len() as u64);
    for family in families(RACES, subject).chain(families(SEQUENTIAL, subject)) {
        if unused.is_empty() {
            break;
        }
        let scripts = family.scripts(subject, settings);
        unused.retain(|&capability| !scripts.iter().any(|script| uses(script, capability)));
    }
    if !unused.is_empty() {
        check.inconclusive(format!(
            "declared, but the contract admits no script that uses: {}",
            names(&unused)
        ));
    }
    check
}

fn uses(script: &Script, capability: Capability) -> bool {
    capability == Capability::CloneProducer && script.producers > 1
        || capability == Capability::CloneConsumer && script.consumers > 1
        || script.steps().any(|step| step.op.capability(step.handle.side()) == Some(capability))
}

fn names(capabilities: &[Capability]) -> String {
    capabilities.iter().map(Capability::to_string).collect::<Vec<_>>().join(", ")
}
