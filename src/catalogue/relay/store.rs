use std::time::Duration;

use evidence::Check;
use relay::once::{
    Action, Claim, Completion, Conflict, Digest, Disposition, Lease, Outcome, Owner, Store,
    Transition,
};

use super::effects;
use super::harness::{HOUR, Step, run};

const HOUR_MS: u64 = HOUR.as_millis() as u64;

/// For every pair of transitions from one lease, the second is a replay if it is the same as the
/// first and else a conflict, and changes nothing either way.
pub(super) fn replays() -> Check {
    replays_with(|transition| transition.digest())
}

pub(super) fn replays_with(fingerprint: fn(&Transition<'_>) -> Digest) -> Check {
    let complete = |response, replay| Action::Complete { response, replay };
    let actions = [
        ("complete with 'yes' for 1 h", complete(Some(b"yes"), HOUR)),
        ("complete with 'yes' for 9 h", complete(Some(b"yes"), 9 * HOUR)),
        ("complete with 'no' for 1 h", complete(Some(b"no"), HOUR)),
        ("complete with '' for 1 h", complete(Some(b""), HOUR)),
        ("complete with no response for 1 h", complete(None, HOUR)),
        ("fail, retryable, for 1 h", Action::Fail(Disposition::Retryable, HOUR)),
        ("fail, retryable, for 9 h", Action::Fail(Disposition::Retryable, 9 * HOUR)),
        ("fail, abandoned, for 1 h", Action::Fail(Disposition::Abandoned, HOUR)),
        ("renew for 1 h", Action::Renew(HOUR)),
        ("renew for 9 h", Action::Renew(9 * HOUR)),
        ("release", Action::Release),
    ];
    run("A repeated transition is a replay; any other is a conflict and changes nothing", |check| {
        let mut store = effects::memory_store()?;
        store.plant_digest(fingerprint);
        for (first_name, first) in actions {
            let lease = started(store.start(first_name, &Owner::new("owner")?, HOUR, 0)?)?;
            let Outcome::Applied(result) = perform(&mut store, &lease, first, 1)? else {
                return Err(format!("'{first_name}' was refused under a fresh lease").into());
            };
            let writes = store.connection().total_changes();
            for (second_name, second) in actions {
                let (count, expected) = if second == first {
                    ("replays", Outcome::Replayed(result))
                } else {
                    ("conflicts", Outcome::Conflict(Conflict::OtherDigest))
                };
                let what = format!("'{second_name}' after '{first_name}'");
                check.expect(&what, perform(&mut store, &lease, second, 2)?, expected);
                check.count(count, 1);
            }
            let what = format!("rows written by the repeats of '{first_name}'");
            check.expect(&what, store.connection().total_changes() - writes, 0);
            let effects = usize::from(matches!(first, Action::Complete { .. }));
            check.expect(
                &format!("effects of '{first_name}'"),
                effects::take(&store)?.len(),
                effects,
            );
        }
        let stored = Completion { response: Some(b"yes".to_vec()), replay_until_ms: 1 + HOUR_MS };
        let claim = store.start(actions[0].0, &Owner::new("another")?, HOUR, 3)?;
        check.expect("what stays stored after 1 h and then 9 h", claim, Claim::Completed(stored));
        Ok(())
    })
}

/// Makes a transition. The result is the end of the lease or replay time, where there is one.
fn perform(
    store: &mut Store,
    lease: &Lease,
    action: Action<'_>,
    now_ms: u64,
) -> Step<Outcome<Option<u64>>> {
    Ok(match action {
        Action::Renew(time) => store.renew(lease, time, now_ms)?.map(|lease| Some(lease.until_ms)),
        Action::Complete { response, replay } => store
            .complete(lease, response, replay, now_ms, |database| effects::apply(database, 0))?
            .map(|completion| Some(completion.replay_until_ms)),
        Action::Fail(disposition, time) => {
            store.fail(lease, disposition, time, now_ms)?.map(|()| None)
        }
        Action::Release => store.release(lease, now_ms)?.map(|()| None),
        Action::Start => return Err("a start takes no lease".into()),
    })
}

fn started(claim: Claim) -> Step<Lease> {
    match claim {
        Claim::Started(lease) => Ok(lease),
        other => Err(format!("a free operation could not be started: {other:?}").into()),
    }
}

/// One operation's life, with each lease and expiry tried on both sides of its last millisecond.
pub(super) fn leases() -> Check {
    run("Leases lapse, pass to another owner and fence the old one; records expire", |check| {
        let mut store = effects::memory_store()?;
        let (first, second) = (Owner::new("first")?, Owner::new("second")?);
        let time = Duration::from_millis(100);
        let complete = Action::Complete { response: None, replay: time };

        let lease = started(store.start("op", &first, time, 0)?)?;
        let again = store.start("op", &first, time, 50)?;
        check.expect("the holder starts again", again, Claim::Replayed(lease.clone()));
        let renewed = Lease { revision: 2, until_ms: 199, ..lease.clone() };
        let renewal = store.renew(&lease, time, 99)?;
        check.expect("a renewal at 99 ms", renewal, Outcome::Applied(renewed.clone()));
        let rival = store.start("op", &second, time, 198)?;
        check.expect("a rival at 198 ms", rival, Claim::Busy { until_ms: 199 });
        let late = perform(&mut store, &renewed, complete, 199)?;
        check.expect("a completion at 199 ms", late, Outcome::Conflict(Conflict::NotHeld));

        let taken = started(store.start("op", &second, time, 199)?)?;
        let fenced = perform(&mut store, &renewed, complete, 150)?;
        check.expect(
            "the old owner, with a slow clock",
            fenced,
            Outcome::Conflict(Conflict::OtherDigest),
        );
        let forged =
            perform(&mut store, &Lease { owner: first.clone(), ..taken.clone() }, complete, 200)?;
        check.expect("another owner's lease", forged, Outcome::Conflict(Conflict::NotHeld));
        check.expect("a release", store.release(&taken, 200)?, Outcome::Applied(()));

        let third = started(store.start("op", &first, time, 200)?)?;
        let failure = store.fail(&third, Disposition::Retryable, time, 200)?;
        check.expect("a retryable failure", failure, Outcome::Applied(()));
        let fourth = started(store.start("op", &second, time, 200)?)?;
        check.expect("attempts", [taken.attempt, third.attempt, fourth.attempt], [2, 3, 4]);
        let failure = store.fail(&fourth, Disposition::Abandoned, time, 200)?;
        check.expect("an abandoned failure", failure, Outcome::Applied(()));
        check.expect("a start at 299 ms", store.start("op", &first, time, 299)?, Claim::Abandoned);

        let anew = started(store.start("op", &first, time, 300)?)?;
        check.expect("the attempt after expiry", (anew.attempt, anew.revision), (1, 1));
        for (now_ms, expected) in [
            (300, Outcome::Applied(Some(400))),
            (399, Outcome::Replayed(Some(400))),
            (400, Outcome::Conflict(Conflict::NotHeld)),
        ] {
            let outcome = perform(&mut store, &anew, complete, now_ms)?;
            check.expect(&format!("a completion at {now_ms} ms"), outcome, expected);
        }
        check.expect("purged at 399 and 400 ms", [store.purge(399)?, store.purge(400)?], [0, 1]);
        effects::audit(check, &effects::take(&store)?, 1, || "over five attempts".to_owned());
        Ok(())
    })
}
