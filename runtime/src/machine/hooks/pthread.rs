//! Starting and joining threads, and their thread-local destructors.

use std::ffi::{CStr, c_char};

use explorer::{ThreadId, Wait};

use super::allocator::IMPOSSIBLE_BYTES;
use crate::machine::threads::{self, Start};
use crate::machine::{Machine, attempt, schedule, with};

pub(in crate::machine) type Destructor = unsafe extern "C" fn(usize);

/// The destructor of each key, whose number is its index plus one.
pub(in crate::machine) type ThreadLocalKeys = Vec<Option<Destructor>>;

/// How often POSIX goes over the keys while their destructors set new values.
const DESTRUCTOR_ROUNDS: usize = 4;

/// With this many threads, a sampled execution gives a new one the number of one that has been joined
/// by now, and with this many that of any that is gone. glibc, too, orders a thread after the one whose
/// stack it gets.
const THREADS_BEFORE_REUSE: [usize; 2] = [32, 512];

impl Machine {
    fn number_to_reuse(&self) -> Option<ThreadId> {
        let graph = self.explorer().graph();
        let count = graph.thread_count();
        if self.is_exhaustive || count < THREADS_BEFORE_REUSE[0] {
            return None;
        }
        (1..count as u16).map(ThreadId).find(|&id| {
            let life = &self.threads[id.index()].life;
            let is_known =
                |end| graph.has_seen(graph.view(self.running), id, graph.event(end).time());
            life.is_released
                && life
                    .end
                    .is_some_and(|(end, _)| count >= THREADS_BEFORE_REUSE[1] || is_known(end))
        })
    }
}

pub(super) extern "C" fn detach(handle: usize) -> i32 {
    with(|machine| {
        machine.threads.get_mut(handle.wrapping_sub(1)).map(|it| it.life.is_released = true)
    });
    0
}

pub(super) extern "C" fn create(
    handle: *mut usize,
    attributes: Option<&libc::pthread_attr_t>,
    function: unsafe extern "C" fn(usize) -> usize,
    argument: usize,
) -> i32 {
    let mut stack_bytes = 0;
    // SAFETY: the guest made the attributes with the C library's own functions.
    attributes.map(|it| unsafe { libc::pthread_attr_getstacksize(it, &raw mut stack_bytes) });
    if stack_bytes > IMPOSSIBLE_BYTES {
        return libc::EAGAIN;
    }
    with(Machine::enter);
    schedule(Wait::Nothing);
    if with(|machine| machine.wants_checkpoint) {
        threads::switch_to(ThreadId::MAIN);
    }
    let child = attempt(|machine| {
        let (spawn, child) = match machine.number_to_reuse() {
            Some(gone) => {
                if let Some(notes) = &mut machine.notes {
                    notes.names.insert(gone, None);
                }
                machine.explorer().spawn_as(gone)
            }
            None => machine.explorer().spawn(),
        };
        machine.noted(0);
        machine
            .add_thread(child, Some(Start { function, argument, spawn, stack_bytes }))
            .map(|()| child)
    });
    // SAFETY: the guest gave it for this.
    unsafe { handle.write(child.index() + 1) };
    0
}

pub(super) extern "C" fn join(handle: usize, result: *mut usize) -> i32 {
    let child = ThreadId(handle.wrapping_sub(1) as u16);
    let wait = with(|machine| {
        machine.enter();
        let life =
            &mut machine.threads.get_mut(child.index()).filter(|_| child != machine.running)?.life;
        life.joiner = Some(machine.running);
        Some(if life.end.is_some() { Wait::Nothing } else { Wait::Unblock })
    });
    let Some(wait) = wait else { return libc::EDEADLK };
    schedule(wait);
    let value = with(|machine| {
        let (end, value) =
            machine.threads[child.index()].life.end.expect("only its end unblocks a joiner");
        machine.threads[child.index()].life.is_released = true;
        machine.explorer().join(end);
        machine.noted(0);
        value
    });
    if !result.is_null() {
        // SAFETY: the guest gave it for this.
        unsafe { result.write(value) };
    }
    0
}

pub(super) extern "C" fn own_number() -> usize {
    with(|machine| machine.running.index() + 1)
}

pub(super) extern "C" fn set_name(handle: usize, name: *const c_char) -> i32 {
    with(|machine| {
        if let Some(notes) = &mut machine.notes {
            // SAFETY: the guest gave it as a C string.
            let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
            notes.names.entry(ThreadId(handle.wrapping_sub(1) as u16)).or_insert(Some(name));
        }
    });
    0
}

pub(super) extern "C" fn yield_now() -> i32 {
    with(|machine| {
        machine.thread().hints += 1;
        machine.explorer().hint_yield(machine.running);
    });
    0
}

pub(super) extern "C" fn key_create(key: &mut u32, destructor: Option<Destructor>) -> i32 {
    *key = with(|machine| {
        machine.keys.push(destructor);
        machine.keys.len() as u32
    });
    0
}

pub(super) extern "C" fn get_specific(key: u32) -> usize {
    with(|machine| machine.thread().values.get(key as usize).copied().unwrap_or(0))
}

pub(super) extern "C" fn set_specific(key: u32, value: usize) -> i32 {
    with(|machine| {
        if !(1..=machine.keys.len()).contains(&(key as usize)) {
            return libc::EINVAL;
        }
        let thread = machine.thread();
        thread.life.add_effect();
        thread.values.resize(thread.values.len().max(key as usize + 1), 0);
        thread.values[key as usize] = value;
        0
    })
}

pub(super) extern "C" fn at_exit(destructor: Destructor, argument: usize, _library: usize) -> i32 {
    with(|machine| machine.thread().destructors.push((destructor, argument)));
    0
}

/// Runs the running thread's destructors, in glibc's order.
pub(in crate::machine) fn run_destructors() {
    for _ in 0..DESTRUCTOR_ROUNDS {
        while let Some((destructor, argument)) = with(|machine| machine.thread().destructors.pop())
        {
            // SAFETY: the guest asked for this call.
            unsafe { destructor(argument) };
        }
        for key in 1..with(|machine| machine.thread().values.len()) {
            let (destructor, value) = with(|machine| {
                (machine.keys[key - 1], std::mem::take(&mut machine.thread().values[key]))
            });
            if let Some(destructor) = destructor.filter(|_| value != 0) {
                // SAFETY: the guest asked for this call.
                unsafe { destructor(value) };
            }
        }
    }
}
