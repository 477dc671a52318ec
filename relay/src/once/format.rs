use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::StoreError;

/// The version of the tables that this release writes. It has a table of its own, because
/// `PRAGMA user_version` belongs to the user whose tables share the file.
pub const FORMAT: i64 = 1;

/// How long a call waits for another writer.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Opens a file so that a commit survives a power cut, and readers do not hold up the writer.
pub(super) fn open(path: &Path) -> Result<Connection, StoreError> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // A later release's file is refused before anything in it is changed.
    is_installed(&connection)?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    // Two connections that switch at once could deadlock, so SQLite fails one without waiting.
    let started = Instant::now();
    while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
        let busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !busy || started.elapsed() > BUSY_TIMEOUT {
            return Err(error.into());
        }
        thread::sleep(Duration::from_millis(1));
    }
    Ok(connection)
}

/// Creates the store's tables, unless they are there.
pub(super) fn install(connection: &mut Connection) -> Result<(), StoreError> {
    if is_installed(connection)? {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if !is_installed(&transaction)? {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.execute("INSERT INTO once_format VALUES (?1)", [FORMAT])?;
    }
    Ok(transaction.commit()?)
}

fn is_installed(connection: &Connection) -> Result<bool, StoreError> {
    let find = "SELECT 1 FROM sqlite_schema WHERE name = 'once_format'";
    if !connection.prepare(find)?.exists(())? {
        return Ok(false);
    }
    match connection.query_one("SELECT version FROM once_format", (), |row| row.get(0))? {
        FORMAT => Ok(true),
        other => Err(StoreError::Format(other)),
    }
}
