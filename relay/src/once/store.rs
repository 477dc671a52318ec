use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, TransactionBehavior};

use super::effect::Fence;
use super::records::{Fingerprint, NEVER_MS, Records};
use super::{
    Action, Claim, Completion, Disposition, EffectError, Lease, Once, Outcome, Owner, StoreError,
    format,
};

/// The wall clock, in milliseconds since 1970: a `now_ms` on which processes can agree.
pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}

/// One connection to an operation store. Each thread or process opens its own.
///
/// Each call is one transaction. It takes the time as `now_ms`; see [`now_ms`].
#[derive(Debug)]
pub struct Store {
    connection: Connection,
    fence: Arc<Fence>,
    fingerprint: Fingerprint,
}

impl Store {
    /// Opens or creates a database, in WAL mode with every commit synced to disk. The store's own
    /// tables begin with `once_`; the rest of the file is the caller's.
    ///
    /// An empty path, `:memory:` and in-memory URIs are refused: such a store would forget every
    /// operation at a restart, and run it again.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::from_connection(format::open(path.as_ref())?)
    }

    /// As [`open`](Self::open), on a connection whose settings are the caller's. The store takes
    /// over its commit and rollback hooks. An operation is once-only for as long as that database lasts.
    pub fn from_connection(mut connection: Connection) -> Result<Self, StoreError> {
        format::install(&mut connection)?;
        let fence = Fence::install(&mut connection)?;
        Ok(Self { connection, fence, fingerprint: |transition| transition.digest() })
    }

    /// Replaces the digest of transitions, to show that the checks catch a faulty one.
    #[cfg(feature = "planted-faults")]
    #[doc(hidden)]
    pub fn plant_digest(&mut self, digest: Fingerprint) {
        self.fingerprint = digest;
    }

    /// The connection, for the caller's own tables.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Starts an operation, runs its effect and completes it with the effect's response, all in one
    /// transaction. For work that is short enough to do while holding the database's write lock.
    pub fn apply(
        &mut self,
        operation: &str,
        owner: &Owner,
        replay: Duration,
        now_ms: u64,
        effect: impl FnOnce(&Connection) -> Result<Option<Vec<u8>>, EffectError>,
    ) -> Result<Once, StoreError> {
        self.transact(now_ms, |records, fence| {
            let lease = match records.start(operation, owner, replay)? {
                Claim::Started(lease) | Claim::Replayed(lease) => lease,
                Claim::Busy { until_ms } => return Ok(Once::Busy { until_ms }),
                Claim::Completed(completion) => return Ok(Once::Replayed(completion)),
                Claim::Abandoned => return Ok(Once::Abandoned),
            };
            let response = fence.run(|| effect(records.database))?;
            let complete = Action::Complete { response: response.as_deref(), replay };
            match records.advance(&lease.transition(complete))? {
                Outcome::Applied(replay_until_ms) => {
                    Ok(Once::Applied(Completion { response, replay_until_ms }))
                }
                _ => Err(StoreError::Invalid("an effect may not write to the store's own tables")),
            }
        })
    }

    /// Begins an attempt, unless the operation is done, abandoned or under a live lease.
    pub fn start(
        &mut self,
        operation: &str,
        owner: &Owner,
        lease_time: Duration,
        now_ms: u64,
    ) -> Result<Claim, StoreError> {
        self.transact(now_ms, |records, _| records.start(operation, owner, lease_time))
    }

    /// Holds the lease for `lease_time` from now, and returns the lease for the next transition.
    pub fn renew(
        &mut self,
        lease: &Lease,
        lease_time: Duration,
        now_ms: u64,
    ) -> Result<Outcome<Lease>, StoreError> {
        let outcome = self.advance(lease, Action::Renew(lease_time), now_ms)?;
        Ok(outcome.map(|until_ms| Lease {
            revision: lease.revision + 1,
            until_ms,
            ..lease.clone()
        }))
    }

    /// Completes the operation and runs its effect, in one transaction. The effect runs only if the
    /// outcome is to be [`Outcome::Applied`]; if it fails, the lease is still held.
    pub fn complete(
        &mut self,
        lease: &Lease,
        response: Option<&[u8]>,
        replay: Duration,
        now_ms: u64,
        effect: impl FnOnce(&Connection) -> Result<(), EffectError>,
    ) -> Result<Outcome<Completion>, StoreError> {
        self.transact(now_ms, |records, fence| {
            let outcome =
                records.advance(&lease.transition(Action::Complete { response, replay }))?;
            if let Outcome::Applied(_) = outcome {
                fence.run(|| effect(records.database))?;
            }
            // The digest covers the response, so on a replay this one is the stored one.
            let response = response.map(<[u8]>::to_vec);
            Ok(outcome.map(|replay_until_ms| Completion { response, replay_until_ms }))
        })
    }

    /// Ends the attempt as failed, and keeps that on record for `retention`.
    pub fn fail(
        &mut self,
        lease: &Lease,
        disposition: Disposition,
        retention: Duration,
        now_ms: u64,
    ) -> Result<Outcome<()>, StoreError> {
        Ok(self.advance(lease, Action::Fail(disposition, retention), now_ms)?.map(drop))
    }

    /// Gives up the lease, so that anyone can start the operation at once.
    pub fn release(&mut self, lease: &Lease, now_ms: u64) -> Result<Outcome<()>, StoreError> {
        Ok(self.advance(lease, Action::Release, now_ms)?.map(drop))
    }

    /// Removes every expired operation, and returns how many. No answer depends on it, and each new
    /// attempt removes a few, so it is needed only to be rid of old responses at once.
    pub fn purge(&mut self, now_ms: u64) -> Result<usize, StoreError> {
        self.transact(now_ms, |records, _| records.purge(i64::MAX as u64))
    }

    fn advance(
        &mut self,
        lease: &Lease,
        action: Action<'_>,
        now_ms: u64,
    ) -> Result<Outcome<u64>, StoreError> {
        self.transact(now_ms, |records, _| records.advance(&lease.transition(action)))
    }

    /// Runs `work` under the write lock. An error or a panic rolls all of it back.
    fn transact<T>(
        &mut self,
        now_ms: u64,
        work: impl FnOnce(&Records<'_>, &Fence) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        if now_ms >= NEVER_MS {
            return Err(StoreError::Invalid("now_ms must be below 2^63 - 1"));
        }
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let records = Records { database: &transaction, fingerprint: self.fingerprint, now_ms };
        let result = work(&records, &self.fence)?;
        transaction.commit()?;
        Ok(result)
    }
}
