//! A stack to start from. Replace it with yours.

use std::sync::Mutex;

pub struct Stack<T>(Mutex<Vec<T>>);

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Stack<T> {
    pub fn push(&self, value: T) {
        self.0.lock().unwrap().push(value);
    }

    pub fn pop(&self) -> Option<T> {
        self.0.lock().unwrap().pop()
    }
}
