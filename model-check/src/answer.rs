//! Answers the requests of instrumented code, which come from the stand-in for `std` in `facade/`.

#[path = "../facade/protocol.rs"]
mod protocol;

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use queue::primitives::Change;

use crate::rt::{self, Access, Local, Mode, RawAtomic, Site, Update};
use protocol::{AtomicOp, Request};

/// Assembly that x86 code uses as a sequentially consistent fence.
const FENCES: [&str; 4] = [
    "mfence",
    "lock not qword ptr [{0}]",
    "lock not dword ptr [{0:e}]",
    "lock or dword ptr [rsp], 0",
];
/// Assembly that touches no memory.
const HARMLESS: [&str; 3] = ["", "nop", "pause"];
/// Each look at the clock moves it on, so that a loop which polls it gets to its deadline.
const CLOCK_STEP: Duration = Duration::from_micros(1);

#[unsafe(no_mangle)]
fn qverify_answer(request: &Request) -> Option<u64> {
    match (rt::mode(), *request) {
        (Mode::Call, request) => rt::unwatched(|| answer(request)),
        (Mode::Harness, Request::Freeing { address, .. }) => {
            rt::disown(address);
            None
        }
        _ => None,
    }
}

fn deadline(timeout: Option<Duration>) -> Option<Duration> {
    rt::clock().checked_add(timeout?)
}

fn answer(request: Request) -> Option<u64> {
    match request {
        Request::Access { address, bytes, is_write, code } => {
            rt::access_memory(
                address,
                bytes,
                if is_write { Access::Write } else { Access::Read },
                Site::Code(code),
            );
        }
        Request::Atomic { address, bytes, op, operand, success, failure, code } => {
            // SAFETY: the compiler put this request in place of just such an operation.
            let atomic = unsafe { RawAtomic::new(address, bytes) };
            return match update(op, operand) {
                None => atomic.load(success, Site::Code(code)),
                Some(update) => atomic.update(update, success, failure, Site::Code(code)),
            };
        }
        Request::Fence { order, code } => rt::fence(order, Site::Code(code)),
        Request::Assembly { text, caller } => match template(text) {
            Some(template) if FENCES.contains(&template) => rt::fence(SeqCst, Site::Source(caller)),
            Some(template) if HARMLESS.contains(&template) => {}
            _ => rt::uncontrolled("runs inline assembly", Site::Source(caller)),
        },
        Request::Spin => rt::spin(),

        Request::Allocated { address, bytes } => rt::allocated(address, bytes),
        Request::Freeing { address, bytes, free } => rt::freeing(address, bytes, free),
        Request::Clock => return Some(rt::advance_clock(CLOCK_STEP).as_nanos() as u64),
        Request::Uncontrolled { what } => rt::uncontrolled(what, Site::Unknown),

        Request::Lock { mutex, waits, caller } => {
            let (lock, site) = (rt::lock_at(mutex), Site::Source(caller));
            let is_taken = rt::lock_if(lock, waits, site);
            rt::access_memory(mutex, 1, Access::AtomicWrite, site);
            return Some(is_taken.into());
        }
        Request::Unlock { mutex, caller } => {
            rt::unlock_in_view(rt::lock_at(mutex), Site::Source(caller));
        }
        Request::Wait { condvar, mutex, timeout, caller } => {
            return Some(
                rt::wait(
                    rt::condvar_at(condvar),
                    rt::lock_at(mutex),
                    deadline(timeout),
                    Site::Source(caller),
                )
                .into(),
            );
        }
        Request::Notify { condvar, all, caller } => {
            let notify = if all { rt::notify_all } else { rt::notify_one };
            notify(rt::condvar_at(condvar), Site::Source(caller));
            rt::access_memory(condvar, 1, Access::AtomicWrite, Site::Source(caller));
        }

        Request::CurrentThread => return Some(rt::current_thread() as u64),
        Request::Park { timeout, caller } => rt::park(deadline(timeout), Site::Source(caller)),
        Request::Unpark { thread, caller } => rt::unpark(thread, Site::Source(caller)),
        Request::Sleep { duration } => {
            rt::advance_clock(duration);
            rt::spin();
        }
        Request::Local { key } => return Some(rt::local(key).unwrap_or(0) as u64),
        Request::SetLocal { key, value, drop } => rt::set_local(Local { key, value, drop }),
    }
    Some(0)
}

fn update(op: AtomicOp, operand: u64) -> Option<Update> {
    let change = match op {
        AtomicOp::Load => return None,
        AtomicOp::Store => return Some(Update::Store(operand)),
        // Even a weak one cannot fail spuriously: its caller takes it to have succeeded if the old
        // value is the expected one.
        AtomicOp::Exchange(current) => {
            return Some(Update::Exchange { current, new: operand, is_weak: false });
        }
        AtomicOp::Swap => Change::Swap,
        AtomicOp::Add => Change::Add,
        AtomicOp::Sub => Change::Sub,
        AtomicOp::And => Change::And,
        AtomicOp::Or => Change::Or,
        AtomicOp::Xor => Change::Xor,
    };
    Some(Update::Modify(change, operand))
}

/// The instruction of an `asm!` call that has just one.
fn template(arguments: &str) -> Option<&str> {
    let (template, operands) = arguments.trim_start().strip_prefix('"')?.split_once('"')?;
    (!operands.contains('"')).then_some(template.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_instruction_can_be_a_known_one() {
        assert_eq!(template(r#""mfence", options(nostack)"#), Some("mfence"));
        assert_eq!(template(r#""mfence", "mov [{0}], 1", in(reg) flag"#), None);
        assert_eq!(template(r#"concat!("lock ", OP)"#), None);
    }
}
