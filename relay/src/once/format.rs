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

const NOT_DURABLE: &str = "an operation store needs a file that SQLite can lock and that outlives the \
    process; for a test, give `Store::from_connection` a database in memory";

/// Opens a file so that a commit survives a power cut, and readers do not hold up the writer.
pub(super) fn open(path: &Path) -> Result<Connection, StoreError> {
    let connection = Connection::open(path)?;
    // An empty path and the in-memory names give a database that ends with this connection.
    let is_a_file = "SELECT file != '' FROM pragma_database_list WHERE name = 'main'";
    if !connection.query_one(is_a_file, (), |row| row.get::<_, bool>(0))? {
        return Err(StoreError::Invalid(NOT_DURABLE));
    }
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
    // SQLite keeps the old mode, with no error, where a URI puts the file in memory or turns locks off.
    let mode: String = connection.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
    if mode == "wal" { Ok(connection) } else { Err(StoreError::Invalid(NOT_DURABLE)) }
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
