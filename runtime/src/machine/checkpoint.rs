//! The machine as it is when the main thread first spawns another. A set-up may be far longer than
//! the race that follows it, and the executions that start from here do not run it again.

use std::mem::ManuallyDrop;

use explorer::ThreadId;
use rustc_hash::FxHashMap;

use super::hooks::{Futexes, Scope, ThreadLocalKeys};
use super::memory::heap::Block;
use super::memory::racy::RacyWrites;
use super::memory::shadow::SavedShadow;
use super::memory::snapshot::Snapshot;
use super::threads::{SavedThread, ThreadCoroutine};
use super::{Machine, memory};
use crate::execution::Transcript;

/// A set-up that uses more memory than this is run again in each execution.
const MOST_BYTES: usize = 16 << 20;

/// So much of the stack below its end is searched for atomics of calls that have returned.
const RETURNED_FRAMES_BYTES: usize = 64 << 10;

pub(super) struct Checkpoint {
    explorer: explorer::Checkpoint,
    /// The main thread's. It is only ever copied, and the copies are run.
    coroutine: ManuallyDrop<ThreadCoroutine>,
    thread: SavedThread,
    /// The statics, and the main thread's stack, thread-locals and live blocks.
    memory: Snapshot,
    blocks: Vec<Block>,
    shadow: SavedShadow,
    racy_writes: RacyWrites,
    futexes: Futexes,
    scopes: FxHashMap<usize, Scope>,
    keys: ThreadLocalKeys,
    transcript: Transcript,
    pause_at_work: u64,
}

impl Machine {
    /// The main thread must be suspended in its first spawn, as `coroutine`.
    pub(super) fn checkpoint(&mut self, coroutine: &ThreadCoroutine) -> Option<Checkpoint> {
        let (main, blocks) = (&self.threads[0], self.heap.of_main_thread());
        let (stack, statics) = (memory::stack(ThreadId::MAIN), self.image.statics());
        let thread_locals = memory::thread_locals(ThreadId::MAIN, &self.image.thread_locals());
        let frames = main.suspended_sp..stack.end;
        let returned = frames.start - RETURNED_FRAMES_BYTES..frames.start;
        let others = [statics, thread_locals];
        let all = || others.iter().cloned().chain(blocks.iter().map(Block::bytes));
        if frames.len() + all().map(|range| range.len()).sum::<usize>() > MOST_BYTES {
            return None;
        }
        let explorer = self.explorer().checkpoint()?;
        let shadow = self.shadow.save(frames.clone(), all().chain([returned]));
        let live = blocks.iter().filter(|block| !block.is_freed).map(Block::bytes);
        // SAFETY: all of these are the guest's, and it does not run during this call.
        let memory = unsafe { Snapshot::of(others.into_iter().chain([frames]).chain(live)) };
        let mut transcript = Transcript::default();
        transcript.copy_from(&self.transcript);
        let checkpoint = Checkpoint {
            explorer,
            // SAFETY: this copy is never run or dropped.
            coroutine: ManuallyDrop::new(unsafe { std::ptr::read(coroutine) }),
            thread: main.save(),
            memory,
            blocks: blocks.to_vec(),
            shadow,
            racy_writes: self.racy_writes.clone(),
            futexes: self.futexes.clone(),
            scopes: self.scopes.clone(),
            keys: self.keys.clone(),
            transcript,
            pause_at_work: self.pause_at_work,
        };
        self.transcript.skippable_work = checkpoint.spared_work();
        Some(checkpoint)
    }

    /// Puts everything as it was at the checkpoint, if the execution that has begun would get there.
    /// Gives the main thread's coroutine.
    pub(super) fn resume(&mut self, saved: &Checkpoint) -> Option<ThreadCoroutine> {
        if !self.explorer().resume(&saved.explorer) {
            return None;
        }
        saved.memory.restore();
        self.threads[0].restore(&saved.thread);
        self.heap.restore(&saved.blocks);
        self.shadow.restore(&saved.shadow);
        self.racy_writes.copy_from(&saved.racy_writes);
        self.futexes.clone_from(&saved.futexes);
        self.scopes.clone_from(&saved.scopes);
        self.keys.clone_from(&saved.keys);
        self.transcript.copy_from(&saved.transcript);
        self.transcript.skippable_work = saved.spared_work();
        self.pause_at_work = saved.pause_at_work;
        self.image.take_hint();
        // SAFETY: a suspended coroutine is a pointer into its stack, which is now as it was. No frame
        // on that stack owns anything outside the guest's memory.
        Some(unsafe { std::ptr::read(&raw const *saved.coroutine) })
    }
}

impl Checkpoint {
    /// The work of the set-up, less that of copying it back and of judging its events and calls again.
    fn spared_work(&self) -> u64 {
        let copied = self.memory.size_bytes() / 256 + self.blocks.len() + self.shadow.words() / 8;
        let judged = 3 * self.explorer.events() + 20 * self.transcript.marks.len();
        self.transcript.work.saturating_sub((100 + copied + judged) as u64)
    }
}
