//! An object to start from. Replace it with yours.

use std::sync::{Condvar, Mutex};

#[derive(Default)]
pub struct Account {
    balance: Mutex<u32>,
    paid_in: Condvar,
}

impl Account {
    pub fn balance(&self) -> u32 {
        *self.balance.lock().unwrap()
    }

    pub fn deposit(&self, amount: u32) {
        *self.balance.lock().unwrap() += amount;
        self.paid_in.notify_all();
    }

    /// Waits until there is enough.
    pub fn withdraw(&self, amount: u32) {
        let balance = self.balance.lock().unwrap();
        *self.paid_in.wait_while(balance, |balance| *balance < amount).unwrap() -= amount;
    }
}
