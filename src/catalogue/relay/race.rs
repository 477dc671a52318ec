use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use evidence::{Check, Finding, FindingKind, Settings};
use relay::once::{Claim, Outcome, Owner, Store};

use super::effects;
use super::harness::{HOUR, Step, run, scratch_folder};

const OWNERS: usize = 4;
const LEASE_MS: u64 = 1000;

/// What one owner got in one round.
#[derive(Clone, Copy, Default)]
struct Turn {
    started: bool,
    completed: bool,
}

/// Owners on real threads, each with its own connection to one file, race for one operation after
/// another.
pub(super) fn owners_race(settings: Settings) -> Check {
    let rounds = settings.profile.pick(10, 30, 1000);
    run(format!("{OWNERS} owners race for each of {rounds} operations, and one wins"), |check| {
        let folder = scratch_folder()?;
        let open = || {
            let store = effects::with_table(Store::open(folder.path().join("race.db"))?)?;
            // The race is over locks. Syncing would only leave less time for it.
            store.connection().pragma_update(None, "synchronous", "OFF")?;
            Ok(store)
        };
        let stores = (0..OWNERS).map(|_| open()).collect::<Step<Vec<Store>>>()?;
        let start_line = &Barrier::new(OWNERS);
        let results: Vec<Vec<Step<Turn>>> = thread::scope(|threads| {
            let racers = stores.into_iter().enumerate().map(|(index, mut store)| {
                // A racer that fails stays in step, or the others would wait for it for ever.
                let mut turn = move |round| {
                    start_line.wait();
                    race(&mut store, index, round)
                };
                threads.spawn(move || (0..rounds).map(&mut turn).collect())
            });
            let racers: Vec<_> = racers.collect();
            racers.into_iter().map(|racer| racer.join().expect("a racer panicked")).collect()
        });
        let turns = results.into_iter().map(|turns| turns.into_iter().collect());
        let turns: Vec<Vec<Turn>> = turns.collect::<Step<_>>()?;

        for round in 0..rounds {
            let count = |won: fn(Turn) -> bool| {
                turns.iter().filter(|turns| won(turns[round as usize])).count()
            };
            let (starts, completions) = (count(|turn| turn.started), count(|turn| turn.completed));
            if completions != 1 || (starts != 1 && !has_skew(round)) {
                let message = format!(
                    "{starts} owners started operation {round}, and {completions} completed it"
                );
                check.fail(Finding::new(FindingKind::NotOneWinner, message));
            }
            check.count("races", 1).count("takeovers", starts.saturating_sub(1) as u64);
        }
        effects::audit(check, &effects::take(&open()?)?, rounds, || "in a race".to_owned());
        Ok(())
    })
}

/// In every second round the owners' clocks are a lease apart, so that they take the lease from
/// each other while its holder still believes in it.
fn has_skew(round: u64) -> bool {
    round % 2 == 1
}

fn race(store: &mut Store, index: usize, round: u64) -> Step<Turn> {
    let owner = Owner::new(format!("owner {index}"))?;
    let now_ms = if has_skew(round) { index as u64 * LEASE_MS } else { 0 };
    let claim = store.start(&round.to_string(), &owner, Duration::from_millis(LEASE_MS), now_ms)?;
    let (Claim::Started(lease) | Claim::Replayed(lease)) = claim else {
        return Ok(Turn::default());
    };
    // SQLite's waiters sleep, so without a pause the holder would nearly always finish unopposed.
    thread::sleep(Duration::from_millis(if has_skew(round) { 2 } else { 0 }));
    let effect = |database: &_| effects::apply(database, round);
    let outcome = store.complete(&lease, Some(owner.as_str().as_bytes()), HOUR, now_ms, effect)?;
    Ok(Turn { started: true, completed: matches!(outcome, Outcome::Applied(_)) })
}
