use super::FORMAT;

/// Whatever a user's effect fails with.
pub type EffectError = Box<dyn std::error::Error + Send + Sync>;

/// Why the store gave no outcome. Nothing was changed.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// An argument is outside its limits.
    #[error("{0}")]
    Invalid(&'static str),
    /// The file was written by a later release.
    #[error("the operation store has format {0}, and this release reads up to format {FORMAT}")]
    Format(i64),
    /// The user's effect failed, and was rolled back.
    #[error("the effect failed: {0}")]
    Effect(#[source] EffectError),
    /// The user's effect tried to commit, or rolled back.
    #[error("the effect ended its transaction, which only the store may do; use a savepoint")]
    TransactionEnded,
    /// SQLite failed, or the file stayed locked by another writer past the busy timeout.
    #[error("the operation store failed: {0}")]
    Database(#[from] rusqlite::Error),
}
