//! The functions that LLVM's thread-sanitizer pass calls. Each is a stub that adds its return
//! address as a sixth argument, from which a failure's trace gets its file and line.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use crate::ask::ask;
use crate::protocol::{AtomicOp, Request};

macro_rules! hook {
    ($name:expr, |$first:pat_param, $second:pat_param, $third:pat_param, $fourth:pat_param, $fifth:pat_param, $code:pat_param| $body:expr) => {
        const _: () = {
            extern "C" fn body(
                $first: usize,
                $second: usize,
                $third: usize,
                $fourth: usize,
                $fifth: usize,
                $code: usize,
            ) -> u64 {
                $body
            }

            #[unsafe(naked)]
            #[unsafe(export_name = $name)]
            extern "C" fn stub() {
        core::arch::naked_asm!("mov r9, [rsp]", "jmp {}", sym body)
            }
        };
    };
}

/// From C's `memory_order`, whose "consume" Rust never emits.
fn ordering(order: usize) -> Ordering {
    [Relaxed, Acquire, Acquire, Release, AcqRel, SeqCst][order as u32 as usize]
}

fn access(address: usize, bytes: usize, is_write: bool, code: usize) -> u64 {
    ask(Request::Access { address, bytes, is_write, code });
    0
}

macro_rules! plain_hooks {
    ($($bytes:literal)*) => {$(
        hook!(concat!("__tsan_read", $bytes), |address, _, _, _, _, code| access(address, $bytes, false, code));
        hook!(concat!("__tsan_write", $bytes), |address, _, _, _, _, code| access(address, $bytes, true, code));
        hook!(concat!("__tsan_unaligned_read", $bytes), |address, _, _, _, _, code| access(address, $bytes, false, code));
        hook!(concat!("__tsan_unaligned_write", $bytes), |address, _, _, _, _, code| access(address, $bytes, true, code));
    )*};
}

plain_hooks!(1 2 4 8 16);

fn copy(to: usize, from: usize, bytes: usize, code: usize) -> u64 {
    access(from, bytes, false, code);
    access(to, bytes, true, code);
    // SAFETY: this is the copy that the instrumented code was about to make.
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
    to as u64
}

fn fill(to: usize, byte: u8, bytes: usize, code: usize) -> u64 {
    access(to, bytes, true, code);
    // SAFETY: this is the write that the instrumented code was about to make.
    unsafe { std::ptr::write_bytes(to as *mut u8, byte, bytes) };
    to as u64
}

hook!("__tsan_memcpy", |to, from, bytes, _, _, code| copy(to, from, bytes, code));
hook!("__tsan_memmove", |to, from, bytes, _, _, code| copy(to, from, bytes, code));
hook!("__tsan_memset", |to, byte, bytes, _, _, code| fill(to, byte as u8, bytes, code));

fn fence(order: Ordering, code: usize) -> u64 {
    if ask(Request::Fence { order, code }).is_none() {
        std::sync::atomic::fence(order);
    }
    0
}

hook!("__tsan_atomic_thread_fence", |order, _, _, _, _, code| fence(ordering(order), code));
hook!("__tsan_atomic_signal_fence", |_, _, _, _, _, _| 0);

macro_rules! update_hooks {
    ($bits:literal $run:ident: $($name:literal $op:ident)*) => {$(
        hook!(concat!("__tsan_atomic", $bits, "_", $name), |address, operand, order, _, _, code| {
            $run(address, AtomicOp::$op, operand, [order; 2], code)
        });
    )*};
}

macro_rules! atomic_hooks {
    ($($bits:literal $word:ident $atomic:ident $run:ident;)*) => {$(
        fn $run(address: usize, op: AtomicOp, operand: usize, orders: [usize; 2], code: usize) -> u64 {
            let (operand, [success, failure]) = (operand as $word, orders.map(ordering));
            let request = Request::Atomic { address, bytes: $bits / 8, op, operand: operand.into(), success, failure, code };
            ask(request).unwrap_or_else(|| {
                // SAFETY: the instrumented code was about to use this address as such an atomic.
                let atomic = unsafe { $atomic::from_ptr(address as *mut $word) };
                u64::from(match op {
                    AtomicOp::Load => atomic.load(SeqCst),
                    AtomicOp::Store | AtomicOp::Swap => atomic.swap(operand, SeqCst),
                    AtomicOp::Add => atomic.fetch_add(operand, SeqCst),
                    AtomicOp::Sub => atomic.fetch_sub(operand, SeqCst),
                    AtomicOp::And => atomic.fetch_and(operand, SeqCst),
                    AtomicOp::Or => atomic.fetch_or(operand, SeqCst),
                    AtomicOp::Xor => atomic.fetch_xor(operand, SeqCst),
                    AtomicOp::Exchange(current) => {
                        atomic.compare_exchange(current as $word, operand, SeqCst, SeqCst).unwrap_or_else(|old| old)
                    }
                })
            })
        }

        hook!(concat!("__tsan_atomic", $bits, "_load"), |address, order, _, _, _, code| {
            $run(address, AtomicOp::Load, 0, [order; 2], code)
        });
        hook!(concat!("__tsan_atomic", $bits, "_compare_exchange_val"), |address, current, new, success, failure, code| {
            $run(address, AtomicOp::Exchange((current as $word).into()), new, [success, failure], code)
        });
        update_hooks!($bits $run: "store" Store "exchange" Swap "fetch_add" Add "fetch_sub" Sub "fetch_and" And "fetch_or" Or "fetch_xor" Xor);
    )*};
}

atomic_hooks! {
    8 u8 AtomicU8 atomic_8;
    16 u16 AtomicU16 atomic_16;
    32 u32 AtomicU32 atomic_32;
    64 u64 AtomicU64 atomic_64;
}
