//! A signal to start from. Replace it with yours.

use std::sync::{Condvar, Mutex};

#[derive(Default)]
pub struct Notify {
    has_permit: Mutex<bool>,
    notified: Condvar,
}

impl Notify {
    pub fn notify_one(&self) {
        *self.has_permit.lock().unwrap() = true;
        self.notified.notify_one();
    }

    pub fn wait(&self) {
        let has_permit = self.has_permit.lock().unwrap();
        *self.notified.wait_while(has_permit, |has_permit| !*has_permit).unwrap() = false;
    }
}
