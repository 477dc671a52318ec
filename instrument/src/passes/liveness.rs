//! Which writes to a function's private variables one turn of a loop can hand to the next.
//!
//! A temporary often lives for as long as the whole loop, although each turn writes it before reading
//! it. Its first write changes memory, and yet leaves the thread as it was.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::base;
use super::loops::{self, Loop};
use crate::llvm::{Block, Module, Opcode, Value};

const WHOLE: Range<u64> = 0..u64::MAX;

/// What an instruction does with some bytes of a variable.
enum Use {
    Read(Range<u64>),
    /// It writes these, or some that are not known.
    Write(Option<Range<u64>>),
    /// The variable's life starts or ends.
    Undefine,
}

impl Use {
    /// Whether the value of these bytes is needed, if this use decides that.
    fn needs(&self, bytes: &Range<u64>) -> Option<bool> {
        match self {
            Self::Read(read) => (read.start < bytes.end && bytes.start < read.end).then_some(true),
            Self::Write(Some(new)) if new.start <= bytes.start && bytes.end <= new.end => {
                Some(false)
            }
            Self::Write(_) => None,
            Self::Undefine => Some(false),
        }
    }
}

/// The instructions in `loops` that write to one of the `private` variables, where what they write may
/// be read after the start of the next turn.
pub(super) fn carried_writes(
    module: &Module,
    function: Value,
    private: &FxHashSet<Value>,
    loops: &[Loop],
) -> FxHashSet<Value> {
    if loops.is_empty() {
        return FxHashSet::default();
    }
    let mut variables: FxHashMap<Value, Vec<(Value, Use)>> = FxHashMap::default();
    for instruction in function.instructions() {
        for (pointer, used) in uses(module, instruction) {
            if private.contains(&base(pointer)) {
                variables.entry(base(pointer)).or_default().push((instruction, used));
            }
        }
    }
    let predecessors = loops::predecessors(function);
    let mut carried = FxHashSet::default();
    for uses in variables.values() {
        for (write, used) in uses {
            let Use::Write(bytes) = used else { continue };
            let mut around = loops.iter().filter(|it| it.holds(*write)).peekable();
            if around.peek().is_some() {
                let live = live_in(uses, &bytes.clone().unwrap_or(WHOLE), &predecessors);
                carried.extend(around.any(|it| live.contains(&it.header)).then_some(*write));
            }
        }
    }
    carried
}

/// The blocks from whose start these bytes may be read before they are replaced. `uses` are in the
/// function's order.
fn live_in(
    uses: &[(Value, Use)],
    bytes: &Range<u64>,
    predecessors: &FxHashMap<Block, Vec<Block>>,
) -> FxHashSet<Block> {
    let mut is_needed: FxHashMap<Block, bool> = FxHashMap::default();
    for (instruction, used) in uses.iter().rev() {
        is_needed.extend(instruction.block().zip(used.needs(bytes)));
    }
    let mut stack: Vec<Block> = is_needed.iter().filter(|it| *it.1).map(|it| *it.0).collect();
    let mut live = FxHashSet::default();
    while let Some(block) = stack.pop() {
        if live.insert(block) {
            let earlier = predecessors.get(&block).into_iter().flatten();
            stack.extend(earlier.filter(|it| !is_needed.contains_key(it)));
        }
    }
    live
}

/// The pointers that an instruction goes through, in the order in which it does.
fn uses(module: &Module, instruction: Value) -> Vec<(Value, Use)> {
    let bytes = |pointer, size: Option<u64>| {
        offset(module, pointer).zip(size).map(|(start, size)| start..start.saturating_add(size))
    };
    let read = |pointer, size| (pointer, Use::Read(bytes(pointer, size).unwrap_or(WHOLE)));
    let write = |pointer, size| (pointer, Use::Write(bytes(pointer, size)));
    let operand = |index| instruction.operand(index);
    let size_of = |value: Value| Some(module.size_of(value.of()));
    match (instruction.opcode(), instruction.callee().map_or("", Value::name)) {
        (Opcode::Load, _) => vec![read(operand(0), size_of(instruction))],
        (Opcode::Store, _) => vec![write(operand(1), size_of(operand(0)))],
        (_, name) if name.starts_with("llvm.memset") => {
            vec![write(operand(0), operand(2).as_number())]
        }
        (_, name) if name.starts_with("llvm.mem") => {
            let size = operand(2).as_number();
            vec![read(operand(1), size), write(operand(0), size)]
        }
        (_, name) if name.starts_with("llvm.lifetime") => {
            instruction.arguments().map(|variable| (variable, Use::Undefine)).collect()
        }
        _ => Vec::new(),
    }
}

/// How far a pointer is from its [`base`], if that is fixed.
fn offset(module: &Module, pointer: Value) -> Option<u64> {
    if pointer.opcode() != Opcode::Offset {
        return Some(0);
    }
    let index = pointer.operand(1).as_number().filter(|_| pointer.operands().count() == 2)?;
    let own = index.checked_mul(module.size_of(pointer.indexed_type()))?;
    offset(module, pointer.operand(0))?.checked_add(own).filter(|&it| it <= i32::MAX as u64)
}
