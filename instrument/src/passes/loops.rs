//! A call at the header of each loop that may wait for another thread. It says whether the loop's
//! variables have changed since the last turn.

use runtime::abi::{Arrival, LOOP_MARK_BYTES, hook};
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Summary;
use super::counters::{self, Counters};
use crate::llvm::{Block, Builder, Opcode, TypeKind, Value};

/// A natural loop.
#[derive(Clone)]
pub(super) struct Loop {
    pub(super) header: Block,
    pub(super) body: FxHashSet<Block>,
}

impl Loop {
    pub(super) fn holds(&self, value: Value) -> bool {
        value.block().is_some_and(|block| self.body.contains(&block))
    }

    /// Its variables.
    pub(super) fn phis(&self) -> impl Iterator<Item = Value> {
        self.header.instructions().take_while(|it| it.opcode() == Opcode::Phi)
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.body.iter().flat_map(|block| block.instructions())
    }
}

pub(super) fn predecessors(function: Value) -> FxHashMap<Block, Vec<Block>> {
    let mut predecessors: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    for block in function.blocks() {
        block.successors().for_each(|next| predecessors.entry(next).or_default().push(block));
    }
    predecessors
}

/// Gives the loops that it instrumented.
pub(super) fn instrument(builder: &Builder<'_>, function: Value, summary: &Summary) -> Vec<Loop> {
    let predecessors = predecessors(function);
    let all = find(function, &predecessors);
    let waiting: Vec<(&Loop, Counters)> = (all.iter())
        .filter_map(|it| {
            let hints = it.instructions().any(|instruction| summary.hints(instruction));
            let can_wait = it.instructions().any(|instruction| summary.observes(instruction))
                || it.phis().next().is_none();
            can_wait.then(|| (it, if hints { counters::of(it, &all) } else { Counters::default() }))
        })
        .collect();
    if !waiting.is_empty() {
        define_phis(function);
    }
    for (it, counters) in &waiting {
        add_hook(builder, function, it, counters, &predecessors[&it.header]);
    }
    waiting.into_iter().map(|(it, _)| it.clone()).collect()
}

fn find(function: Value, predecessors: &FxHashMap<Block, Vec<Block>>) -> Vec<Loop> {
    let Some(entry) = function.blocks().next() else { return Vec::new() };
    let mut latches: FxHashMap<Block, Vec<Block>> = FxHashMap::default();
    let mut is_open = FxHashMap::from_iter([(entry, true)]);
    let mut path = vec![(entry, entry.successors())];
    while let Some((block, successors)) = path.last_mut() {
        let block = *block;
        match successors.next().map(|next| (next, is_open.get(&next))) {
            Some((header, Some(true))) => latches.entry(header).or_default().push(block),
            Some((_, Some(false))) => {}
            Some((next, None)) => {
                is_open.insert(next, true);
                path.push((next, next.successors()));
            }
            None => {
                is_open.insert(block, false);
                path.pop();
            }
        }
    }
    let loops = function.blocks().filter_map(|header| {
        let (mut stack, mut body) = (latches.remove(&header)?, FxHashSet::from_iter([header]));
        while let Some(block) = stack.pop() {
            if body.insert(block) {
                stack.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        // A cycle that can be entered elsewhere than at its header is left alone.
        let is_landing = header.instructions().any(|it| it.opcode() == Opcode::LandingPad);
        (!body.contains(&entry) && !is_landing).then_some(Loop { header, body })
    });
    loops.collect()
}

/// Gives zero to each phi that could be undefined, or its turns would differ by chance.
fn define_phis(function: Value) {
    for phi in function.instructions().filter(|it| it.opcode() == Opcode::Phi) {
        for (index, _) in (0..).zip(phi.operands()).filter(|(_, value)| value.is_undefined()) {
            phi.set_operand(index, phi.of().zero());
        }
    }
}

fn add_hook(
    builder: &Builder<'_>,
    function: Value,
    it: &Loop,
    counters: &Counters,
    predecessors: &[Block],
) {
    let (word, flag) = (builder.word, builder.context.int(1));
    let phis: Vec<Value> = it.phis().collect();
    let first = it.header.instructions().nth(phis.len()).expect("a block ends in a terminator");
    let start = function.instructions().next().expect("it has a loop");
    builder.before(start, start);
    let mark = builder.stack_words(LOOP_MARK_BYTES as u64 / 8);

    let located = it.header.instructions().find(|it| it.frames(builder.context).next().is_some());
    builder.before(first, located.unwrap_or(first));
    let carry = |value: Value| {
        let phi = builder.phi(value.of());
        for &from in predecessors {
            phi.add_incoming(if it.body.contains(&from) { value } else { value.of().zero() }, from);
        }
        phi
    };
    let is_back_edge = carry(flag.constant(1));
    let others = phis.iter().filter(|phi| !counters.phis.contains(phi));
    let pairs: Vec<(Value, Value)> = others.map(|&phi| (phi, carry(phi))).collect();
    let has_changed = (pairs.into_iter())
        .fold(flag.zero(), |any, (now, before)| builder.or(any, differ(builder, now, before)));
    let arrival = |arrival: Arrival| word.constant(arrival as u64);
    let again = builder.select(has_changed, arrival(Arrival::Changed), arrival(Arrival::Unchanged));
    let arrival = builder.select(is_back_edge, again, arrival(Arrival::Entered));

    // The counters go in one word, and come back in one, because the runtime may turn them back.
    let (mut packed, mut used_bits, mut fields) = (word.zero(), 0, Vec::new());
    for &phi in &counters.phis {
        let copy = builder.freeze(phi.of().zero());
        packed = builder.or(packed, builder.shift_left(builder.widen(copy), used_bits));
        fields.push((phi, copy, used_bits));
        used_bits += counters::bits(phi);
    }
    let packed = builder.call(
        hook::TURN,
        word,
        &[
            mark,
            arrival,
            packed,
            word.constant(counters.limit),
            word.constant(counters.is_used_afterwards.into()),
        ],
    );
    for (phi, copy, shift) in fields {
        phi.replace_uses(builder.narrow(builder.shift_right(packed, shift), phi.of()));
        copy.set_operand(0, phi);
    }
}

fn differ(builder: &Builder<'_>, a: Value, b: Value) -> Value {
    let flag = builder.context.int(1);
    match a.of().kind() {
        TypeKind::Integer(_) | TypeKind::Pointer => {
            builder.differ(builder.freeze(a), builder.freeze(b))
        }
        TypeKind::Float => differ(builder, builder.widen(a), builder.widen(b)),
        TypeKind::Struct(fields) => (0..fields).fold(flag.zero(), |any, index| {
            builder.or(any, differ(builder, builder.field(a, index), builder.field(b, index)))
        }),
        TypeKind::Other => flag.constant(1),
    }
}
