//! The machine from outside: setting it up, running an execution, and asking what that left.

use std::path::Path;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use explorer::{Explorer, ThreadId};
use rustc_hash::FxHashMap;

use super::checkpoint::Checkpoint;
use super::hooks::{self, Futexes, ThreadLocalKeys};
use super::image::Image;
use super::memory::heap::Heap;
use super::memory::racy::RacyWrites;
use super::memory::shadow::Shadow;
use super::memory::{self, Slots};
use super::stacks::Stacks;
use super::threads::{Coroutines, ThreadCoroutine};
use super::{MACHINE, Machine, native, trap, with};
use crate::execution::{Backtrace, Ending, Exact, Notes, Setup, Transcript};
use crate::symbols::Symbols;
use crate::{LoadError, Site};

static IS_LOADED: AtomicBool = AtomicBool::new(false);

/// How one execution is run.
#[derive(Clone, Copy)]
pub(crate) struct Conditions<'a> {
    pub(crate) setup: &'a Setup,
    pub(crate) exact: &'a Exact,
    pub(crate) most_work: u64,
    /// Whether it keeps the backtraces that explain a fault.
    pub(crate) is_traced: bool,
    /// Whether it is the run that prepares, from whose end all later ones start.
    pub(crate) is_preparing: bool,
}

/// A block that the guest did not free.
pub(crate) struct Unfreed {
    pub(crate) site: u32,
    pub(crate) size: usize,
    pub(crate) thread: ThreadId,
}

/// The machine with a guest on it. A process has at most one, because its addresses are fixed.
pub(crate) struct Loaded {
    coroutines: Coroutines,
    checkpoint: Option<Checkpoint>,
}

impl Loaded {
    /// Loads a guest, or with no path makes a native one.
    pub(crate) fn new(path: Option<&Path>, symbols: Rc<Symbols>) -> Result<Self, LoadError> {
        if IS_LOADED.swap(true, Ordering::SeqCst) {
            return Err(LoadError::Second);
        }
        let machine = Machine {
            image: path.map_or_else(
                || Ok(Image::native(native::main)),
                |path| Image::load(path, hooks::bind),
            )?,
            slots: Slots::new()?,
            symbols,
            shadow: Shadow::default(),
            stacks: Stacks::default(),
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
            pause_at_work: 0,
            main_returned_at: None,
            ending: None,
            transcript: Transcript::default(),
            event_sites: Vec::new(),
            notes: None,
            backtraces: Vec::new(),
            weakened: FxHashMap::default(),
            sites: None,
            is_preparing: false,
            wants_checkpoint: false,
            prepared_keys: 0,
        };
        // SAFETY: `IS_LOADED` lets only one thread come here, once.
        unsafe { MACHINE = Box::into_raw(Box::new(machine)) };
        trap::install()?;
        Ok(Self { coroutines: Coroutines::default(), checkpoint: None })
    }

    /// Runs the execution that the explorer has begun. `transcript` gets what the guest said.
    pub(crate) fn execute(
        &mut self,
        explorer: &mut Explorer,
        conditions: Conditions<'_>,
        transcript: &mut Transcript,
    ) -> (Ending, Option<Notes>) {
        let mut ending = self.run(explorer, conditions, true);
        if matches!(ending, Ending::SharedStack) {
            explorer.begin_again(conditions.setup.stall_ns);
            ending = self.run(explorer, conditions, false);
        }
        with(|machine| {
            if conditions.is_preparing {
                machine.image.keep_statics();
                machine.heap.keep();
                machine.prepared_keys = machine.keys.len();
            }
            if let Some(notes) = &mut machine.notes {
                // SAFETY: it is still lent.
                let live = unsafe { machine.explorer.unwrap_unchecked().as_ref() }.live_threads();
                let stands = |&id: &ThreadId| (id, machine.threads[id.index()].caller.backtrace());
                notes.waiting = live.iter().map(stands).collect();
            }
            machine.transcript.work +=
                machine.explorer().graph().events_examined() / super::EVENTS_EXAMINED_PER_WORK;
            let explorer = machine.explorer();
            let spinners = explorer.live_threads().iter().filter(|&&id| {
                let last = explorer
                    .graph()
                    .last_event(id)
                    .and_then(|it| explorer.graph().event(it).location);
                explorer.is_spinning(id)
                    && (last.is_none() || last != machine.threads[id.index()].life.awaited_once)
            });
            machine.transcript.spinners.extend(spinners);
            std::mem::swap(&mut machine.transcript, transcript);
            machine.explorer = None;
            (ending, machine.notes.clone())
        })
    }

    /// With `may_assume`, the run may take for granted what [`Stacks`] has learnt.
    fn run(
        &mut self,
        explorer: &mut Explorer,
        conditions: Conditions<'_>,
        may_assume: bool,
    ) -> Ending {
        let main = with(|machine| {
            machine.is_exhaustive = explorer.is_exhaustive();
            machine.explorer = Some(NonNull::from(explorer));
            let main = machine.begin(conditions, self.checkpoint.as_ref());
            machine.stacks.begin(may_assume && main.is_some());
            main
        });
        native::set_running(with(|machine| machine.image.native_caller.is_some()));
        let ending = self.coroutines.run(main, &mut self.checkpoint);
        native::set_running(false);
        ending
    }

    /// Makes the next execution run its set-up.
    pub(crate) fn forget_checkpoint(&mut self) {
        self.checkpoint = None;
        with(|machine| machine.stacks = Stacks::default());
    }

    /// What a native guest runs.
    pub(crate) fn set_body(&mut self, body: Box<dyn Fn()>) {
        native::set_body(body);
    }

    /// Starts to list the atomic operations.
    pub(crate) fn list_sites(&mut self) {
        with(|machine| machine.sites = Some(Default::default()));
    }

    /// Ends that. Each comes with whether another thread was alive.
    pub(crate) fn take_sites(&mut self) -> Vec<(Site, bool)> {
        with(|machine| {
            let sites = machine.sites.take().into_iter().flatten();
            let resolved = sites.filter_map(|(addresses, operation, order, is_racing)| {
                let at = machine.symbols.caller_of_atomic(&addresses)?.place;
                Some((Site { place: at.brief(), column: at.column, operation, order }, is_racing))
            });
            resolved.collect()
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
    /// Gives the main thread, if the execution starts at the checkpoint.
    fn begin(
        &mut self,
        conditions: Conditions<'_>,
        checkpoint: Option<&Checkpoint>,
    ) -> Option<ThreadCoroutine> {
        if self.setup != *conditions.setup {
            self.setup = conditions.setup.clone();
            self.weakened.clear();
        }
        if self.exact != *conditions.exact {
            self.exact = conditions.exact.clone();
        }
        self.is_preparing = conditions.is_preparing;
        self.backtraces.clear();
        self.notes = conditions.is_traced.then(Notes::default);
        (self.most_work, self.main_returned_at) = (conditions.most_work, None);
        // A native guest keeps its state in memory that is not ours to restore.
        let can_skip = self.image.native_caller.is_none()
            && !(self.is_exhaustive || self.is_preparing || conditions.is_traced);
        let main = checkpoint.filter(|_| can_skip).and_then(|saved| self.resume(saved));
        self.wants_checkpoint = can_skip && main.is_none();
        if main.is_none() {
            self.start_afresh();
        }
        main
    }

    fn start_afresh(&mut self) {
        self.image.restore_statics(!self.is_preparing);
        self.image.take_hint();
        self.shadow.begin();
        self.heap.begin(!self.is_preparing);
        self.racy_writes.begin();
        self.futexes.begin();
        self.scopes.clear();
        self.keys.truncate(if self.is_preparing { 0 } else { self.prepared_keys });
        self.transcript.clear();
        self.transcript.work = 100 + self.image.statics().len() as u64 / 256;
        self.pause_at_work = self.transcript.work + super::LONGEST_QUIET_WORK;
    }
}
