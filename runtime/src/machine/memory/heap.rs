//! The guest's allocator. No address is used twice in an execution, so every use after a free shows.

use std::ops::Range;

use explorer::ThreadId;

use super::snapshot::Snapshot;
use super::{arena, owner, peek};

/// What fresh memory holds, so that no pointer of an earlier execution lingers in it.
const UNINITIALISED: u8 = 0xAB;

#[derive(Clone, Copy, Debug)]
pub(in crate::machine) struct Block {
    pub(in crate::machine) address: usize,
    pub(in crate::machine) size: usize,
    pub(in crate::machine) thread: ThreadId,
    pub(in crate::machine) site: u32,
    pub(in crate::machine) is_freed: bool,
    /// Whether it is std's own, and kept because nothing depends on its end.
    pub(in crate::machine) is_kept: bool,
    /// Whether it was there before the execution began.
    is_prepared: bool,
}

impl Block {
    pub(in crate::machine) fn bytes(&self) -> Range<usize> {
        self.address..self.address + self.size
    }
}

#[derive(Default)]
pub(in crate::machine) struct Heap {
    /// Each thread's blocks, in the order of their addresses.
    blocks: Vec<Vec<Block>>,
    /// The main thread's blocks that each execution starts with, and their bytes.
    prepared: Vec<Block>,
    prepared_bytes: Snapshot,
}

impl Heap {
    pub(in crate::machine) fn begin(&mut self, is_prepared: bool) {
        self.blocks.iter_mut().for_each(Vec::clear);
        if is_prepared {
            self.blocks.iter_mut().take(1).for_each(|own| own.extend(&self.prepared));
            self.prepared_bytes.restore();
        }
    }

    /// The main thread's blocks, the freed ones too.
    pub(in crate::machine) fn of_main_thread(&self) -> &[Block] {
        self.blocks.first().map_or(&[], Vec::as_slice)
    }

    /// Starts with these as the main thread's blocks. The caller restores their bytes.
    pub(in crate::machine) fn restore(&mut self, blocks: &[Block]) {
        self.blocks.iter_mut().for_each(Vec::clear);
        self.blocks.iter_mut().take(1).for_each(|own| own.extend(blocks));
    }

    /// Makes the main thread's blocks as they are now the prepared ones.
    pub(in crate::machine) fn keep(&mut self) {
        let live = self.blocks.iter().take(1).flatten().filter(|block| !block.is_freed);
        self.prepared = live.map(|&block| Block { is_prepared: true, site: 0, ..block }).collect();
        // SAFETY: the blocks are the guest's, and it does not run during this call.
        self.prepared_bytes = unsafe { Snapshot::of(self.prepared.iter().map(Block::bytes)) };
    }

    /// A new block, unless the thread's share is used up.
    #[inline]
    pub(in crate::machine) fn allocate(
        &mut self,
        thread: ThreadId,
        size: usize,
        align: usize,
        site: u32,
    ) -> Option<usize> {
        if self.blocks.len() <= thread.index() {
            self.blocks.resize_with(thread.index() + 1, Vec::new);
        }
        let (blocks, arena) = (&mut self.blocks[thread.index()], arena(thread));
        // The gap keeps a pointer just past one block from pointing into the next.
        let free = blocks.last().map_or(arena.start, |last| last.address + last.size + 1);
        let address = free.checked_next_multiple_of(align.max(16))?;
        address.checked_add(size).filter(|&end| end < arena.end)?;
        blocks.push(Block {
            address,
            size,
            thread,
            site,
            is_freed: false,
            is_kept: false,
            is_prepared: false,
        });
        // SAFETY: the thread's slot is mapped, and no other block has these bytes.
        unsafe { (address as *mut u8).write_bytes(UNINITIALISED, size) };
        Some(address)
    }

    /// The block that the address points into, or just past.
    #[inline]
    pub(in crate::machine) fn find(&mut self, address: usize) -> Option<&mut Block> {
        let blocks = self.blocks.get_mut(owner(address))?;
        let index = blocks.partition_point(|block| block.address <= address).checked_sub(1)?;
        Some(&mut blocks[index]).filter(|block| address <= block.address + block.size)
    }

    /// The blocks that the guest has not freed and might have.
    pub(in crate::machine) fn unfreed(&self) -> impl Iterator<Item = &Block> {
        self.blocks
            .iter()
            .flatten()
            .filter(|block| !block.is_freed && !block.is_kept && !block.is_prepared)
    }

    /// Keeps every block that can be reached from the roots, so that only leaks are left unfreed. Any
    /// aligned word counts as a pointer, whatever tag it has in its top 16 bits.
    pub(in crate::machine) fn keep_reachable(&mut self, mut roots: Vec<Range<usize>>) {
        let kept = self.blocks.iter().flatten().filter(|block| block.is_kept && !block.is_freed);
        roots.extend(kept.map(Block::bytes));
        while let Some(range) = roots.pop() {
            for word in (range.start.next_multiple_of(8)..range.end.saturating_sub(7)).step_by(8) {
                let block = self.find(peek(word, 8) as usize & 0xFFFF_FFFF_FFFF);
                if let Some(block) = block.filter(|block| !block.is_freed && !block.is_kept) {
                    block.is_kept = true;
                    roots.push(block.bytes());
                }
            }
        }
    }
}
