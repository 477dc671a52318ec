//! The process that [`kill_consumer`](super::kill_consumer) kills.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::path::Path;
use std::{io, process, thread};

use relay::once::rusqlite::OptionalExtension;
use relay::once::{Claim, EffectError, Once, Outcome, Owner, Store};
use relay::{Cursor, Event, Message, Start, Subscriber};

use super::effects;
use super::harness::{HOUR, Step};

/// The consumer saves its cursor only this often, so that most restarts bring resends.
pub(super) const CHECKPOINT_EVERY: u64 = 4;

/// How the consumer commits an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Commit {
    /// In the transaction that completes the operation.
    Together,
    /// A deliberate fault: in a transaction of its own, before the completion.
    Split,
}

/// Applies the events of the publisher on a port of 127.0.0.1 to the database in `file`.
///
/// **It ends the whole process when standard input closes**, which is how it never outlives the
/// process that started it.
pub(crate) fn consume(port: u16, file: &Path, commit: Commit) -> Result<Infallible, EffectError> {
    thread::spawn(|| {
        // An error means as much as an end.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        process::exit(0);
    });
    let store = Store::open(file)?;
    // A kill cannot undo a write, synced or not. With syncs, nearly every kill would fall in one.
    store.connection().pragma_update(None, "synchronous", "OFF")?;
    let mut store = effects::with_table(store)?;
    let start = saved_cursor(&store)?.map_or(Start::Beginning, Start::Resume);
    let mut subscriber = Subscriber::connect((Ipv4Addr::LOCALHOST, port).into(), start)?;
    loop {
        let event = match subscriber.recv()? {
            Message::Event(event) => event,
            other => return Err(format!("the log holds every event, yet: {other:?}").into()),
        };
        apply(&mut store, &subscriber.cursor().operation_id(&event), &event, commit)?;
        subscriber.ack(event.seq)?;
        let Cursor { stream, next_seq } = subscriber.cursor();
        if next_seq % CHECKPOINT_EVERY == 0 {
            let save = "REPLACE INTO checkpoint VALUES (1, ?1, ?2)";
            store.connection().execute(save, (stream.cast_signed(), next_seq))?;
        }
    }
}

fn saved_cursor(store: &Store) -> Step<Option<Cursor>> {
    let database = store.connection();
    database.execute_batch(
        "CREATE TABLE IF NOT EXISTS checkpoint (id INTEGER PRIMARY KEY, stream, next_seq)",
    )?;
    let saved = database.query_one("SELECT stream, next_seq FROM checkpoint", (), |row| {
        Ok(Cursor { stream: row.get::<_, i64>(0)?.cast_unsigned(), next_seq: row.get(1)? })
    });
    Ok(saved.optional()?)
}

/// Even events take the one-step way, and odd ones start, renew and complete. The clock stands
/// still, so that nothing expires however long the check runs.
fn apply(store: &mut Store, operation: &str, event: &Event, commit: Commit) -> Step {
    let item = u64::from_be_bytes((*event.payload).try_into()?);
    let owner = Owner::new("consumer")?;
    if commit == Commit::Together && item % 2 == 0 {
        let effect = |database: &_| effects::apply(database, item).map(|()| None);
        return match store.apply(operation, &owner, HOUR, 0, effect)? {
            Once::Applied(_) | Once::Replayed(_) => Ok(()),
            other => Err(format!("event {item} could not be applied: {other:?}").into()),
        };
    }
    let lease = match store.start(operation, &owner, HOUR, 0)? {
        Claim::Started(lease) | Claim::Replayed(lease) => lease,
        Claim::Completed(_) => return Ok(()),
        other => return Err(format!("event {item} could not be started: {other:?}").into()),
    };
    if commit == Commit::Split {
        effects::apply(store.connection(), item)?;
    }
    let Outcome::Applied(lease) = store.renew(&lease, HOUR, 0)? else {
        return Err(format!("the lease on event {item} could not be renewed").into());
    };
    let effect = |database: &_| match commit {
        Commit::Together => effects::apply(database, item),
        Commit::Split => Ok(()),
    };
    match store.complete(&lease, None, HOUR, 0, effect)? {
        Outcome::Applied(_) => Ok(()),
        other => Err(format!("event {item} could not be completed: {other:?}").into()),
    }
}
