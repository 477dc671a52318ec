//! The shadow at a checkpoint.

use std::ops::Range;

use super::{Record, Shadow, kind, words};

/// The lists of some words, while there is one thread.
pub(in crate::machine) struct SavedShadow {
    records: Vec<Record>,
    heads: Vec<(usize, u32)>,
}

impl SavedShadow {
    pub(in crate::machine) fn words(&self) -> usize {
        self.heads.len()
    }
}

impl Shadow {
    /// What later accesses need of the main thread's so far. They all follow those, so only the marks of
    /// atomics and of freed blocks matter, and which words of the live `frames` have been used.
    pub(in crate::machine) fn save(
        &self,
        frames: Range<usize>,
        others: impl Iterator<Item = Range<usize>>,
    ) -> SavedShadow {
        let mut saved = SavedShadow { records: vec![self.records[0]], heads: Vec::new() };
        let all = others.chain([frames.clone()]).flat_map(|it| words(it.start, it.len()));
        for (word, _) in all {
            let (first, mut index) = (saved.records.len(), self.head(word));
            while index != 0 {
                let record = self.records[index as usize];
                if frames.contains(&word) || record.kind & (kind::LOCATION | kind::FREE) != 0 {
                    saved.records.push(Record { next: saved.records.len() as u32 + 1, ..record });
                }
                index = record.next;
            }
            if let Some(last) = saved.records[first..].last_mut() {
                last.next = 0;
                saved.heads.push((word, first as u32));
            }
        }
        saved
    }

    pub(in crate::machine) fn restore(&mut self, saved: &SavedShadow) {
        self.begin();
        self.records.clone_from(&saved.records);
        saved.heads.iter().for_each(|&(word, head)| self.set_head(word, head));
    }
}
