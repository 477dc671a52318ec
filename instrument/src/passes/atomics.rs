//! Each atomic operation and fence becomes a call.

use explorer::Order;
use runtime::abi::{Atomic, Rmw, Role, hook};

use super::calls;
use super::roles::{self, Treatment};
use crate::llvm::{Builder, Module, Opcode, Value};

/// In the order of LLVM's numbers.
const UPDATES: [Rmw; 11] = [
    Rmw::Swap,
    Rmw::Add,
    Rmw::Sub,
    Rmw::And,
    Rmw::Nand,
    Rmw::Or,
    Rmw::Xor,
    Rmw::Max,
    Rmw::Min,
    Rmw::UnsignedMax,
    Rmw::UnsignedMin,
];

pub(super) const FULL_FENCE: Atomic = Atomic {
    size: 0,
    order: Order::SeqCst,
    failure: Order::Relaxed,
    rmw: Rmw::Swap,
    is_weak: false,
    role: Role::Ordinary,
};

fn order(number: u32) -> Order {
    match number {
        4 => Order::Acquire,
        5 => Order::Release,
        6 => Order::AcqRel,
        7 => Order::SeqCst,
        _ => Order::Relaxed,
    }
}

pub(super) fn acquires(atomic: Value) -> bool {
    order(atomic.orderings()[0]).acquires()
}

pub(super) fn is_relaxed(atomic: Value) -> bool {
    order(atomic.orderings()[0]) == Order::Relaxed
}

/// The value that a load is compared with, if that is all that it is for.
fn compared_with(load: Value) -> Option<Value> {
    let [compare] = load.users().collect::<Vec<_>>()[..] else { return None };
    let other = compare
        .operands()
        .find(|&it| it != load)
        .filter(|_| compare.opcode() == Opcode::Compare)?;
    // It must be there before the load is.
    let mut from_load = load.block()?.instructions().skip_while(|&it| it != load);
    (compare.block() == load.block() && from_load.all(|it| it != other)).then_some(other)
}

/// Whether the program makes the system call `membarrier`, which acts as a fence in every thread. Its
/// SeqCst compiler fences then stand for fences.
pub(super) fn uses_membarrier(module: &Module) -> bool {
    // Its number on x86-64 Linux, which every guest is for. This crate builds where `libc` has another.
    const MEMBARRIER: u64 = 324;
    let mut calls = module.function("syscall").into_iter().flat_map(Value::users);
    calls.any(|call| call.callee().is_some() && call.operand(0).as_number() == Some(MEMBARRIER))
}

pub(super) fn instrument(builder: &Builder<'_>, atomic: Value, uses_membarrier: bool) {
    let (mut role, is_in_std) = match roles::treatment(builder.context, atomic) {
        Treatment::Hooked { role, is_in_std } => (role, is_in_std),
        Treatment::Untracked => return,
        Treatment::Removed => {
            atomic.replace_uses(atomic.of().zero());
            return atomic.erase();
        }
    };
    let ([order, failure], opcode) = (atomic.orderings().map(order), atomic.opcode());
    let (word, void) = (builder.word, builder.context.void());
    if opcode == Opcode::Fence {
        let is_weak = atomic.is_single_thread() && !(uses_membarrier && order == Order::SeqCst);
        let how = Atomic { order, is_weak, ..FULL_FENCE };
        builder.call(hook::FENCE, void, &[word.constant(how.bits())]);
        return atomic.erase();
    }
    let (address, value) = match opcode {
        Opcode::Load => (atomic.operand(0), atomic),
        Opcode::Store => (atomic.operand(1), atomic.operand(0)),
        _ => (atomic.operand(0), atomic.operand(1)),
    };
    let size = builder.module.size_of(value.of());
    let rmw = if opcode == Opcode::Update { atomic.update_operation() } else { 0 };
    let Some(&rmw) = UPDATES.get(rmw as usize).filter(|_| size <= 8) else {
        return calls::refuse(builder, "an atomic operation on 16 bytes, or on a float");
    };
    let is_weak = opcode == Opcode::Exchange && atomic.is_weak() && !is_in_std;
    let expected = (role == Role::FutexCheck).then(|| compared_with(atomic)).flatten();
    if role == Role::FutexCheck && expected.is_none() {
        role = Role::Ordinary;
    }
    let how = word.constant(Atomic { size: size as u8, order, failure, rmw, is_weak, role }.bits());
    let result = match opcode {
        _ if let Some(expected) = expected => builder.narrow(
            builder.call(hook::UPDATE, word, &[address, how, builder.widen(expected)]),
            value.of(),
        ),
        Opcode::Load => builder.narrow(builder.call(hook::LOAD, word, &[address, how]), value.of()),
        Opcode::Store => {
            builder.call(hook::STORE, void, &[address, how, builder.widen(value)]);
            return atomic.erase();
        }
        Opcode::Update => {
            let old = builder.call(hook::UPDATE, word, &[address, how, builder.widen(value)]);
            if order == Order::SeqCst && roles::stands_for_a_fence(builder.context, atomic) {
                builder.call(hook::FENCE, void, &[word.constant(FULL_FENCE.bits())]);
            }
            builder.narrow(old, value.of())
        }
        _ => {
            let arguments = [address, how, builder.widen(value), builder.widen(atomic.operand(2))];
            let pair = builder.call(hook::EXCHANGE, builder.context.pair(word), &arguments);
            let old = builder.narrow(builder.field(pair, 0), value.of());
            let has_swapped = builder.narrow(builder.field(pair, 1), builder.context.int(1));
            builder.with_field(builder.with_field(atomic.of().zero(), 0, old), 1, has_swapped)
        }
    };
    atomic.replace_uses(result);
    atomic.erase();
}
