//! The machine that a guest runs on: its threads are coroutines, and its hooks make their events.
//!
//! Hooks reach the machine through a static, because the guest hands them nothing. Any hook may
//! switch threads or end the execution, and an execution that ends early drops its coroutines without
//! unwinding them. So a hook borrows the machine only inside [`with`], and holds no allocation across
//! [`schedule`].

mod hooks;
mod image;
mod memory;
mod threads;
mod trap;

use std::path::Path;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use explorer::{End, EventId, Explorer, Order, ThreadId, Wait};
use rustc_hash::FxHashMap;

use self::hooks::{Futexes, Scope, ThreadLocalKeys};
use self::image::{Caller, Image};
use self::memory::Slots;
use self::memory::heap::Heap;
use self::memory::journal::RacyWrites;
use self::memory::shadow::Shadow;
use self::threads::{Coroutines, Thread};
use crate::abi::IMAGE_BASE;
use crate::execution::{Backtrace, Ending, Exact, Notes, Setup, StepNote, Transcript};
use crate::symbols::Symbols;
use crate::{LoadError, Weakening};

pub(crate) use self::trap::limit_processor_time;

/// The work that an event counts for, beside a plain access's 1.
const EVENT_WORK: u64 = 8;

/// An execution whose graph is larger than this is too long.
const LARGEST_GRAPH_BYTES: usize = 3 << 30;

/// For how many events other threads go on after the main one has returned.
const EVENTS_AFTER_MAIN: usize = 5_000;

/// How one execution is run.
#[derive(Clone, Copy)]
pub(crate) struct Conditions<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) exact: &'a Exact,
    pub(crate) most_work: u64,
    /// Whether it keeps the backtraces that explain a fault.
    pub(crate) is_traced: bool,
}

/// A block that the guest did not free.
pub(crate) struct Unfreed {
    pub(crate) site: u32,
    pub(crate) size: usize,
    pub(crate) thread: ThreadId,
}

struct Machine {
    image: Image,
    slots: Slots,
    symbols: Rc<Symbols>,
    shadow: Shadow,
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
}

static mut MACHINE: *mut Machine = std::ptr::null_mut();
static IS_LOADED: AtomicBool = AtomicBool::new(false);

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
        self.thread().quiet_work = 0;
        let graph = self.explorer().graph();
        if self.main_returned_at.is_some_and(|at| graph.events().len() > at + EVENTS_AFTER_MAIN) {
            self.transcript.was_cut = true;
            return Err(Ending::Finished.into());
        }
        if self.transcript.work > self.most_work || graph.size_bytes() > LARGEST_GRAPH_BYTES {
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
            notes.steps.push(StepNote { backtrace: caller.backtrace(), size });
        }
        EventId::new(index)
    }

    /// A number for the place of an access or an allocation.
    #[inline]
    fn site(&mut self, caller: Caller) -> u32 {
        if self.notes.is_none() {
            return caller.pc.wrapping_sub(IMAGE_BASE) as u32;
        }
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
    fn ordering(&mut self, order: Order) -> Order {
        let caller = self.thread().caller;
        let Some(Weakening { place, from, to }) = &self.setup.weakening else { return order };
        let mut frames = caller.frames();
        let key = [0; 2].map(|_| frames.next().unwrap_or(0));
        let is_here = || self.symbols.caller_of_atomic(&key).is_some_and(|at| at.place == *place);
        if *from == order && *self.weakened.entry(key).or_insert_with(is_here) { *to } else { order }
    }
}

#[inline]
fn site_hash(caller: Caller) -> u64 {
    let outer = caller.frames().nth(1).unwrap_or(0);
    (caller.pc ^ outer.rotate_left(21) ^ caller.sp.rotate_left(42)) as u64
}

/// The machine with a guest on it. A process has at most one, because its addresses are fixed.
pub(crate) struct Loaded {
    coroutines: Coroutines,
}

impl Loaded {
    pub(crate) fn new(path: &Path, symbols: Rc<Symbols>) -> Result<Self, LoadError> {
        if IS_LOADED.swap(true, Ordering::SeqCst) {
            return Err(LoadError::Second);
        }
        let machine = Machine {
            image: Image::load(path, hooks::bind)?,
            slots: Slots::new()?,
            symbols,
            shadow: Shadow::default(),
            heap: Heap::default(),
            racy_writes: RacyWrites::default(),
            futexes: Futexes::default(),
            scopes: FxHashMap::default(),
            keys: ThreadLocalKeys::default(),
            threads: Vec::new(),
            running: ThreadId::MAIN,
            explorer: None,
            is_exhaustive: false,
            setup: Setup::default(),
            exact: Exact::new(),
            most_work: 0,
            main_returned_at: None,
            ending: None,
            transcript: Transcript::default(),
            event_sites: Vec::new(),
            notes: None,
            backtraces: Vec::new(),
            weakened: FxHashMap::default(),
        };
        // SAFETY: `IS_LOADED` lets only one thread come here, once.
        unsafe { MACHINE = Box::into_raw(Box::new(machine)) };
        trap::install()?;
        Ok(Self { coroutines: Coroutines::default() })
    }

    /// Runs the execution that the explorer has begun. `transcript` gets what the guest said.
    pub(crate) fn execute(
        &mut self,
        explorer: &mut Explorer,
        conditions: Conditions<'_>,
        transcript: &mut Transcript,
    ) -> (Ending, Option<Notes>) {
        with(|machine| {
            machine.is_exhaustive = explorer.is_exhaustive();
            machine.explorer = Some(NonNull::from(explorer));
            machine.begin(conditions);
        });
        let ending = self.coroutines.run();
        with(|machine| {
            if let Some(notes) = &mut machine.notes {
                // SAFETY: it is still lent.
                let live = unsafe { machine.explorer.unwrap_unchecked().as_ref() }.live_threads();
                let stands = |&id: &ThreadId| (id, machine.threads[id.index()].caller.backtrace());
                notes.waiting = live.iter().map(stands).collect();
            }
            std::mem::swap(&mut machine.transcript, transcript);
            machine.explorer = None;
            (ending, machine.notes.clone())
        })
    }

    /// The blocks that the last execution left unfreed.
    pub(crate) fn for_each_unfreed(&self, mut visit: impl FnMut(Unfreed)) {
        with(|machine| {
            for block in machine.heap.unfreed() {
                visit(Unfreed { site: block.site, size: block.size, thread: block.thread });
            }
        });
    }

    /// Leaves only those unfreed that neither a static nor one of these threads can reach.
    pub(crate) fn forget_reachable(&mut self, live: &[ThreadId]) {
        with(|machine| {
            let mut roots = vec![machine.image.statics()];
            for &id in live {
                let thread = &machine.threads[id.index()];
                roots.push(thread.suspended_sp..memory::stack(id).end);
                roots.push(memory::thread_locals(id, &machine.image.thread_locals()));
                roots.extend(thread.roots());
            }
            machine.heap.keep_reachable(roots);
        });
    }

    /// What a site of the last execution stands for.
    pub(crate) fn backtrace(&self, site: u32) -> Backtrace {
        with(|machine| machine.backtrace(site))
    }
}

impl Machine {
    fn begin(&mut self, conditions: Conditions<'_>) {
        if self.setup != *conditions.setup {
            self.setup = conditions.setup.clone();
            self.weakened.clear();
        }
        if self.exact != *conditions.exact {
            self.exact = conditions.exact.clone();
        }
        self.image.restore_statics();
        self.image.take_hint();
        self.shadow.begin();
        self.heap.begin();
        self.racy_writes.begin();
        self.futexes.begin();
        self.scopes.clear();
        self.keys.clear();
        self.backtraces.clear();
        self.transcript.clear();
        self.transcript.work = 100 + self.image.statics().len() as u64 / 256;
        self.notes = conditions.is_traced.then(Notes::default);
        (self.most_work, self.main_returned_at) = (conditions.most_work, None);
    }
}
