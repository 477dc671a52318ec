//! A broadcast channel to start from. Replace it with yours.

use std::sync::{Arc, Mutex};

struct Log<T> {
    sent: Vec<T>,
    capacity: usize,
    has_sender: bool,
    has_receiver: bool,
}

pub struct Broadcaster<T>(Arc<Mutex<Log<T>>>);

pub struct Subscriber<T> {
    log: Arc<Mutex<Log<T>>>,
    position: usize,
}

pub enum NoValue {
    Missed(usize),
    Empty,
    Closed,
}

pub fn broadcast<T>(capacity: usize) -> (Broadcaster<T>, Subscriber<T>) {
    let log = Log { sent: Vec::new(), capacity, has_sender: true, has_receiver: true };
    let log = Arc::new(Mutex::new(log));
    (Broadcaster(log.clone()), Subscriber { log, position: 0 })
}

impl<T> Broadcaster<T> {
    pub fn send(&self, value: T) -> bool {
        let log = &mut *self.0.lock().unwrap();
        log.sent.extend(log.has_receiver.then_some(value));
        log.has_receiver
    }
}

impl<T: Clone> Subscriber<T> {
    pub fn try_recv(&mut self) -> Result<T, NoValue> {
        let log = self.log.lock().unwrap();
        let missed = (log.sent.len() - self.position).saturating_sub(log.capacity);
        if missed > 0 {
            self.position += missed;
            return Err(NoValue::Missed(missed));
        }
        let nothing = if log.has_sender { NoValue::Empty } else { NoValue::Closed };
        log.sent.get(self.position).cloned().inspect(|_| self.position += 1).ok_or(nothing)
    }
}

impl<T> Drop for Broadcaster<T> {
    fn drop(&mut self) {
        self.0.lock().unwrap().has_sender = false;
    }
}

impl<T> Drop for Subscriber<T> {
    fn drop(&mut self) {
        self.log.lock().unwrap().has_receiver = false;
    }
}
