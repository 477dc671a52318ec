//! A call before each plain access to memory that another thread might reach.

use runtime::abi::hook;
use rustc_hash::FxHashSet;

use super::loops::Loop;
use super::roles::{self, Racing};
use crate::llvm::{Builder, Opcode, Value};

/// The variable or other pointer that a pointer is an offset from.
pub(super) fn base(mut pointer: Value) -> Value {
    while pointer.opcode() == Opcode::Offset {
        pointer = pointer.operand(0);
    }
    pointer
}

/// The stack variables whose address goes nowhere.
pub(super) fn private_variables(instructions: &[Value]) -> FxHashSet<Value> {
    fn stays_private(pointer: Value) -> bool {
        pointer.users().all(|user| match user.opcode() {
            _ if user.orderings()[0] != 0 => false,
            Opcode::Load => true,
            Opcode::Store => user.operand(0) != pointer,
            Opcode::Offset => stays_private(user),
            _ => user.callee().is_some_and(|callee| {
                callee.name().starts_with("llvm.mem") || callee.name().starts_with("llvm.lifetime")
            }),
        })
    }
    instructions
        .iter()
        .copied()
        .filter(|&it| it.opcode() == Opcode::Alloca && stays_private(it))
        .collect()
}

/// Instruments the plain accesses of one function.
pub(super) struct Plain<'a> {
    pub(super) builder: &'a Builder<'a>,
    pub(super) private: &'a FxHashSet<Value>,
    /// The loops that may wait, and the private writes that can make one of their turns count.
    pub(super) loops: &'a [Loop],
    pub(super) carried: &'a FxHashSet<Value>,
    pub(super) racy_reads: &'a [String],
    /// Whether it is a function of the harness that needs none of these calls.
    pub(super) is_unwatched: bool,
}

impl Plain<'_> {
    pub(super) fn load_or_store(&self, access: Value) {
        let size =
            |value: Value| self.builder.word.constant(self.builder.module.size_of(value.of()));
        if access.opcode() == Opcode::Store {
            self.write(access, 1, size(access.operand(0)));
        } else if !access.has_metadata(self.builder.context, "invariant.load") {
            self.read(access, 0, size(access), access.is_volatile());
        }
    }

    /// The instruction reads through its operand with this index.
    pub(super) fn read(&self, access: Value, index: u32, size: Value, is_volatile: bool) {
        let (builder, address) = (self.builder, access.operand(index));
        if self.is_unwatched
            || base(address).is_read_only()
            || self.private.contains(&base(address))
            || roles::is_private_to_std(builder.context, access)
        {
            return;
        }
        let arguments = [address, builder.widen(size)];
        let racing = || roles::racing(builder.context, access, "read_volatile", self.racy_reads);
        let hook = match is_volatile.then(racing).flatten() {
            Some(Racing::Checked) => hook::VOLATILE_READ,
            Some(Racing::Trusted) => hook::RACY_READ,
            None => {
                builder.call(hook::READ, builder.context.void(), &arguments);
                return;
            }
        };
        access.set_operand(index, builder.call(hook, address.of(), &arguments));
    }

    /// The instruction writes through its operand with this index.
    pub(super) fn write(&self, access: Value, index: u32, size: Value) {
        let (builder, address) = (self.builder, access.operand(index));
        if self.is_unwatched
            || (self.private.contains(&base(address)) && !self.carried.contains(&access))
            || roles::is_private_to_std(builder.context, access)
        {
            return;
        }
        let (arguments, void) = ([address, builder.widen(size)], builder.context.void());
        // `AtomicCell`'s writes are not volatile.
        let racing = roles::racing(builder.context, access, "write_volatile", self.racy_reads)
            .filter(|_| !self.private.contains(&base(address)));
        let hook = match racing {
            Some(Racing::Checked) => {
                let staged = builder.call(hook::VOLATILE_STAGE, address.of(), &arguments);
                access.set_operand(index, staged);
                builder.after(access);
                hook::VOLATILE_WRITE
            }
            Some(Racing::Trusted) => hook::RACY_WRITE,
            None => hook::WRITE,
        };
        builder.call(hook, void, &arguments);
    }

    pub(super) fn end_of_variable(&self, end: Value, variable: Value) {
        let is_in_loop = self.loops.iter().any(|it| it.holds(end));
        let matters = match self.private.contains(&variable) {
            true => is_in_loop && self.is_carried(variable),
            false => is_in_loop || !roles::is_private_to_std(self.builder.context, end),
        };
        if variable.opcode() == Opcode::Alloca && matters && !self.is_unwatched {
            let builder = self.builder;
            let size = builder.word.constant(builder.module.size_of(variable.allocated_type()));
            builder.call(hook::END, builder.context.void(), &[variable, size]);
        }
    }

    fn is_carried(&self, pointer: Value) -> bool {
        pointer.users().any(|user| {
            self.carried.contains(&user)
                || (user.opcode() == Opcode::Offset && self.is_carried(user))
        })
    }
}
