use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use relay::once::rusqlite::Connection;
use relay::once::{
    Claim, Completion, Conflict, Disposition, EffectError, Lease, Once, Outcome, Owner, Store,
    StoreError,
};

const HOUR: Duration = Duration::from_secs(3600);

fn owner() -> Owner {
    Owner::new("owner").unwrap()
}

fn memory_store() -> Store {
    let store = Store::from_connection(Connection::open_in_memory().unwrap()).unwrap();
    store.connection().execute("CREATE TABLE effects (item INTEGER NOT NULL)", ()).unwrap();
    store
}

fn rows(store: &Store, table: &str) -> u64 {
    let count = format!("SELECT count(*) FROM {table}");
    store.connection().query_one(&count, (), |row| row.get(0)).unwrap()
}

fn insert(database: &Connection) -> Result<Option<Vec<u8>>, EffectError> {
    database.execute("INSERT INTO effects VALUES (1)", ())?;
    Ok(None)
}

fn never(_: &Connection) -> Result<(), EffectError> {
    panic!("the effect ran again")
}

/// The fixture's digests were computed apart from this crate, so they pin every kind's text.
#[test]
fn a_store_that_would_not_outlive_the_process_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("orders.db").display().to_string();
    let uris = ["mode=memory", "vfs=memdb", "nolock=1"].map(|query| format!("file:{file}?{query}"));
    let names = ["", ":memory:", "file:", "file::memory:?cache=shared"];
    for path in names.into_iter().chain(uris.iter().map(String::as_str)) {
        assert!(matches!(Store::open(path), Err(StoreError::Invalid(_))), "{path}");
    }
    Store::open(format!("file:{file}")).unwrap();
}

#[test]
fn a_file_of_format_1_opens_and_replays_every_kind_of_transition() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("old.db");
    Connection::open(&file)
        .unwrap()
        .execute_batch(concat!("BEGIN;", include_str!("format_1.sql"), "COMMIT;"))
        .unwrap();
    let mut store = Store::open(&file).unwrap();
    let lease = |operation: &str, revision, until_ms| Lease {
        operation: operation.to_owned(),
        owner: owner(),
        attempt: 1,
        revision,
        until_ms,
    };
    let seconds = Duration::from_secs;

    let renewed = lease("op-1", 2, 2000);
    assert_eq!(store.start("op-1", &owner(), HOUR, 1).unwrap(), Claim::Replayed(renewed.clone()));
    let renewal = store.renew(&lease("op-1", 1, 1000), seconds(2), 1).unwrap();
    assert_eq!(renewal, Outcome::Replayed(renewed.clone()));
    assert_eq!(store.release(&renewed, 1).unwrap(), Outcome::Applied(()));

    let paid =
        Lease { owner: Owner::new("소유자😀").unwrap(), attempt: 2, ..lease("paid", 3, 1000) };
    let receipt = Completion { response: Some(b"receipt".to_vec()), replay_until_ms: 3_600_000 };
    let mut pay = |replay| store.complete(&paid, Some(b"receipt"), replay, 1, never).unwrap();
    assert_eq!(pay(9 * HOUR), Outcome::Conflict(Conflict::OtherDigest));
    assert_eq!(pay(HOUR), Outcome::Replayed(receipt.clone()));
    assert_eq!(store.apply("paid", &owner(), HOUR, 1, insert).unwrap(), Once::Replayed(receipt));
    let silent = store.complete(&lease("silent", 1, 1000), None, HOUR, 1, never).unwrap();
    assert!(matches!(silent, Outcome::Replayed(Completion { response: None, .. })));

    for (operation, disposition) in
        [("paid", Disposition::Retryable), ("hopeless", Disposition::Abandoned)]
    {
        let failure = store.fail(&lease(operation, 1, 1000), disposition, seconds(5), 1).unwrap();
        assert_eq!(failure, Outcome::Replayed(()));
    }
    assert_eq!(store.apply("hopeless", &owner(), HOUR, 1, insert).unwrap(), Once::Abandoned);
    assert_eq!(store.release(&lease("free", 1, 1000), 1).unwrap(), Outcome::Replayed(()));
    let next = Lease { attempt: 2, ..lease("free", 3, 1001) };
    assert_eq!(store.start("free", &owner(), seconds(1), 1).unwrap(), Claim::Started(next));
    assert_eq!(rows(&store, "effects"), 1);
}

#[test]
fn a_file_is_opened_with_every_commit_synced() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("new.db")).unwrap();
    let settings = "SELECT * FROM pragma_journal_mode, pragma_synchronous";
    let settings = store.connection().query_one(settings, (), |row| row.try_into());
    assert_eq!(settings, Ok(("wal".to_owned(), 2)));
}

#[test]
fn a_later_format_or_another_kind_of_file_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let (later, text) = (folder.path().join("later.db"), folder.path().join("notes.txt"));
    let tables = "CREATE TABLE once_format (version); INSERT INTO once_format VALUES (2)";
    Connection::open(&later).unwrap().execute_batch(tables).unwrap();
    std::fs::write(&text, "milk, eggs\n".repeat(50)).unwrap();
    for (file, message) in [(later, "has format 2"), (text, "not a database")] {
        let before = std::fs::read(&file).unwrap();
        let error = Store::open(&file).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert!(std::fs::read(&file).unwrap() == before);
    }
}

#[test]
fn threads_that_create_one_file_together_apply_an_effect_once() {
    for _ in 0..5 {
        let (folder, start_line) = (tempfile::tempdir().unwrap(), Barrier::new(4));
        let applied = || {
            start_line.wait();
            let mut store = Store::open(folder.path().join("new.db")).unwrap();
            let outcome = store.apply("op", &owner(), HOUR, 0, |_| Ok(None)).unwrap();
            u32::from(matches!(outcome, Once::Applied(_)))
        };
        let winners: u32 = thread::scope(|threads| {
            [(); 4].map(|()| threads.spawn(applied)).map(|racer| racer.join().unwrap()).iter().sum()
        });
        assert_eq!(winners, 1);
    }
}

#[test]
fn an_effect_that_fails_panics_or_ends_the_transaction_leaves_nothing_behind() {
    type Effect = fn(&Connection) -> Result<(), EffectError>;
    let effects: [Effect; 6] = [
        |_| Err("out of stock".into()),
        |_| panic!("a fault in the effect"),
        |database| Ok(database.execute_batch("COMMIT")?),
        |database| database.execute_batch("COMMIT").or(Ok(())),
        |database| Ok(database.execute_batch("ROLLBACK; BEGIN; INSERT INTO effects VALUES (2)")?),
        |database| {
            let _ = database.execute("INSERT OR ROLLBACK INTO effects VALUES (NULL)", ());
            let _ = insert(database);
            Ok(())
        },
    ];
    for (index, effect) in effects.into_iter().enumerate() {
        let mut store = memory_store();
        let Claim::Started(lease) = store.start("op", &owner(), HOUR, 0).unwrap() else { panic!() };
        let effect = |database: &_| insert(database).and_then(|_| effect(database));
        let both = [
            catch_unwind(AssertUnwindSafe(|| {
                store.complete(&lease, None, HOUR, 0, effect).is_ok()
            })),
            catch_unwind(AssertUnwindSafe(|| {
                store
                    .apply("op", &owner(), HOUR, 0, |database| effect(database).map(|()| None))
                    .is_ok()
            })),
        ];
        assert!(!both.iter().any(|done| matches!(done, Ok(true))), "effect {index}");
        assert_eq!(rows(&store, "effects"), 0, "effect {index}");

        let retry = store.complete(&lease, None, HOUR, 0, |database| insert(database).map(drop));
        assert!(matches!(retry, Ok(Outcome::Applied(_))), "effect {index}: {retry:?}");
        assert_eq!(rows(&store, "effects"), 1);
    }
}

#[test]
fn an_effect_may_use_savepoints() {
    let mut store = memory_store();
    let outcome = store.apply("op", &owner(), HOUR, 0, |database| {
        database.execute_batch(
            "SAVEPOINT s; INSERT INTO effects VALUES (2); ROLLBACK TO s; RELEASE s",
        )?;
        insert(database)
    });
    assert!(matches!(outcome, Ok(Once::Applied(_))));
    assert_eq!(rows(&store, "effects"), 1);
}

#[test]
fn an_owner_token_has_1_to_128_characters_of_any_script() {
    for (token, valid) in [
        ("😀".repeat(128), true),
        ("a".repeat(129), false),
        (" a ".to_owned(), true),
        (String::new(), false),
        (" \t\u{3000}".to_owned(), false),
    ] {
        assert_eq!(Owner::new(token.clone()).is_ok(), valid, "{token:?}");
    }
}

#[test]
fn ids_that_look_alike_or_like_sql_are_different_operations() {
    let mut store = memory_store();
    let ids = ["1", "01", "1.0", "a", "A", "a ", "a\0b", "a\0c", "'; DROP TABLE effects; --"];
    for id in ids.iter().chain(&ids) {
        let _ = store.apply(id, &owner(), HOUR, 0, insert).unwrap();
    }
    assert_eq!(rows(&store, "effects"), ids.len() as u64);
}

#[test]
fn arguments_past_their_limits_are_refused() {
    let mut store = memory_store();
    for result in [
        store.apply("", &owner(), HOUR, 0, insert),
        store.apply(&"a".repeat(1025), &owner(), HOUR, 0, insert),
        store.apply("op", &owner(), Duration::from_micros(999), 0, insert),
        store.apply("op", &owner(), HOUR, u64::MAX, insert),
        store.apply("op", &owner(), HOUR, 0, |database| {
            insert(database).map(|_| Some(vec![0; 17 << 20]))
        }),
    ] {
        assert!(matches!(result, Err(StoreError::Invalid(_))), "{result:?}");
    }
    assert_eq!(rows(&store, "effects"), 0);
}

#[test]
fn the_longest_replay_time_means_for_ever_and_an_empty_response_stays_empty() {
    let mut store = memory_store();
    let first = store.apply("op", &owner(), Duration::MAX, 5, |_| Ok(Some(Vec::new()))).unwrap();
    let Once::Applied(completion) = first else { panic!("{first:?}") };
    let later = store.apply("op", &owner(), HOUR, 1 << 62, insert).unwrap();
    assert_eq!(later, Once::Replayed(completion));
}

#[test]
fn expired_operations_leave_the_file_without_being_asked() {
    let mut store = memory_store();
    for now_ms in 0..1000 {
        let replay = Duration::from_millis(10);
        let _ = store.apply(&now_ms.to_string(), &owner(), replay, now_ms, insert).unwrap();
    }
    assert_eq!([rows(&store, "once_operations"), rows(&store, "once_transitions")], [10, 20]);
}
