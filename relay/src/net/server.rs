use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use queue::primitives::{Primitives, Std};

use crate::{ConnectionId, Hub};

/// What a publisher shares with its threads. No socket call that can block is made under the lock.
#[derive(Debug)]
pub(super) struct Server {
    state: Mutex<State>,
    /// Wakes the owner's threads after any change.
    changed: Condvar,
    epoch: Instant,
}

#[derive(Debug)]
pub(super) struct State {
    pub(super) hub: Hub,
    pub(super) links: BTreeMap<ConnectionId, Link>,
    /// The threads waiting on `changed`.
    watchers: usize,
}

/// The shell's side of one connection.
#[derive(Debug)]
pub(super) struct Link {
    pub(super) socket: Arc<TcpStream>,
    pub(super) address: SocketAddr,
    /// Wakes its writer.
    pub(super) has_output: Arc<Condvar>,
    /// Whether its writer has ended.
    pub(super) written: bool,
}

impl Server {
    pub(super) fn new(hub: Hub) -> Self {
        let state = Mutex::new(State { hub, links: BTreeMap::new(), watchers: 0 });
        Self { state, changed: Condvar::new(), epoch: Instant::now() }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        Std::lock(&self.state)
    }

    /// Changes the state, given the time, and wakes whoever that concerns.
    pub(super) fn update<R>(&self, change: impl FnOnce(&mut State, u64) -> R) -> R {
        let mut state = self.lock();
        let result = change(&mut state, self.now_ms());
        self.unlock_and_wake(state);
        result
    }

    /// Tries `attempt` after each change, until it gives an answer or `timeout` has passed. An
    /// attempt that gives none must change nothing.
    pub(super) fn wait_for<R>(
        &self,
        timeout: Duration,
        mut attempt: impl FnMut(&mut State, u64) -> Option<R>,
    ) -> Option<R> {
        let deadline = Std::deadline(timeout);
        let mut state = self.lock();
        let mut timed_out = false;
        loop {
            if let Some(answer) = attempt(&mut state, self.now_ms()) {
                self.unlock_and_wake(state);
                return Some(answer);
            }
            if timed_out {
                return None;
            }
            state.watchers += 1;
            (state, timed_out) = Std::wait(&self.changed, state, deadline);
            state.watchers -= 1;
        }
    }

    fn unlock_and_wake(&self, mut state: MutexGuard<'_, State>) {
        let State { hub, links, watchers } = &mut *state;
        let ready = std::iter::from_fn(|| hub.poll_ready());
        let writers: Vec<Arc<Condvar>> =
            ready.filter_map(|id| Some(Arc::clone(&links.get(&id)?.has_output))).collect();
        let watched = *watchers > 0;
        drop(state);
        writers.iter().for_each(|writer| writer.notify_one());
        if watched {
            self.changed.notify_all();
        }
    }

    fn now_ms(&self) -> u64 {
        self.epoch.elapsed().as_millis() as u64
    }
}
