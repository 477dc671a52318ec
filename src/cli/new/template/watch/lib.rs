//! A watch channel to start from. Replace it with yours.

use std::sync::{Arc, Mutex};

struct Latest<T> {
    value: T,
    is_new: bool,
    is_closed: bool,
}

pub struct Publisher<T>(Arc<Mutex<Latest<T>>>);

pub struct Watcher<T>(Arc<Mutex<Latest<T>>>);

pub fn watch<T>(value: T) -> (Publisher<T>, Watcher<T>) {
    let latest = Arc::new(Mutex::new(Latest { value, is_new: false, is_closed: false }));
    (Publisher(latest.clone()), Watcher(latest))
}

impl<T> Publisher<T> {
    pub fn replace(&self, value: T) -> T {
        let mut latest = self.0.lock().unwrap();
        latest.is_new = true;
        std::mem::replace(&mut latest.value, value)
    }
}

impl<T> Drop for Publisher<T> {
    fn drop(&mut self) {
        self.0.lock().unwrap().is_closed = true;
    }
}

impl<T: Clone> Watcher<T> {
    pub fn has_changed(&self) -> Option<bool> {
        let latest = self.0.lock().unwrap();
        (!latest.is_closed).then_some(latest.is_new)
    }

    pub fn update(&mut self) -> T {
        let mut latest = self.0.lock().unwrap();
        latest.is_new = false;
        latest.value.clone()
    }
}
