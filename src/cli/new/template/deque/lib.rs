//! A work-stealing deque to start from. Replace it with yours.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

pub struct Owner<T>(Arc<Mutex<VecDeque<T>>>);

#[derive(Clone)]
pub struct Thief<T>(Arc<Mutex<VecDeque<T>>>);

pub fn deque<T>() -> (Owner<T>, Thief<T>) {
    let values = Arc::new(Mutex::default());
    (Owner(values.clone()), Thief(values))
}

impl<T> Owner<T> {
    pub fn push(&mut self, value: T) {
        self.0.lock().unwrap().push_back(value);
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.lock().unwrap().pop_back()
    }
}

impl<T> Thief<T> {
    pub fn steal(&self) -> Option<T> {
        self.0.lock().unwrap().pop_front()
    }
}
