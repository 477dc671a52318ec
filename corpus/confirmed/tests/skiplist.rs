//! A key's `cmp` runs in the middle of each call, so it can stand in for a second thread.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crossbeam_skiplist::SkipMap;

thread_local! {
    static AT_NEXT_COMPARISON: RefCell<Option<Box<dyn FnOnce()>>> = const { RefCell::new(None) };
}

#[derive(PartialEq, Eq)]
struct Key(u32);

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        if let Some(other_thread) = AT_NEXT_COMPARISON.take() {
            other_thread();
        }
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The second `remove` finds the node, and returns it although the first has removed it.
#[test]
fn two_removes_both_return_the_entry() {
    let map: &SkipMap<Key, ()> = Box::leak(Box::default());
    map.insert(Key(0), ());
    let rival = move || std::mem::forget(map.remove(&Key(0)).expect("the rival comes first"));
    AT_NEXT_COMPARISON.set(Some(Box::new(rival)));
    assert!(map.remove(&Key(0)).is_some());
    assert!(AT_NEXT_COMPARISON.take().is_none());
}

/// `insert` unlinks the old entry before it links the new one. It takes two cores to hit.
#[test]
fn a_lookup_misses_a_key_that_is_being_replaced() {
    let (map, is_over) = (SkipMap::from_iter([(0, ())]), AtomicBool::new(false));
    let start = Instant::now();
    let has_missed = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(SeqCst) {
                map.insert(0, ());
            }
        });
        let mut tries = (0..).take_while(|_: &u64| start.elapsed() < Duration::from_secs(20));
        let has_missed = tries.any(|_| !map.contains_key(&0));
        is_over.store(true, SeqCst);
        has_missed
    });
    assert!(has_missed);
}
