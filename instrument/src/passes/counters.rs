//! The variables of a loop that only count its turns, as a back-off's step does.

use runtime::abi::NO_LIMIT;
use rustc_hash::FxHashSet;

use super::loops::Loop;
use crate::llvm::{Opcode, TypeKind, Value};

/// A counter that is compared with more than this may count for ever, for all that we follow.
const LARGEST_LIMIT: u64 = 1 << 20;

/// Intrinsics that only compute.
const ARITHMETIC: [&str; 8] = [
    "llvm.uadd",
    "llvm.sadd",
    "llvm.usub",
    "llvm.ssub",
    "llvm.umul",
    "llvm.smul",
    "llvm.umin",
    "llvm.umax",
];

#[derive(Default)]
pub(super) struct Counters {
    /// They have at most 64 bits in all.
    pub(super) phis: Vec<Value>,
    /// The most turns for which they can change what the loop does.
    pub(super) limit: u64,
    /// Whether what follows the loop uses one of them.
    pub(super) is_used_afterwards: bool,
}

pub(super) fn bits(value: Value) -> u32 {
    match value.of().kind() {
        TypeKind::Integer(bits) => bits,
        _ => u32::MAX,
    }
}

pub(super) fn of(it: &Loop, all: &[Loop]) -> Counters {
    let (mut counters, mut free_bits) = (Counters::default(), 64);
    for phi in it.phis() {
        // A flag is no counter: it stops changing by itself.
        if (2..=free_bits).contains(&bits(phi))
            && let Some((limit, is_used_afterwards)) = limit(phi, it, all)
        {
            free_bits -= bits(phi);
            counters.phis.push(phi);
            counters.is_used_afterwards |= is_used_afterwards;
            counters.limit = counters.limit.max(limit);
        }
    }
    counters
}

/// The counter's limit, if all that the loops compute from it decides only branches of those that carry
/// it, and it takes in no value that the loop reads. And whether it is used after those loops.
fn limit(phi: Value, it: &Loop, all: &[Loop]) -> Option<(u64, bool)> {
    let is_afterwards =
        |value: Value| !all.iter().any(|outer| outer.holds(phi) && outer.holds(value));
    let mut is_used_afterwards = false;
    let (mut slice, mut stack, mut branches) = (FxHashSet::from_iter([phi]), vec![phi], Vec::new());
    while let Some(value) = stack.pop() {
        for user in value.users() {
            let callee = user.callee().filter(|callee| callee.is_function());
            match user.opcode() {
                Opcode::Call
                    if callee.is_some_and(|it| {
                        it.has_attribute("noreturn") || it.name() == "llvm.assume"
                    }) => {}
                _ if is_afterwards(user) => is_used_afterwards = true,
                Opcode::Branch => branches.push(user),
                Opcode::Call
                    if !ARITHMETIC
                        .iter()
                        .any(|name| callee.is_some_and(|it| it.name().starts_with(name))) =>
                {
                    return None;
                }
                Opcode::Call
                | Opcode::Arithmetic
                | Opcode::Cast
                | Opcode::Compare
                | Opcode::Phi
                | Opcode::Select
                | Opcode::Field => stack.extend(slice.insert(user).then_some(user)),
                _ => return None,
            }
        }
    }
    let carriers: Vec<&Loop> =
        all.iter().filter(|it| it.phis().any(|phi| slice.contains(&phi))).collect();
    if !branches.iter().all(|&branch| carriers.iter().any(|it| it.holds(branch))) {
        return None;
    }
    let is_condition = |value: Value| bits(value) == 1;
    let mut limit = 64;
    for &value in slice.iter().chain(&branches) {
        let is_compared =
            matches!(value.opcode(), Opcode::Compare | Opcode::Branch) || value == phi;
        let inputs = value
            .operands()
            .filter(|it| !slice.contains(it) && bits(*it) != u32::MAX && !is_condition(*it));
        for input in inputs.filter(|input| !input.is_undefined()) {
            match input.as_number() {
                Some(number) if number <= LARGEST_LIMIT => limit = limit.max(number + 2),
                Some(_) if !is_compared => {}
                // This is the index of an inner loop that pauses as often as the counter says.
                None if value.opcode() == Opcode::Compare
                    && input.opcode() == Opcode::Phi
                    && it.holds(input) => {}
                None if it.holds(input) => return None,
                _ => limit = NO_LIMIT,
            }
        }
    }
    Some((limit, is_used_afterwards))
}
