//! A register to start from. Replace it with yours.

use std::sync::RwLock;

pub struct Register<T>(RwLock<T>);

impl<T: Clone> Register<T> {
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    pub fn store(&self, value: T) {
        *self.0.write().unwrap() = value;
    }

    pub fn load(&self) -> T {
        self.0.read().unwrap().clone()
    }
}
