//! A crash of the guest ends its execution, and not the process.

use std::cell::Cell;
use std::io;

use corosensei::trap::CoroutineTrapHandler;
use explorer::ThreadId;

use super::image::Caller;
use super::{memory, with};
use crate::execution::{Crash, Ending, Fault};

const SIGNALS: [i32; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGTRAP];
const SIGNAL_STACK_BYTES: usize = 1 << 17;

thread_local! {
    static RUNNING: Cell<Option<CoroutineTrapHandler<Option<ThreadId>>>> = const { Cell::new(None) };
}

/// Says which coroutine is about to run.
#[inline]
pub(super) fn watch(coroutine: Option<CoroutineTrapHandler<Option<ThreadId>>>) {
    RUNNING.set(coroutine);
}

/// Catches the crashes of guests that run on this thread.
pub(super) fn install() -> io::Result<()> {
    let stack = Vec::leak(vec![0u8; SIGNAL_STACK_BYTES]);
    let stack =
        libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
    // SAFETY: the stack lives for ever, all zeros is a valid `sigaction`, and the handler has the
    // signature that `SA_SIGINFO` calls for.
    let is_installed = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaltstack(&stack, std::ptr::null_mut()) == 0
            && SIGNALS
                .iter()
                .all(|&signal| libc::sigaction(signal, &action, std::ptr::null_mut()) == 0)
    };
    if is_installed { Ok(()) } else { Err(io::Error::last_os_error()) }
}

extern "C" fn handle(signal: i32, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    let read = |register: i32| registers[register as usize] as usize;
    let at =
        Caller { pc: read(libc::REG_RIP) + 1, sp: read(libc::REG_RSP), fp: read(libc::REG_RBP) };
    let Some(coroutine) = RUNNING.get().filter(|running| running.stack_ptr_in_bounds(at.sp)) else {
        // It is our own crash. The instruction runs again, and the process dies of it.
        // SAFETY: this only restores the default.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        return;
    };
    // SAFETY: all of these signals come with an address.
    let crash = match (signal, unsafe { info.si_addr() }.addr()) {
        (libc::SIGILL | libc::SIGTRAP, _) => Crash::IllegalInstruction,
        // The kernel gives no address for one that is not canonical.
        (_, 0..4096) if info.si_code != libc::SI_KERNEL => Crash::NullPointer,
        (_, address) if memory::is_in_guard(address) => Crash::StackOverflow,
        _ => Crash::BadAddress,
    };
    // What comes next reuses the thread's stack, so this is the last chance to read it.
    let at = if memory::is_in_image(at.pc) { at } else { with(|machine| machine.image.caller()) };
    let mut frames = [0; 24];
    frames.iter_mut().zip(at.frames()).for_each(|(frame, pc)| *frame = pc);
    let end = move || {
        let backtrace = frames.into_iter().take_while(|&pc| pc != 0).collect();
        with(|machine| {
            let asked_for = machine.thread().life.start.map_or(0, |start| start.stack_bytes);
            machine.ending = Some(match crash {
                Crash::StackOverflow if asked_for > memory::STACK / 2 => {
                    let what = format!("a stack of more than {} MiB", memory::STACK >> 20);
                    Ending::Foreign(what, backtrace)
                }
                _ => Ending::Fault(Fault::Crash(crash, backtrace)),
            });
        });
        None
    };
    // SAFETY: the coroutine's frames own nothing of ours, and the registers are set as it asks.
    let next = unsafe { coroutine.setup_trap_handler(end) };
    for (register, value) in [
        (libc::REG_RIP, next.rip),
        (libc::REG_RSP, next.rsp),
        (libc::REG_RBP, next.rbp),
        (libc::REG_RDI, next.rdi),
        (libc::REG_RSI, next.rsi),
    ] {
        registers[register as usize] = value as i64;
    }
}

/// Has the process killed by `SIGVTALRM` after this much more processor time, or never for 0. That is
/// the only way out of a loop that calls no hook.
pub(crate) fn limit_processor_time(seconds: u64) {
    let never = libc::timeval { tv_sec: 0, tv_usec: 0 };
    let it_value = libc::timeval { tv_sec: seconds as i64, ..never };
    let timer = libc::itimerval { it_interval: never, it_value };
    // SAFETY: it only reads the timer.
    unsafe { libc::setitimer(libc::ITIMER_VIRTUAL, &timer, std::ptr::null_mut()) };
}
