use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rusqlite::Connection;

use super::{EffectError, StoreError};

/// Keeps a user's effect inside the store's transaction. A `COMMIT` in the effect, or a write after
/// an error that rolled the transaction back, would else part the effect from its record.
///
/// The hooks run on the thread that uses the connection, so the flags order nothing.
#[derive(Debug, Default)]
pub(super) struct Fence {
    in_effect: AtomicBool,
    rolled_back: AtomicBool,
}

/// Lifts the veto on commits, even if the effect panics.
struct Running<'a>(&'a Fence);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.in_effect.store(false, Relaxed);
    }
}

impl Fence {
    pub(super) fn install(connection: &mut Connection) -> rusqlite::Result<Arc<Self>> {
        let fence = Arc::new(Self::default());
        let (on_commit, on_rollback) = (Arc::clone(&fence), Arc::clone(&fence));
        // True turns the commit into a rollback.
        connection.commit_hook(Some(move || on_commit.in_effect.load(Relaxed)))?;
        connection.rollback_hook(Some(move || on_rollback.rolled_back.store(true, Relaxed)))?;
        Ok(fence)
    }

    pub(super) fn run<T>(
        &self,
        effect: impl FnOnce() -> Result<T, EffectError>,
    ) -> Result<T, StoreError> {
        self.rolled_back.store(false, Relaxed);
        self.in_effect.store(true, Relaxed);
        let _running = Running(self);
        let result = effect().map_err(StoreError::Effect)?;
        if self.rolled_back.load(Relaxed) {
            return Err(StoreError::TransactionEnded);
        }
        Ok(result)
    }
}
