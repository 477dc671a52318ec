//! The machine for code that is not instrumented, and instead calls these in place of std's types.
//!
//! They may be used only inside the body of a [native guest](crate::Guest::native). An execution that
//! ends early does not unwind, so what its threads own is leaked.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::atomic::Ordering;
use std::time::Duration;

use explorer::Order;
use guest::{Host, Message};
use rustc_hash::FxBuildHasher;

use super::loops::{self, Mark};
use super::{allocator, atomics, futex, host, plain, pthread, time};
pub use crate::abi::Rmw;
use crate::abi::{Arrival, Atomic, Role};
use crate::machine::memory::poke;
use crate::machine::with;

/// A loop that reads the same for this many turns is taken to go on until that changes.
const LONGEST_BACK_OFF: u64 = 128;

/// A line of the checked code.
pub type Line = &'static Location<'static>;

thread_local! {
    static BODY: RefCell<Option<Box<dyn Fn()>>> = const { RefCell::new(None) };
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What a thread has done since its last [`spin`].
#[derive(Clone, Default)]
pub(in crate::machine) struct Turns {
    /// Hashes of what this turn and the last have read.
    now: u64,
    before: u64,
    idle: u64,
    /// The loop hook needs it to stay in one place.
    mark: Option<Box<Mark>>,
}

pub(in crate::machine) fn set_body(body: Box<dyn Fn()>) {
    panic::set_hook(Box::new(|panic| match is_running() {
        true => LAST_PANIC.set(panic.to_string().replace('\n', " ")),
        false => eprintln!("{panic}"),
    }));
    BODY.set(Some(body));
}

pub(in crate::machine) fn set_running(is_running: bool) {
    IS_RUNNING.set(is_running);
}

/// Whether this is the body of a native guest.
#[inline]
pub fn is_running() -> bool {
    IS_RUNNING.get()
}

pub(in crate::machine) extern "C" fn main() {
    // An execution that ends early would leak a borrow or a count.
    let body = BODY.with_borrow(|body| body.as_deref().map(std::ptr::from_ref));
    if let Some(body) = body.filter(|_| !host().is_preparing()) {
        // SAFETY: it is replaced only between executions.
        guarded(unsafe { &*body });
    }
}

/// Runs `work`. If that panics the execution fails, before anything else is unwound.
pub fn guarded(work: impl FnOnce()) {
    if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
        let thread = crate::explain::thread_number(with(|machine| machine.running));
        host().send(Message::Failed, 0, format!("{thread} {}", LAST_PANIC.take()).as_bytes());
    }
}

/// The host, for marking calls and sending results.
pub fn host() -> &'static Host {
    host::host()
}

/// Makes the hooks that follow seem to be called from this line.
fn enter(line: Option<Line>) {
    with(|machine| {
        machine.image.call_from(line.map_or(0, |line| machine.symbols.address_of(line)));
        machine.enter();
    });
}

fn order(ordering: Ordering) -> Order {
    match ordering {
        Ordering::Relaxed => Order::Relaxed,
        Ordering::Acquire => Order::Acquire,
        Ordering::Release => Order::Release,
        Ordering::AcqRel => Order::AcqRel,
        _ => Order::SeqCst,
    }
}

/// An atomic of 1, 2, 4 or 8 bytes. It also stands for plain memory, a lock or a condition variable.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    address: usize,
    size: u8,
    role: Role,
}

impl Word {
    /// A new one. Making it is a plain write.
    pub fn new(value: u64, size: u8, line: Line) -> Self {
        enter(Some(line));
        let word = Self { address: allocator::allocate(8, 8), size, role: Role::Ordinary };
        plain::write(word.address, 8);
        poke(word.address, 8, value);
        word
    }

    /// The same one, known to count the owners of something.
    #[must_use]
    pub fn counting_owners(self) -> Self {
        Self { role: Role::Count, ..self }
    }

    /// Ends its life.
    pub fn free(self) {
        enter(None);
        allocator::free(self.address);
    }

    /// A plain read.
    pub fn read(self, line: Line) {
        enter(Some(line));
        plain::read(self.address, 8);
    }

    /// A plain write.
    pub fn write(self, line: Line) {
        enter(Some(line));
        plain::write(self.address, 8);
        note_change();
    }

    fn how(self, ordering: Ordering, line: Line) -> Atomic {
        enter(Some(line));
        Atomic { size: self.size, order: order(ordering), role: self.role, ..futex::WORD }
    }

    fn has_read(self, value: u64) -> u64 {
        with(|machine| {
            let turns = &mut machine.thread().life.turns;
            turns.now = FxBuildHasher.hash_one((turns.now, self.address, value)) | 1;
        });
        value
    }

    /// An atomic load.
    pub fn load(self, ordering: Ordering, line: Line) -> u64 {
        self.has_read(atomics::load(self.address, self.how(ordering, line)))
    }

    /// An atomic store.
    pub fn store(self, value: u64, ordering: Ordering, line: Line) {
        atomics::store(self.address, self.how(ordering, line), value);
    }

    /// A read-modify-write, which gives the old value.
    pub fn update(self, rmw: Rmw, operand: u64, ordering: Ordering, line: Line) -> u64 {
        self.has_read(atomics::update(
            self.address,
            Atomic { rmw, ..self.how(ordering, line) },
            operand,
        ))
    }

    /// A compare-and-exchange of the first value for the second, with the orderings of its success and
    /// its failure.
    pub fn exchange(
        self,
        [old, new]: [u64; 2],
        orderings: [Ordering; 2],
        is_weak: bool,
        line: Line,
    ) -> Result<u64, u64> {
        let how = Atomic { failure: order(orderings[1]), is_weak, ..self.how(orderings[0], line) };
        let atomics::Exchanged(found, wrote) = atomics::exchange(self.address, how, old, new);
        self.has_read(found);
        if wrote == 1 { Ok(found) } else { Err(found) }
    }

    /// Waits until it holds the first value, and puts the second in its place, with Acquire. All other
    /// writes to it must be updates.
    pub fn take(self, values: [u64; 2], line: Line) {
        let _ =
            Self { role: Role::Lock, ..self }.exchange(values, [Ordering::Acquire; 2], false, line);
    }

    /// Waits on it as a condition variable, once `unlock` has run. Says whether the deadline passed.
    pub fn wait(self, deadline: Option<Duration>, line: Line, unlock: impl FnOnce()) -> bool {
        enter(Some(line));
        futex::join_queue(self.address);
        unlock();
        enter(Some(line));
        let deadline_ns = deadline.and_then(|it| u64::try_from(it.as_nanos()).ok());
        futex::wait(self.address, 0, deadline_ns).is_err()
    }

    /// Wakes at most this many of the threads that wait on it.
    pub fn wake(self, most: usize, line: Line) {
        enter(Some(line));
        futex::wake(self.address, most);
    }
}

/// Says that the running thread has changed something that no [`Word`] stands for.
pub fn note_change() {
    with(|machine| machine.thread().life.add_effect());
}

/// A fence.
pub fn fence(ordering: Ordering, line: Line) {
    enter(Some(line));
    atomics::fence(Atomic { order: order(ordering), ..futex::WORD });
}

/// The time since the execution began.
pub fn now() -> Duration {
    Duration::from_nanos(time::read_clock())
}

/// Ends a turn of a loop that waits for another thread. What the loop does must follow from what it
/// read in its last turn, but for a back-off of at most 128 turns.
pub fn spin() {
    pthread::yield_now();
    let turn = with(|machine| {
        let turns = &mut machine.thread().life.turns;
        let now = Some(std::mem::take(&mut turns.now)).filter(|&now| now != 0)?;
        turns.idle =
            if std::mem::replace(&mut turns.before, now) == now { turns.idle + 1 } else { 0 };
        Some((turns.mark.take().unwrap_or_default(), turns.idle))
    });
    let Some((mut mark, idle)) = turn else { return };
    let is_idle = idle > 0 && with(|machine| machine.has_changed_nothing(&mark));
    let (arrival, count) =
        if is_idle { (Arrival::Unchanged, mark.counters + 1) } else { (Arrival::Entered, 0) };
    loops::turn(&mut mark, arrival, count, LONGEST_BACK_OFF, 0);
    with(|machine| machine.thread().life.turns.mark = Some(mark));
}

/// Repeats an attempt until it succeeds. Each must depend on nothing but what it reads.
pub fn retry<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let (mut mark, mut arrival) = (Mark::default(), Arrival::Entered);
    loop {
        loops::turn(&mut mark, arrival, 0, 0, 0);
        if let Some(result) = attempt() {
            return result;
        }
        pthread::yield_now();
        let is_idle = with(|machine| machine.has_changed_nothing(&mark));
        arrival = if is_idle { Arrival::Unchanged } else { Arrival::Changed };
    }
}

/// A thread that has been started.
pub struct Thread(usize);

/// Starts a thread.
///
/// # Safety
///
/// If `work` borrows anything, the thread must be joined before that goes.
pub unsafe fn spawn(work: Box<dyn FnOnce() + Send + '_>) -> Thread {
    unsafe extern "C" fn start(work: usize) -> usize {
        // SAFETY: `spawn` made it for this one call.
        guarded(unsafe { Box::from_raw(work as *mut Box<dyn FnOnce()>) });
        0
    }
    let mut handle = 0;
    enter(None);
    pthread::create(
        &raw mut handle,
        None,
        start,
        Box::into_raw(Box::new(work)).expose_provenance(),
    );
    Thread(handle)
}

impl Thread {
    /// Waits for its end.
    pub fn join(self) {
        enter(None);
        pthread::join(self.0, std::ptr::null_mut());
    }
}
