use std::collections::HashMap;

use evidence::{Check, Finding, FindingKind};
use relay::once::{Action, Digest, Disposition, Owner, Transition};

use super::harness::{HOUR, Step, planted, run};
use super::store::replays_with;

type Fingerprint = fn(&Transition<'_>) -> Digest;

const GOLDEN: [(&str, &str); 2] = [
    ("owner", "bb032eef5a0e6898c78affc4850df8acffe3e8db3e5626e79013e32cf781c441"),
    ("소유자😀", "b33a0d2e6d5c37b6f7ad3872b09d83f590694a2c571b139f7f6e668ccfc15a31"),
];

/// A deliberate fault in how a repeat is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DigestFault {
    /// The digest leaves out the arguments.
    WhoAndWhenOnly,
    /// The components are joined by a separator, with no lengths.
    Separator,
    /// The digest is right, but the store compares only the response.
    ResponseOnly,
}

/// The golden digests match, and different transitions have different digests.
pub(super) fn digests() -> Check {
    run("The golden digests match, and no two different transitions share one", |check| {
        golden(check, |transition| transition.digest())?;
        distinct(check, |transition| transition.digest())
    })
}

/// The digest and replay checks, run on a fault.
pub(super) fn planted_digest(fault: DigestFault) -> Check {
    let (summary, digest, compared): (_, Fingerprint, Fingerprint) = match fault {
        DigestFault::WhoAndWhenOnly => {
            ("A digest of who and when alone", who_and_when, who_and_when)
        }
        DigestFault::Separator => ("Components joined by a separator", joined, joined),
        DigestFault::ResponseOnly => (
            "A replay test that compares only the response",
            |transition| transition.digest(),
            response_only,
        ),
    };
    let runs = [
        ("distinct-digests", run("", |check| distinct(check, digest))),
        ("golden-digests", run("", |check| golden(check, digest))),
        ("store-replays", replays_with(compared)),
    ];
    planted(summary, runs)
}

fn who_and_when(transition: &Transition<'_>) -> Digest {
    let components = transition.components().take(5).flatten();
    let text: String = components.map(|value| format!("{}:{value}", value.len())).collect();
    Digest::of(format!("v3|{text}"))
}

fn joined(transition: &Transition<'_>) -> Digest {
    let components: Vec<String> = transition.components().map(Option::unwrap_or_default).collect();
    Digest::of(format!("v3|{}", components.join("|")))
}

fn response_only(transition: &Transition<'_>) -> Digest {
    match transition.action {
        Action::Complete { response, .. } => Digest::of(format!("{response:?}")),
        _ => transition.digest(),
    }
}

fn golden(check: &mut Check, digest: Fingerprint) -> Step {
    for (token, expected) in GOLDEN {
        let owner = &Owner::new(token)?;
        let start =
            Transition { operation: "op-1", owner, attempt: 1, revision: 0, action: Action::Start };
        let what = format!("the digest of {}", start.canonical_text());
        check.expect(&what, digest(&start).to_string().as_str(), expected).count("golden", 1);
    }
    Ok(())
}

/// Hashes every combination of values that were chosen to run into each other when the borders
/// between components are unclear.
fn distinct(check: &mut Check, digest: Fingerprint) -> Step {
    let mut names = vec![("a".to_owned(), Owner::new("c")?), ("b".to_owned(), Owner::new("c")?)];
    for separator in ["", "|", ":", ",", " ", "\0", "1:", "-:"] {
        names.push((format!("a{separator}b"), Owner::new("c")?));
        names.push(("a".to_owned(), Owner::new(format!("b{separator}c"))?));
    }
    let mut actions = vec![Action::Start, Action::Release];
    for time in [HOUR, 9 * HOUR] {
        let responses: [Option<&[u8]>; 4] = [None, Some(b""), Some(b"yes"), Some(b"no")];
        actions.extend(responses.map(|response| Action::Complete { response, replay: time }));
        actions.push(Action::Renew(time));
        actions.push(Action::Fail(Disposition::Retryable, time));
        actions.push(Action::Fail(Disposition::Abandoned, time));
    }
    let mut seen = HashMap::new();
    for (operation, owner) in &names {
        for (attempt, revision) in [(1, 1), (1, 11), (11, 1)] {
            for &action in &actions {
                let transition = Transition { operation, owner, attempt, revision, action };
                if let Some(other) = seen.insert(digest(&transition), transition) {
                    let [one, other] = [other, transition].map(|step| step.canonical_text());
                    let message = format!("{one:?} and {other:?} have the same digest");
                    check.fail(Finding::new(FindingKind::DigestCollision, message));
                    return Ok(());
                }
            }
        }
    }
    check.count("transitions", seen.len() as u64);
    Ok(())
}
