//! Inserting instructions.

use std::ffi::c_char;

use super::api::{self, Ref};
use super::{Context, Module, Type, TypeKind, Value, c_text};

const UNNAMED: *const c_char = c"".as_ptr();

/// Opcodes and a predicate of `llvm-c`.
const ADD: u32 = 8;
const SHIFT_LEFT: u32 = 20;
const SHIFT_RIGHT: u32 = 21;
const OR: u32 = 24;
const POINTER_TO_INT: u32 = 39;
const INT_TO_POINTER: u32 = 40;
const BIT_CAST: u32 = 41;
const NOT_EQUAL: u32 = 33;

pub(crate) struct Builder<'a> {
    raw: Ref,
    pub(crate) module: &'a Module,
    pub(crate) context: Context,
    /// The 64-bit integer type, in which hooks take all that is not a pointer.
    pub(crate) word: Type,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        let context = module.context();
        Self { raw: api::CreateBuilderInContext(context.0), module, context, word: context.int(64) }
    }

    /// Inserts from now on before `instruction`, at the place in the source of `like`.
    pub(crate) fn before(&self, instruction: Value, like: Value) {
        api::PositionBuilderBefore(self.raw, instruction);
        api::SetCurrentDebugLocation2(self.raw, api::InstructionGetDebugLoc(like));
    }

    /// Inserts from now on after an instruction that does not end its block, at its place in the source.
    pub(crate) fn after(&self, instruction: Value) {
        self.before(api::GetNextInstruction(instruction).expect("its block goes on"), instruction);
    }

    /// Calls an outside function that does not unwind.
    pub(crate) fn call(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let signature = result.taking(&arguments.iter().map(|it| it.of()).collect::<Vec<_>>());
        let callee = self.module.declare(name, signature);
        callee.add_attribute(self.context, "nounwind");
        api::BuildCall2(
            self.raw,
            signature,
            callee,
            arguments.as_ptr(),
            arguments.len() as u32,
            UNNAMED,
        )
    }

    /// An integer, a pointer or a float of at most 64 bits, as a word.
    pub(crate) fn widen(&self, value: Value) -> Value {
        let bits = self.context.int(8 * self.module.size_of(value.of()) as u32);
        let integer = match value.of().kind() {
            TypeKind::Pointer => api::BuildCast(self.raw, POINTER_TO_INT, value, bits, UNNAMED),
            TypeKind::Integer(_) => value,
            _ => api::BuildCast(self.raw, BIT_CAST, value, bits, UNNAMED),
        };
        api::BuildIntCast2(self.raw, integer, self.word, 0, UNNAMED)
    }

    /// The reverse of [`widen`](Self::widen).
    pub(crate) fn narrow(&self, word: Value, to: Type) -> Value {
        match to.kind() {
            TypeKind::Pointer => api::BuildCast(self.raw, INT_TO_POINTER, word, to, UNNAMED),
            TypeKind::Integer(_) => api::BuildIntCast2(self.raw, word, to, 0, UNNAMED),
            _ => {
                let bits = self.narrow(word, self.context.int(8 * self.module.size_of(to) as u32));
                api::BuildCast(self.raw, BIT_CAST, bits, to, UNNAMED)
            }
        }
    }

    pub(crate) fn add(&self, a: Value, b: Value) -> Value {
        api::BuildBinOp(self.raw, ADD, a, b, UNNAMED)
    }

    pub(crate) fn or(&self, a: Value, b: Value) -> Value {
        api::BuildBinOp(self.raw, OR, a, b, UNNAMED)
    }

    pub(crate) fn shift_left(&self, word: Value, bits: u32) -> Value {
        api::BuildBinOp(self.raw, SHIFT_LEFT, word, self.word.constant(bits.into()), UNNAMED)
    }

    pub(crate) fn shift_right(&self, word: Value, bits: u32) -> Value {
        api::BuildBinOp(self.raw, SHIFT_RIGHT, word, self.word.constant(bits.into()), UNNAMED)
    }

    /// Whether two integers or pointers differ.
    pub(crate) fn differ(&self, a: Value, b: Value) -> Value {
        api::BuildICmp(self.raw, NOT_EQUAL, a, b, UNNAMED)
    }

    pub(crate) fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        api::BuildSelect(self.raw, condition, then, otherwise, UNNAMED)
    }

    pub(crate) fn freeze(&self, value: Value) -> Value {
        api::BuildFreeze(self.raw, value, UNNAMED)
    }

    pub(crate) fn field(&self, aggregate: Value, index: u32) -> Value {
        api::BuildExtractValue(self.raw, aggregate, index, UNNAMED)
    }

    pub(crate) fn with_field(&self, aggregate: Value, index: u32, field: Value) -> Value {
        api::BuildInsertValue(self.raw, aggregate, field, index, UNNAMED)
    }

    pub(crate) fn load_word(&self, pointer: Value) -> Value {
        api::BuildLoad2(self.raw, self.word, pointer, UNNAMED)
    }

    pub(crate) fn store(&self, value: Value, pointer: Value) {
        api::BuildStore(self.raw, value, pointer);
    }

    pub(crate) fn stack_words(&self, count: u64) -> Value {
        let space = api::BuildAlloca(self.raw, self.word.array(count), UNNAMED);
        api::SetAlignment(space, 8);
        space
    }

    pub(crate) fn phi(&self, of: Type) -> Value {
        api::BuildPhi(self.raw, of, UNNAMED)
    }

    pub(crate) fn string(&self, text: &str) -> Value {
        api::BuildGlobalString(self.raw, c_text(text).as_ptr(), UNNAMED)
    }
}
