//! Deals handles out to threads.

use crate::Object;
use crate::definition::MOST_ROLES;

pub(crate) struct Handles {
    /// For each role, how many handles it may have, and how many have been dealt.
    limits: [usize; MOST_ROLES],
    dealt: [usize; MOST_ROLES],
    /// For each role, the current thread's handles that are in no call.
    idle: [Vec<usize>; MOST_ROLES],
}

impl Handles {
    const MOST_OF_A_ROLE: usize = 8;

    pub(crate) fn new(object: &Object) -> Self {
        let limits = std::array::from_fn(|role| match object.roles.get(role) {
            Some(role) if role.clone.is_some() => Self::MOST_OF_A_ROLE,
            Some(_) => 1,
            None => 0,
        });
        Self { limits, dealt: [0; MOST_ROLES], idle: Default::default() }
    }

    /// The handles dealt so far stay with the threads that have them.
    pub(crate) fn start_thread(&mut self) {
        self.idle = Default::default();
    }

    pub(crate) fn has(&self, role: usize) -> bool {
        !self.idle[role].is_empty() || self.dealt[role] < self.limits[role]
    }

    /// A handle for a call of the current thread.
    pub(crate) fn take(&mut self, role: usize) -> Option<usize> {
        self.idle[role].pop().or_else(|| self.take_new(role))
    }

    pub(crate) fn take_new(&mut self, role: usize) -> Option<usize> {
        (self.dealt[role] < self.limits[role]).then(|| {
            self.dealt[role] += 1;
            self.dealt[role] - 1
        })
    }

    /// Says that the call has ended, and that the handle can make more.
    pub(crate) fn give_back(&mut self, role: usize, handle: usize) {
        self.idle[role].push(handle);
    }

    /// Turns to another of the current thread's handles of a role.
    pub(crate) fn rotate(&mut self, role: usize) {
        let idle = &mut self.idle[role];
        let turn = idle.len().min(1);
        idle.rotate_left(turn);
    }
}
