//! Which parts of their stacks the threads share.
//!
//! Most plain accesses are to a thread's own stack, deeper than any other thread reaches, and so cannot
//! race. An execution that starts from the checkpoint assumes that no thread reaches deeper than in
//! the earlier ones, and leaves those accesses out of the shadow. If one does, the execution is run
//! again with nothing left out.

use std::ops::Range;

use explorer::ThreadId;

use super::memory;

#[derive(Default)]
pub(super) struct Stacks {
    /// For each thread, how many bytes at the start of its stack have been shared in some execution.
    shared_bytes: Vec<usize>,
    /// Whether this execution makes the assumption.
    is_assuming: bool,
    /// The bytes that the running thread is assumed to have to itself.
    private: Range<usize>,
}

impl Stacks {
    pub(super) fn begin(&mut self, is_assuming: bool) {
        self.is_assuming = is_assuming;
    }

    pub(super) fn switch_to(&mut self, thread: ThreadId) {
        self.private = if self.is_assuming { self.unshared(thread) } else { 0..0 };
    }

    /// Whether the running thread's access needs no check.
    #[inline(always)]
    pub(super) fn is_private(&self, address: usize, size: usize) -> bool {
        self.private.contains(&address) && size <= self.private.end - address
    }

    #[inline]
    pub(super) fn is_shared(&self, owner: ThreadId, address: usize) -> bool {
        address >= self.unshared(owner).end
    }

    /// Notes that the shadow must know of this address on the stack of `owner`. Says whether it does.
    #[inline]
    pub(super) fn share(&mut self, owner: ThreadId, address: usize) -> bool {
        if self.is_shared(owner, address) {
            return true;
        }
        self.shared_bytes.resize(self.shared_bytes.len().max(owner.index() + 1), 0);
        self.shared_bytes[owner.index()] = memory::stack(owner).end - address / 8 * 8;
        !self.is_assuming
    }

    #[inline]
    fn unshared(&self, thread: ThreadId) -> Range<usize> {
        let stack = memory::stack(thread);
        stack.start..stack.end - self.shared_bytes.get(thread.index()).unwrap_or(&0)
    }
}
