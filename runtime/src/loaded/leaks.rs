//! The blocks that an execution leaves behind.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use explorer::ThreadId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Schedule;
use crate::abi::IMAGE_BASE;
use crate::execution::Backtrace;
use crate::job::LeakSet;
use crate::machine::Loaded;

/// Executions that leave the same blocks unfreed are scanned this often, and then ever more rarely.
const FIRST_SCANS: u64 = 4;

/// A block that nothing can reach.
pub(crate) struct Leak {
    pub(crate) size: usize,
    pub(crate) thread: ThreadId,
    pub(crate) allocated_at: Backtrace,
}

impl Leak {
    pub(crate) fn site(&self) -> u32 {
        site(&self.allocated_at)
    }
}

fn site(backtrace: &Backtrace) -> u32 {
    backtrace.first().map_or(0, |&address| (address - IMAGE_BASE) as u32)
}

pub(super) struct Leaks {
    unfreed: BTreeMap<u32, usize>,
    pub(super) blocks: Vec<Leak>,
}

impl Leaks {
    pub(super) fn with(self, schedule: Schedule) -> LeakSet {
        let mut leaked = BTreeMap::new();
        self.blocks.iter().for_each(|block| *leaked.entry(block.site()).or_default() += 1);
        LeakSet { unfreed: self.unfreed, leaked, schedule }
    }
}

/// How often each collection of unfreed blocks has been seen.
#[derive(Default)]
pub(super) struct LeakScans(FxHashMap<u64, u64>);

impl LeakScans {
    /// The leaks of the last execution, unless others just like it have been looked at.
    pub(super) fn look(&mut self, loaded: &mut Loaded, live: &[ThreadId]) -> Option<Leaks> {
        let mut signature = 0u64;
        loaded.for_each_unfreed(|block| {
            signature = signature.wrapping_add(FxBuildHasher.hash_one((block.site, block.size)));
        });
        let seen = self.0.entry(signature).or_default();
        *seen += 1;
        if *seen > FIRST_SCANS && !seen.is_power_of_two() {
            return None;
        }
        let (mut sites, mut unfreed) = (Vec::new(), BTreeMap::new());
        loaded.for_each_unfreed(|block| sites.push(block.site));
        for allocated_at in sites.into_iter().map(|it| loaded.backtrace(it)) {
            *unfreed.entry(site(&allocated_at)).or_default() += 1;
        }
        let mut blocks = Vec::new();
        if !unfreed.is_empty() {
            loaded.forget_reachable(live);
            loaded.for_each_unfreed(|block| blocks.push(block));
        }
        let leak = |block: crate::machine::Unfreed| Leak {
            size: block.size,
            thread: block.thread,
            allocated_at: loaded.backtrace(block.site),
        };
        Some(Leaks { unfreed, blocks: blocks.into_iter().map(leak).collect() })
    }
}
