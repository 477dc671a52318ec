use evidence::Finding;
use queue::primitives::Primitives;

/// [`Primitives`] that can also start threads: an engine's whole world.
pub trait Threads: Primitives {
    /// Starts a thread. loom has room for three beside the first.
    fn spawn<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Joiner<R>;
}

/// The right to wait for a thread.
pub struct Joiner<R>(Box<dyn FnOnce() -> R + Send>);

impl<R> Joiner<R> {
    /// Wraps an engine's way of waiting for a thread.
    pub fn new(join: impl FnOnce() -> R + Send + 'static) -> Self {
        Self(Box::new(join))
    }

    /// Waits for the thread, and returns its result.
    pub fn join(self) -> R {
        (self.0)()
    }
}

/// A small concurrent program that is no queue script, to be run many times on every engine.
///
/// It makes all that it shares from `P` inside `run`, joins its threads, ends under every
/// schedule, and does the same whenever the schedule is the same.
pub trait Program: Send + Sync + 'static {
    /// Runs it once. An error, a panic, a data race and a deadlock are all failures.
    fn run<P: Threads>(&self) -> Result<(), Box<Finding>>;
}
