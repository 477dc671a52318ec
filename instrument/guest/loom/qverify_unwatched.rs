//! A model: it waits for all its threads, and then nothing that loom tracks may be left.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, AtomicPtr, Ordering::Relaxed};
use std::thread::Scope;
use std::time::Duration;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Builder {
    pub max_threads: usize,
    pub max_branches: usize,
    pub max_permutations: Option<usize>,
    pub max_duration: Option<Duration>,
    pub preemption_bound: Option<usize>,
    pub checkpoint_file: Option<PathBuf>,
    pub checkpoint_interval: usize,
    pub expect_explicit_explore: bool,
    pub location: bool,
    pub log: bool,
}

impl Builder {
    pub fn new() -> Self {
        Self { max_threads: crate::MAX_THREADS, max_branches: 1_000, ..Self::default() }
    }

    pub fn checkpoint_file(&mut self, _file: &str) -> &mut Self {
        self
    }

    pub fn check(&self, body: impl Fn() + Sync + Send + 'static) {
        model(body);
    }
}

// The instrumenter knows this file by its name, and leaves its atomics alone.
static SCOPE: AtomicPtr<Scope<'static, 'static>> = AtomicPtr::new(std::ptr::null_mut());
static MEMBERS: AtomicIsize = AtomicIsize::new(0);
static TRACKED: AtomicIsize = AtomicIsize::new(0);

struct Ending(Box<dyn FnOnce()>);

// SAFETY: all threads of a guest are coroutines on one thread.
unsafe impl Send for Ending {}

static ENDINGS: Mutex<Vec<Ending>> = Mutex::new(Vec::new());

pub fn model(body: impl Fn() + Sync + Send + 'static) {
    Member::default().stay_to_the_end();
    std::thread::scope(|scope| {
        SCOPE.store(std::ptr::from_ref(scope).cast_mut().cast(), Relaxed);
        body();
    });
    SCOPE.store(std::ptr::null_mut(), Relaxed);
    let endings = std::mem::take(&mut *ENDINGS.lock().expect("nothing panics under it"));
    endings.into_iter().for_each(|ending| ending.0());
}

pub(crate) fn scope() -> &'static Scope<'static, 'static> {
    // SAFETY: the scope outlives every thread of its model.
    unsafe { SCOPE.load(Relaxed).as_ref() }
        .expect("loom's threads can be started only inside a model")
}

pub(crate) fn at_the_end(action: Box<dyn FnOnce()>) {
    ENDINGS.lock().expect("nothing panics under it").push(Ending(action));
}

/// A thread of a model. The last one to end looks for leaks.
pub(crate) struct Member(());

impl Default for Member {
    fn default() -> Self {
        MEMBERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Member {
    /// Keeps it until the thread's other thread-locals have been dropped.
    pub(crate) fn stay_to_the_end(self) {
        thread_local!(static OWN: Cell<Option<Member>> = const { Cell::new(None) });
        OWN.set(Some(self));
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let is_last = MEMBERS.fetch_sub(1, Relaxed) == 1;
        assert!(
            !is_last || TRACKED.load(Relaxed) == 0,
            "an `Arc`, a `Track` or an `alloc` of loom's was leaked"
        );
    }
}

/// Something that must be dropped before its model ends.
#[derive(Debug)]
pub(crate) struct Tracked(());

impl Default for Tracked {
    fn default() -> Self {
        TRACKED.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Tracked {
    /// One that was made earlier, and forgotten.
    pub(crate) fn forgotten() -> Self {
        Self(())
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        TRACKED.fetch_sub(1, Relaxed);
    }
}
