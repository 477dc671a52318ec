//! The guest's threads, as coroutines.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use explorer::{EventId, LocationId, ThreadId, Wait};

use super::checkpoint::Checkpoint;
use super::hooks::{self, Destructor, Repeat};
use super::image::Caller;
use super::memory::journal::Journal;
use super::memory::shadow::{Record, kind};
use super::{Machine, attempt, memory, schedule, trap, with};
use crate::execution::Ending;

/// A function that a thread starts in, with its argument.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub(super) function: unsafe extern "C" fn(usize) -> usize,
    pub(super) argument: usize,
    pub(super) spawn: EventId,
    /// The size of the stack that was asked for, or 0.
    pub(super) stack_bytes: usize,
}

/// The part of a thread that starts afresh in each execution.
#[derive(Clone, Default)]
pub(super) struct Life {
    /// None for the main thread.
    pub(super) start: Option<Start>,
    /// Its last event and its result, once it has ended.
    pub(super) end: Option<(EventId, usize)>,
    /// Whether it has been joined or detached.
    pub(super) is_released: bool,
    pub(super) joiner: Option<ThreadId>,
    /// The event that took it out of a futex's queue.
    pub(super) woken_by: Option<EventId>,
    /// The condition variable in whose queue it has put itself.
    pub(super) queued_on: Option<usize>,
    /// Whether its next wait on a futex is std's.
    pub(super) waits_for_std: bool,
    /// The mutex of the last `Barrier` that it came to.
    pub(super) barrier: Option<LocationId>,
    /// Its number of events after the last load that std may repeat, with the address and the value.
    pub(super) just_loaded: Option<((u32, usize), u64)>,
    /// The last `Once` that it waited for, and whether the wait on a futex that follows is left out.
    pub(super) awaited_once: Option<LocationId>,
    pub(super) skips_futex: bool,
    pub(super) spurious_wakes: u32,
    /// How many threads it has numbered.
    pub(super) numbered: u64,
    /// How often it has done something, other than a write, that no turn of a loop can undo.
    pub(super) effects: u32,
    pub(super) clock_reads: u32,
    pub(super) random_calls: u64,
    pub(super) errno: i32,
    pub(super) repeat: Option<Repeat>,
    pub(super) turns: hooks::native::Turns,
}

impl Life {
    #[inline]
    pub(super) fn add_effect(&mut self) {
        self.effects = self.effects.wrapping_add(1);
    }
}

#[derive(Default)]
pub(super) struct Thread {
    pub(super) life: Life,
    /// Where it last called a hook that makes an event.
    pub(super) caller: Caller,
    pub(super) hints: u32,
    pub(super) journal: Journal,
    pub(super) copies: hooks::Copies,
    pub(super) destructors: Vec<(Destructor, usize)>,
    /// Its value for each thread-local key.
    pub(super) values: Vec<usize>,
    /// In an exhaustive search, what its clock read from each of its own times on.
    pub(super) clock: Vec<(u32, u64)>,
    pub(super) suspended_sp: usize,
    tls_offset: usize,
    yielder: Option<NonNull<Yielder<(), Option<ThreadId>>>>,
}

/// What a checkpoint keeps of the main thread. The journal is not needed: a turn of a loop that began
/// before a spawn has changed something.
pub(super) struct SavedThread {
    life: Life,
    caller: Caller,
    hints: u32,
    destructors: Vec<(Destructor, usize)>,
    values: Vec<usize>,
    suspended_sp: usize,
}

impl Thread {
    pub(super) fn save(&self) -> SavedThread {
        SavedThread {
            life: self.life.clone(),
            caller: self.caller,
            hints: self.hints,
            destructors: self.destructors.clone(),
            values: self.values.clone(),
            suspended_sp: self.suspended_sp,
        }
    }

    pub(super) fn restore(&mut self, saved: &SavedThread) {
        self.life.clone_from(&saved.life);
        (self.caller, self.hints) = (saved.caller, saved.hints);
        self.destructors.clone_from(&saved.destructors);
        self.values.clone_from(&saved.values);
        self.suspended_sp = saved.suspended_sp;
        self.journal.begin();
    }

    /// Whether an address on its stack is in a call that has not returned. It must be suspended.
    #[inline]
    pub(super) fn has_frame_at(&self, address: usize) -> bool {
        self.life.end.is_none() && address >= self.suspended_sp
    }

    /// The words that we hold for it, which may point into the guest's heap.
    pub(super) fn roots(&self) -> impl Iterator<Item = Range<usize>> {
        let start = self.life.start.iter().map(|start| &start.argument);
        let words = start.chain(&self.values).chain(self.destructors.iter().map(|entry| &entry.1));
        words.map(|word| std::ptr::from_ref(word).expose_provenance()).map(|at| at..at + 8)
    }
}

impl Machine {
    pub(super) fn add_thread(
        &mut self,
        id: ThreadId,
        start: Option<Start>,
    ) -> Result<(), Box<Ending>> {
        if id.index() >= memory::MOST_THREADS {
            return Err(self.foreign(format!("more than {} threads", memory::MOST_THREADS)));
        }
        if let Err(error) = self.slots.map_up_to(id) {
            return Err(Ending::Foreign(format!("more memory ({error})"), Vec::new()).into());
        }
        if self.threads.len() <= id.index() {
            self.threads.resize_with(id.index() + 1, Thread::default);
        }
        let image = self.image.thread_locals();
        let copy = memory::thread_locals(id, &image);
        // SAFETY: the slot has just been mapped, and the image's thread-locals are never written.
        unsafe {
            (copy.start as *mut u8).copy_from_nonoverlapping(image.start as *const u8, image.len())
        };
        let is_reused = start.is_some() && self.explorer().graph().event_count(id) > 0;
        if is_reused {
            // This ends the atomics among the last thread's thread-locals.
            let write = Record::new(id, self.explorer().graph().next_time(id), 0, kind::WRITE);
            self.check(copy.start, copy.len(), write)?;
        }
        let thread = &mut self.threads[id.index()];
        let (numbered, random_calls) =
            if is_reused { (thread.life.numbered, thread.life.random_calls) } else { (0, 0) };
        thread.life = Life { start, numbered, random_calls, ..Life::default() };
        thread.destructors.clear();
        thread.values.clear();
        thread.journal.begin();
        (thread.caller, thread.hints) = (Caller::default(), 0);
        thread.suspended_sp = memory::stack(id).end;
        thread.tls_offset = copy.start.wrapping_sub(image.start);
        self.transcript.work += 20 + image.len() as u64 / 256;
        Ok(())
    }
}

pub(super) struct SlotStack(Range<usize>);

// SAFETY: a slot is mapped for ever, starts with a guard, and its stack's end is aligned to 64 bytes.
unsafe impl Stack for SlotStack {
    fn base(&self) -> StackPointer {
        NonZeroUsize::new(self.0.end).expect("no slot is at address 0")
    }

    fn limit(&self) -> StackPointer {
        NonZeroUsize::new(self.0.start).expect("no slot is at address 0")
    }
}

/// Each yields, or returns, the thread to run next, or none when the execution is over.
pub(super) type ThreadCoroutine = Coroutine<(), Option<ThreadId>, Option<ThreadId>, SlotStack>;

#[derive(Default)]
pub(super) struct Coroutines(Vec<Option<ThreadCoroutine>>);

impl Coroutines {
    /// Runs one execution, in which the main thread starts afresh unless it is given. If the machine
    /// wants a checkpoint, and can make one, that replaces `checkpoint`.
    pub(super) fn run(
        &mut self,
        main: Option<ThreadCoroutine>,
        checkpoint: &mut Option<Checkpoint>,
    ) -> Ending {
        if main.is_none()
            && let Err(ending) = with(|machine| machine.add_thread(ThreadId::MAIN, None))
        {
            return *ending;
        }
        self.0.push(main);
        with(|machine| machine.threads.iter_mut().for_each(|thread| thread.clock.clear()));
        let mut next = Some(ThreadId::MAIN);
        while let Some(id) = next {
            with(|machine| {
                machine.running = id;
                machine.stacks.switch_to(id);
                let offset = machine.thread().tls_offset;
                machine.image.use_thread_locals(offset);
            });
            if self.0.len() <= id.index() {
                self.0.resize_with(id.index() + 1, || None);
            }
            let new =
                || Coroutine::with_stack(SlotStack(memory::stack(id)), |yielder, ()| live(yielder));
            let coroutine = self.0[id.index()].get_or_insert_with(new);
            trap::watch(Some(coroutine.trap_handler()));
            let (CoroutineResult::Yield(after) | CoroutineResult::Return(after)) =
                coroutine.resume(());
            next = after;
            if coroutine.done() {
                self.0[id.index()] = None;
            } else if next == Some(id) {
                // Only the first spawn switches to its own thread.
                with(|machine| {
                    machine.wants_checkpoint = false;
                    *checkpoint = machine.checkpoint(coroutine).or(checkpoint.take());
                });
            }
        }
        trap::watch(None);
        for mut coroutine in self.0.drain(..).flatten() {
            // SAFETY: the guest's memory is about to be reset, and no hook owns anything while it waits.
            unsafe { coroutine.force_reset() };
        }
        with(|machine| machine.ending.take()).expect("an execution ends for a reason")
    }
}

/// A thread's whole life. It is called when the thread is to make its first event.
fn live(yielder: &Yielder<(), Option<ThreadId>>) -> Option<ThreadId> {
    let start = with(|machine| {
        machine.thread().yielder = Some(NonNull::from(yielder));
        let start = machine.thread().life.start?;
        machine.explorer().join(start.spawn);
        machine.noted(0);
        Some(start)
    });
    // SAFETY: the guest asked for this call.
    let result =
        start.map_or_else(hooks::run_main, |start| unsafe { (start.function)(start.argument) });
    hooks::run_destructors();
    with(|machine| machine.thread().caller = Caller::default());
    schedule(Wait::Nothing);
    Some(attempt(|machine| {
        let running = machine.running;
        machine.explorer().signal();
        let end = machine.noted(0);
        machine.thread().life.end = Some((end, result));
        if let Some(joiner) = machine.thread().life.joiner {
            machine.explorer().unblock(joiner);
        }
        if running == ThreadId::MAIN {
            machine.main_returned_at = Some(end.index());
        }
        machine.explorer().wait(running, Wait::Ended);
        machine.next_thread()
    }))
}

#[inline(never)]
fn suspend(next: Option<ThreadId>) {
    let here = 0u8;
    let yielder = with(|machine| {
        // The switch saves the thread's registers just below this frame.
        machine.thread().suspended_sp = std::ptr::from_ref(&here).addr() - 256;
        machine.thread().yielder.expect("a running thread has started")
    });
    // SAFETY: it is the running coroutine's own, and lives as long as that does.
    unsafe { yielder.as_ref() }.suspend(next);
}

pub(super) fn switch_to(next: ThreadId) {
    suspend(Some(next));
}

/// Ends the execution.
#[cold]
pub(super) fn stop(ending: Box<Ending>) -> ! {
    with(move |machine| machine.ending = Some(*ending));
    suspend(None);
    unreachable!("no thread runs after the end of its execution")
}
