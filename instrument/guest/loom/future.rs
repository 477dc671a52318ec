//! loom's executor and waker cell.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use crate::sync::Notify;

impl Wake for Notify {
    fn wake(self: Arc<Self>) {
        self.notify();
    }
}

pub fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, notify) = (std::pin::pin!(future), Arc::new(Notify::new()));
    let waker = Waker::from(Arc::clone(&notify));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => notify.wait(),
        }
    }
}

#[derive(Debug, Default)]
pub struct AtomicWaker(Mutex<Option<Waker>>);

impl AtomicWaker {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn register(&self, waker: Waker) {
        drop(self.replace(Some(waker)));
    }

    pub fn register_by_ref(&self, waker: &Waker) {
        self.register(waker.clone());
    }

    pub fn wake(&self) {
        self.take_waker().into_iter().for_each(Waker::wake);
    }

    pub fn take_waker(&self) -> Option<Waker> {
        self.replace(None)
    }

    fn replace(&self, waker: Option<Waker>) -> Option<Waker> {
        std::mem::replace(&mut self.0.lock().expect("nothing panics under it"), waker)
    }
}
