//! A semaphore to start from. Replace it with yours.

use std::sync::{Condvar, Mutex};

pub struct Semaphore {
    permits: Mutex<u32>,
    released: Condvar,
}

impl Semaphore {
    pub fn new(permits: u32) -> Self {
        Self { permits: Mutex::new(permits), released: Condvar::new() }
    }

    pub fn acquire(&self, amount: u32) {
        let permits = self.permits.lock().unwrap();
        *self.released.wait_while(permits, |permits| *permits < amount).unwrap() -= amount;
    }

    pub fn release(&self, amount: u32) {
        *self.permits.lock().unwrap() += amount;
        self.released.notify_all();
    }
}
