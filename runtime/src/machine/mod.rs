//! The machine that a guest runs on: its threads are coroutines, and its hooks make their events.
//!
//! Hooks reach the machine through a static, because the guest hands them nothing. Any hook may
//! switch threads or end the execution, and an execution that ends early drops its coroutines without
//! unwinding them. So a hook borrows the machine only inside [`with`], and holds no allocation across
//! [`schedule`].

mod checkpoint;
mod hooks;
mod image;
mod memory;
mod owner;
mod stacks;
mod threads;
mod trap;

use std::ptr::NonNull;
use std::rc::Rc;

use explorer::{End, Event, EventId, Explorer, Order, ThreadId, Wait};
use rustc_hash::{FxHashMap, FxHashSet};

use self::hooks::{Futexes, Scope, ThreadLocalKeys};
use self::image::{Caller, Image};
use self::memory::Slots;
use self::memory::heap::Heap;
use self::memory::racy::RacyWrites;
use self::memory::shadow::Shadow;
use self::stacks::Stacks;
use self::threads::Thread;
use crate::abi::IMAGE_BASE;
use crate::execution::{Backtrace, Ending, Exact, Notes, Setup, StepNote, Transcript};
use crate::symbols::Symbols;
use crate::{Operation, Weakening};

pub use self::hooks::native;
pub(crate) use self::owner::{Conditions, Loaded, Unfreed};
pub(crate) use self::trap::limit_processor_time;

/// The work that an event counts for, beside a plain access's 1.
const EVENT_WORK: u64 = 8;

/// The work of a search that looks at this many events is 1.
const EVENTS_EXAMINED_PER_WORK: u64 = 4;

/// After this much work with no event a thread pauses, or a loop on a plain flag would run for ever.
const LONGEST_QUIET_WORK: u64 = 1 << 18;

/// An execution whose graph is larger than this is too long.
const LARGEST_GRAPH_BYTES: usize = 3 << 30;

/// For how many events other threads go on after the main one has returned.
const EVENTS_AFTER_MAIN: usize = 5_000;

/// An atomic operation, by its two innermost return addresses, and whether another thread was alive.
type MetSite = ([usize; 2], Operation, Order, bool);

struct Machine {
    image: Image,
    slots: Slots,
    symbols: Rc<Symbols>,
    shadow: Shadow,
    stacks: Stacks,
    heap: Heap,
    racy_writes: RacyWrites,
    futexes: Futexes,
    scopes: FxHashMap<usize, Scope>,
    keys: ThreadLocalKeys,
    /// One for each thread that any execution has had.
    threads: Vec<Thread>,
    running: ThreadId,
    /// The caller of `execute` lends it for the length of that call.
    explorer: Option<NonNull<Explorer>>,
    is_exhaustive: bool,
    setup: Setup,
    exact: Exact,
    most_work: u64,
    /// When the running thread pauses, unless it makes an event first.
    pause_at_work: u64,
    /// The number of events when the main thread returned.
    main_returned_at: Option<usize>,
    ending: Option<Ending>,
    transcript: Transcript,
    /// In an exhaustive search, a hash of the place of each event.
    event_sites: Vec<u64>,
    notes: Option<Notes>,
    /// In a traced execution, what the sites in the shadow and the heap stand for.
    backtraces: Vec<Backtrace>,
    /// Whether the weakening applies to the call with these two innermost return addresses.
    weakened: FxHashMap<[usize; 2], bool>,
    /// If they are wanted, the atomic operations so far.
    sites: Option<FxHashSet<MetSite>>,
    is_preparing: bool,
    /// Whether the main thread's first spawn is to stop for a checkpoint.
    wants_checkpoint: bool,
    /// How many keys there were at the end of the run that prepared.
    prepared_keys: usize,
}

static mut MACHINE: *mut Machine = std::ptr::null_mut();

/// Borrows the machine. `action` must neither switch threads nor run the guest.
#[inline(always)]
fn with<T>(action: impl FnOnce(&mut Machine) -> T) -> T {
    // SAFETY: only the one `Guest`, which is not `Sync`, and the hooks that it runs come here, and no
    // call of this encloses another.
    action(unsafe { &mut *MACHINE })
}

/// Borrows the machine from a hook, and ends the execution on an error.
#[inline(always)]
fn attempt<T>(action: impl FnOnce(&mut Machine) -> Result<T, Box<Ending>>) -> T {
    with(action).unwrap_or_else(|ending| threads::stop(ending))
}

/// Returns when the running thread is to make its next event, which needs `wait`.
#[inline]
fn schedule(wait: Wait) {
    let (next, running) = attempt(|machine| {
        let (running, has_hinted) = (machine.running, machine.take_hint());
        if has_hinted {
            machine.explorer().hint_yield(running);
        }
        machine.explorer().wait(running, wait);
        Ok((machine.next_thread()?, running))
    });
    if next != running {
        threads::switch_to(next);
    }
}

impl Machine {
    #[inline(always)]
    fn explorer<'a>(&self) -> &'a mut Explorer {
        // SAFETY: `execute` holds the only borrow of it, and no caller here keeps this one across
        // another that changes it.
        unsafe { self.explorer.unwrap_unchecked().as_mut() }
    }

    #[inline(always)]
    fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.running.index()]
    }

    fn last_event(&self) -> Option<Event> {
        let graph = self.explorer().graph();
        graph.last_event(self.running).map(|id| *graph.event(id))
    }

    /// Notes where the running thread called the hook from.
    #[inline]
    fn enter(&mut self) {
        self.thread().caller = self.image.caller();
    }

    #[inline]
    fn take_hint(&mut self) -> bool {
        let has_hinted = self.image.take_hint();
        self.thread().hints += u32::from(has_hinted);
        has_hinted
    }

    #[inline]
    fn next_thread(&mut self) -> Result<ThreadId, Box<Ending>> {
        self.transcript.work += EVENT_WORK;
        self.pause_at_work = self.transcript.work + LONGEST_QUIET_WORK;
        let graph = self.explorer().graph();
        if self.main_returned_at.is_some_and(|at| graph.events().len() > at + EVENTS_AFTER_MAIN) {
            self.transcript.was_cut = true;
            return Err(Ending::Finished.into());
        }
        if self.transcript.work + graph.events_examined() / EVENTS_EXAMINED_PER_WORK
            > self.most_work
            || graph.size_bytes() > LARGEST_GRAPH_BYTES
        {
            return Err(Ending::TooLong.into());
        }
        self.explorer().next_thread().map_err(|end| self.ending_for(end))
    }

    fn ending_for(&self, end: End) -> Box<Ending> {
        Box::new(match end {
            End::Quiet if self.main_returned_at.is_some() => Ending::Finished,
            End::Quiet => Ending::Stuck,
            End::Redundant => Ending::Redundant,
            End::Diverged => Ending::Diverged,
        })
    }

    /// Notes the place of the event that the running thread has just made. `size` is that of the
    /// guest's atomic, or 0.
    #[inline]
    fn noted(&mut self, size: u8) -> EventId {
        let index = self.explorer().graph().events().len() - 1;
        let caller = self.thread().caller;
        if self.is_exhaustive {
            self.event_sites.resize(index, 0);
            self.event_sites.push(site_hash(caller));
        }
        if let Some(notes) = &mut self.notes {
            notes.steps.resize_with(index, StepNote::default);
            notes.steps.push(StepNote { backtrace: caller.backtrace(), size, waking: None });
        }
        EventId::new(index)
    }

    /// A number for the place of an access or an allocation.
    #[inline(always)]
    fn site(&mut self, caller: Caller) -> u32 {
        if self.notes.is_none() {
            return caller.pc.wrapping_sub(IMAGE_BASE) as u32;
        }
        self.traced_site(caller)
    }

    #[cold]
    fn traced_site(&mut self, caller: Caller) -> u32 {
        let backtrace = caller.backtrace();
        if self.backtraces.last() != Some(&backtrace) {
            self.backtraces.push(backtrace);
        }
        self.backtraces.len() as u32 - 1
    }

    fn backtrace(&self, site: u32) -> Backtrace {
        match self.notes {
            Some(_) => self.backtraces[site as usize].clone(),
            None => vec![IMAGE_BASE + site as usize],
        }
    }

    fn foreign(&mut self, what: impl Into<String>) -> Box<Ending> {
        Ending::Foreign(what.into(), self.thread().caller.backtrace()).into()
    }

    /// The ordering that the running thread's operation has after the weakening, if there is one.
    #[inline]
    fn ordering(&mut self, operation: Operation, order: Order) -> Order {
        let Some(Weakening { site, to }) = &self.setup.weakening else { return order };
        let key = self.threads[self.running.index()].caller.innermost();
        let is_here = || {
            let at = self.symbols.caller_of_atomic(&key).map(|frame| frame.place);
            at.is_some_and(|at| {
                at.column == site.column
                    && format!("{}:{}", at.file, at.line).ends_with(&site.place)
            })
        };
        let applies = (site.operation, site.order) == (operation, order);
        if applies && *self.weakened.entry(key).or_insert_with(is_here) { *to } else { order }
    }

    /// Notes that the running thread has made an operation with this ordering in the source.
    #[inline]
    fn note_site(&mut self, operation: Operation, order: Order) {
        let is_racing = self.sites.is_some() && self.explorer().live_threads().len() > 1;
        if let Some(sites) = &mut self.sites {
            sites.insert((
                self.threads[self.running.index()].caller.innermost(),
                operation,
                order,
                is_racing,
            ));
        }
    }
}

#[inline]
fn site_hash(caller: Caller) -> u64 {
    let [_, outer] = caller.innermost();
    (caller.pc ^ outer.rotate_left(21) ^ caller.sp.rotate_left(42)) as u64
}
