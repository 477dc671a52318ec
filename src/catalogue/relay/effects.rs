//! The effect that the checks apply: a row in a table that would take it any number of times.

use evidence::{Check, Finding, FindingKind};
use relay::once::Store;
use relay::once::rusqlite::Connection;

use super::harness::Step;

pub(super) fn with_table(store: Store) -> Step<Store> {
    store.connection().execute("CREATE TABLE IF NOT EXISTS effects (item INTEGER NOT NULL)", ())?;
    Ok(store)
}

pub(super) fn memory_store() -> Step<Store> {
    with_table(Store::from_connection(Connection::open_in_memory()?)?)
}

pub(super) fn apply(database: &Connection, item: u64) -> Step {
    database.prepare_cached("INSERT INTO effects VALUES (?1)")?.execute([item])?;
    Ok(())
}

/// Takes the effects out of the table, in the order in which they happened.
pub(super) fn take(store: &Store) -> Step<Vec<u64>> {
    let mut select =
        store.connection().prepare_cached("SELECT item FROM effects ORDER BY rowid")?;
    let items = select.query_map((), |row| row.get(0))?.collect::<Result<_, _>>()?;
    store.connection().prepare_cached("DELETE FROM effects")?.execute(())?;
    Ok(items)
}

/// Counts the effects, and fails the check unless they are 0 to `expected` - 1, once each.
/// `place` says where that was.
pub(super) fn audit(check: &mut Check, effects: &[u64], expected: u64, place: impl Fn() -> String) {
    let mut times = vec![0; expected as usize];
    for &item in effects {
        match times.get_mut(item as usize) {
            Some(times) => *times += 1,
            None => drop(
                check.fail(Finding::new(FindingKind::NeverSent, format!("{item} {}", place()))),
            ),
        }
    }
    let items = |wrong: fn(u32) -> bool| -> Vec<usize> {
        (0..times.len()).filter(|&item| wrong(times[item])).collect()
    };
    check.count("effects", effects.len() as u64);
    for (count, kind, verb, wrong) in [
        ("lost", FindingKind::EffectLost, "never took effect", items(|times| times == 0)),
        (
            "doubled",
            FindingKind::EffectDoubled,
            "took effect more than once",
            items(|times| times > 1),
        ),
    ] {
        check.count(count, wrong.len() as u64);
        if let Some(first) = wrong.first() {
            check.fail(Finding::new(kind, format!("item {first} {verb} {}", place())));
        }
    }
}
