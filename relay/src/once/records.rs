//! The transitions in SQL. Everything here runs inside one write transaction.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension, params};

use super::{
    Action, Claim, Completion, Conflict, Digest, Disposition, Lease, Outcome, Owner, StoreError,
    Transition,
};

/// The largest time that SQLite can hold, which stands for never.
pub(super) const NEVER_MS: u64 = i64::MAX as u64;
/// How long an attempt that lapsed or was released stays on record.
const UNFINISHED_KEPT_MS: u64 = 24 * 60 * 60 * 1000;
const OPERATION_LIMIT_BYTES: usize = 1024;
const RESPONSE_LIMIT_BYTES: usize = 16 << 20;
/// Expired operations that each new attempt removes. More than one, so that a backlog shrinks.
const SWEEP: u64 = 4;

/// How a transition is turned into the digest that is stored and compared.
pub(crate) type Fingerprint = fn(&Transition<'_>) -> Digest;

/// The store's tables at one moment.
pub(super) struct Records<'a> {
    pub(super) database: &'a Connection,
    pub(super) fingerprint: Fingerprint,
    pub(super) now_ms: u64,
}

/// An operation that has not expired.
struct Operation {
    state: String,
    attempt: u64,
    revision: u64,
    start_revision: u64,
    until_ms: u64,
    response: Option<Vec<u8>>,
}

impl Records<'_> {
    pub(super) fn start(
        &self,
        operation: &str,
        owner: &Owner,
        lease_time: Duration,
    ) -> Result<Claim, StoreError> {
        if !(1..=OPERATION_LIMIT_BYTES).contains(&operation.len()) {
            return Err(StoreError::Invalid("an operation id has 1 to 1024 bytes"));
        }
        let until_ms = self.after(lease_time)?;
        let lease = |attempt, revision, until_ms| {
            let (operation, owner) = (operation.to_owned(), owner.clone());
            Lease { operation, owner, attempt, revision, until_ms }
        };
        let start = |attempt, revision| Transition {
            operation,
            owner,
            attempt,
            revision,
            action: Action::Start,
        };
        let (attempt, revision) = match self.find(operation)? {
            None => {
                self.execute("DELETE FROM once_operations WHERE id = ?1", params![operation])?;
                (1, 0)
            }
            Some(found) => match found.state.as_str() {
                "completed" => return Ok(Claim::Completed(found.into())),
                "abandoned" => return Ok(Claim::Abandoned),
                "running" if self.now_ms < found.until_ms => {
                    return Ok(
                        match self.judge_repeat(&start(found.attempt, found.start_revision))? {
                            Outcome::Conflict(_) => Claim::Busy { until_ms: found.until_ms },
                            _ => Claim::Replayed(lease(
                                found.attempt,
                                found.revision,
                                found.until_ms,
                            )),
                        },
                    );
                }
                _ => (found.attempt + 1, found.revision),
            },
        };
        if !self.begin_attempt(&start(attempt, revision), until_ms)? {
            return Ok(Claim::Busy { until_ms: self.now_ms });
        }
        self.purge(SWEEP)?;
        Ok(Claim::Started(lease(attempt, revision + 1, until_ms)))
    }

    /// Makes any transition but a start. The result is the end of the time that it sets.
    pub(super) fn advance(&self, transition: &Transition<'_>) -> Result<Outcome<u64>, StoreError> {
        let (state, until_ms, response) = match transition.action {
            Action::Renew(lease_time) => ("running", self.after(lease_time)?, None),
            Action::Complete { response, replay } => ("completed", self.after(replay)?, response),
            Action::Fail(Disposition::Retryable, kept) => ("retryable", self.after(kept)?, None),
            Action::Fail(Disposition::Abandoned, kept) => ("abandoned", self.after(kept)?, None),
            Action::Release => ("released", self.now_ms, None),
            Action::Start => unreachable!("a start has no lease to advance"),
        };
        if response.is_some_and(|response| response.len() > RESPONSE_LIMIT_BYTES) {
            return Err(StoreError::Invalid("a response has at most 16 MiB"));
        }
        let unfinished = matches!(transition.action, Action::Renew(_) | Action::Release);
        let expires_ms = if unfinished { kept_after(until_ms) } else { until_ms };
        let Transition { operation, owner, attempt, revision, .. } = *transition;
        let updated = self.execute(
            "UPDATE once_operations
             SET state = ?6, revision = revision + 1, until_ms = ?7, expires_ms = ?8, response = ?9
             WHERE id = ?1 AND state = 'running' AND owner = ?2 AND attempt = ?3 AND revision = ?4
                 AND ?5 < until_ms",
            params![
                operation,
                owner.as_str(),
                attempt,
                revision,
                self.now_ms,
                state,
                until_ms,
                expires_ms,
                response
            ],
        )?;
        if updated == 0 {
            return self.judge_repeat(transition);
        }
        self.record(transition, until_ms)?;
        Ok(Outcome::Applied(until_ms))
    }

    /// Removes up to `limit` expired operations, and returns how many.
    pub(super) fn purge(&self, limit: u64) -> Result<usize, StoreError> {
        // SQLite plans a statement anew each time that a bare parameter is bound to its LIMIT.
        self.execute(
            "DELETE FROM once_operations WHERE rowid IN
                 (SELECT rowid FROM once_operations WHERE expires_ms <= ?1 LIMIT ?2 + 0)",
            params![self.now_ms, limit],
        )
    }

    fn begin_attempt(&self, start: &Transition<'_>, until_ms: u64) -> Result<bool, StoreError> {
        let Transition { operation, owner, attempt, revision, .. } = *start;
        let expires_ms = kept_after(until_ms);
        let written = self.execute(
            "INSERT INTO once_operations VALUES (?1, 'running', ?2, ?3, ?4 + 1, ?4, ?5, ?6, NULL)
             ON CONFLICT (id) DO UPDATE
             SET state = 'running', owner = ?2, attempt = ?3, revision = ?4 + 1,
                 start_revision = ?4, until_ms = ?5, expires_ms = ?6
             WHERE attempt = ?3 - 1 AND revision = ?4
                 AND (state IN ('retryable', 'released') OR (state = 'running' AND until_ms <= ?7))",
            params![operation, owner.as_str(), attempt, revision, until_ms, expires_ms, self.now_ms],
        )?;
        if written == 1 {
            self.record(start, until_ms)?;
        }
        Ok(written == 1)
    }

    fn record(&self, transition: &Transition<'_>, until_ms: u64) -> Result<usize, StoreError> {
        let (kind, Digest(digest)) = (transition.action.kind(), (self.fingerprint)(transition));
        self.execute(
            "INSERT INTO once_transitions VALUES (?1, ?2, ?3, ?4, ?5)",
            params![transition.operation, transition.revision, kind, digest, until_ms],
        )
    }

    /// The one place where a repeat is told from a conflict.
    fn judge_repeat(&self, transition: &Transition<'_>) -> Result<Outcome<u64>, StoreError> {
        let mut select = self.database.prepare_cached(
            "SELECT t.digest, t.until_ms FROM once_transitions t
             JOIN once_operations o ON o.id = t.operation
             WHERE t.operation = ?1 AND t.revision = ?2 AND ?3 < o.expires_ms",
        )?;
        let key = params![transition.operation, transition.revision, self.now_ms];
        let stored = select.query_one(key, |row| Ok((Digest(row.get(0)?), row.get(1)?)));
        Ok(match stored.optional()? {
            Some((digest, until_ms)) if digest == (self.fingerprint)(transition) => {
                Outcome::Replayed(until_ms)
            }
            Some(_) => Outcome::Conflict(Conflict::OtherDigest),
            None => Outcome::Conflict(Conflict::NotHeld),
        })
    }

    fn find(&self, operation: &str) -> rusqlite::Result<Option<Operation>> {
        let mut select = self.database.prepare_cached(
            "SELECT state, attempt, revision, start_revision, until_ms, response
             FROM once_operations WHERE id = ?1 AND ?2 < expires_ms",
        )?;
        let found = select.query_one(params![operation, self.now_ms], |row| {
            let (state, attempt, revision, start_revision, until_ms, response) = row.try_into()?;
            Ok(Operation { state, attempt, revision, start_revision, until_ms, response })
        });
        found.optional()
    }

    fn execute(&self, sql: &str, values: &[&dyn rusqlite::ToSql]) -> Result<usize, StoreError> {
        Ok(self.database.prepare_cached(sql)?.execute(values)?)
    }

    fn after(&self, time: Duration) -> Result<u64, StoreError> {
        match time.as_millis() {
            0 => Err(StoreError::Invalid("a lease, replay or retention time is at least 1 ms")),
            millis => Ok((u128::from(self.now_ms) + millis).min(NEVER_MS.into()) as u64),
        }
    }
}

fn kept_after(until_ms: u64) -> u64 {
    (until_ms + UNFINISHED_KEPT_MS).min(NEVER_MS)
}

impl From<Operation> for Completion {
    fn from(completed: Operation) -> Self {
        Self { response: completed.response, replay_until_ms: completed.until_ms }
    }
}
