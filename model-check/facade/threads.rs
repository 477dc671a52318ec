//! Each item stands for its namesake in `std::thread`. Starting a thread is never modelled; its
//! types are here only because they mention `Thread`.

#![expect(missing_docs, reason = "the originals are documented")]

use std::panic::Location;
use std::time::Duration;
use std::{fmt, io, thread as real};

use crate::ask::ask;
use crate::protocol::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Either<R> {
    Real(R),
    Modelled(usize),
}

#[derive(Clone, Debug)]
pub struct Thread(Either<real::Thread>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(Either<real::ThreadId>);

impl Thread {
    pub fn id(&self) -> ThreadId {
        ThreadId(match self.0 {
            Either::Real(ref thread) => Either::Real(thread.id()),
            Either::Modelled(number) => Either::Modelled(number),
        })
    }

    pub fn name(&self) -> Option<&str> {
        match &self.0 {
            Either::Real(thread) => thread.name(),
            Either::Modelled(_) => None,
        }
    }

    #[track_caller]
    #[inline]
    pub fn unpark(&self) {
        match self.0 {
            Either::Real(ref thread) => thread.unpark(),
            Either::Modelled(thread) => {
                _ = ask(Request::Unpark { thread, caller: Location::caller() })
            }
        }
    }
}

pub fn current() -> Thread {
    let modelled = ask(Request::CurrentThread).map(|number| Either::Modelled(number as usize));
    Thread(modelled.unwrap_or_else(|| Either::Real(real::current())))
}

#[track_caller]
pub fn park() {
    if ask(Request::Park { timeout: None, caller: Location::caller() }).is_none() {
        real::park();
    }
}

#[track_caller]
pub fn park_timeout(timeout: Duration) {
    if ask(Request::Park { timeout: Some(timeout), caller: Location::caller() }).is_none() {
        real::park_timeout(timeout);
    }
}

pub fn sleep(duration: Duration) {
    if ask(Request::Sleep { duration }).is_none() {
        real::sleep(duration);
    }
}

pub fn yield_now() {
    if ask(Request::Spin).is_none() {
        real::yield_now();
    }
}

#[derive(Debug)]
pub struct Builder(real::Builder);

pub struct JoinHandle<T>(real::JoinHandle<T>, Thread);

pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(work: F) -> JoinHandle<T> {
    JoinHandle::new(real::spawn(work))
}

impl Builder {
    #[expect(clippy::new_without_default, reason = "as the original")]
    pub fn new() -> Self {
        Self(real::Builder::new())
    }

    pub fn name(self, name: String) -> Self {
        Self(self.0.name(name))
    }

    pub fn stack_size(self, bytes: usize) -> Self {
        Self(self.0.stack_size(bytes))
    }

    pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(
        self,
        work: F,
    ) -> io::Result<JoinHandle<T>> {
        self.0.spawn(work).map(JoinHandle::new)
    }
}

impl<T> JoinHandle<T> {
    fn new(handle: real::JoinHandle<T>) -> Self {
        let thread = Thread(Either::Real(handle.thread().clone()));
        Self(handle, thread)
    }

    pub fn thread(&self) -> &Thread {
        &self.1
    }

    pub fn join(self) -> real::Result<T> {
        self.0.join()
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(unix)]
impl<T> std::os::unix::thread::JoinHandleExt for JoinHandle<T> {
    fn as_pthread_t(&self) -> std::os::unix::thread::RawPthread {
        self.0.as_pthread_t()
    }

    fn into_pthread_t(self) -> std::os::unix::thread::RawPthread {
        self.0.into_pthread_t()
    }
}
