//! A priority queue to start from. Replace it with yours.

use std::collections::BinaryHeap;
use std::sync::Mutex;

pub struct PriorityQueue<T>(Mutex<BinaryHeap<T>>);

impl<T: Ord> Default for PriorityQueue<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Ord> PriorityQueue<T> {
    pub fn push(&self, value: T) {
        self.0.lock().unwrap().push(value);
    }

    pub fn pop_greatest(&self) -> Option<T> {
        self.0.lock().unwrap().pop()
    }
}
