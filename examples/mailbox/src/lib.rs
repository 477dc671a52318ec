//! A mailbox for one number, with a bug that `cargo test` does not show.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering::*};

#[derive(Default)]
pub struct Mailbox {
    letter: UnsafeCell<u32>,
    is_taken: AtomicBool,
    is_full: AtomicBool,
}

// SAFETY: one sender writes the letter, and it is read only once `is_full` says so.
unsafe impl Sync for Mailbox {}

impl Mailbox {
    pub fn send(&self, letter: u32) {
        if !self.is_taken.swap(true, Relaxed) {
            unsafe { *self.letter.get() = letter };
            self.is_full.store(true, Relaxed);
        }
    }

    pub fn read(&self) -> Option<u32> {
        self.is_full.load(Acquire).then(|| unsafe { *self.letter.get() })
    }
}

#[test]
fn a_letter_arrives_whole() {
    let mailbox = Mailbox::default();
    std::thread::scope(|scope| {
        scope.spawn(|| mailbox.send(7));
        assert!(matches!(mailbox.read(), None | Some(7)));
    });
}
