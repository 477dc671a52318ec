//! Values, types and basic blocks.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::Context;
use super::api::{self, Ref};

/// The index of a function's own attributes.
pub(super) const FUNCTION: u32 = u32::MAX;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(NonNull<c_void>);

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type(NonNull<c_void>);

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block(NonNull<c_void>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opcode {
    Branch,
    Arithmetic,
    Cast,
    Alloca,
    Load,
    Store,
    Offset,
    Compare,
    Phi,
    Call,
    Select,
    Field,
    Fence,
    Exchange,
    Update,
    LandingPad,
    /// Another instruction, or none.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypeKind {
    Integer(u32),
    Pointer,
    Float,
    Struct(u32),
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum Linkage {
    External = 0,
    /// It is linked only if something uses it.
    LinkOnce = 3,
    Internal = 8,
    ExternalWeak = 12,
}

/// A function that an instruction was written in.
pub(crate) struct Frame {
    pub(crate) file: String,
    /// Without its path, and with its generic arguments.
    pub(crate) function: &'static str,
}

fn borrowed(text: *const u8, len: usize) -> &'static str {
    if len == 0 {
        return "";
    }
    // SAFETY: LLVM gave these bytes, and keeps them until their owner is renamed or erased.
    str::from_utf8(unsafe { std::slice::from_raw_parts(text, len) }).unwrap_or("")
}

pub(super) fn file_of(scope: Ref) -> String {
    let file = api::DIScopeGetFile(scope);
    let read = |part: fn(Ref, &mut u32) -> *const u8| {
        let mut len = 0;
        if file.is_null() { "" } else { borrowed(part(file, &mut len), len as usize) }
    };
    match read(api::DIFileGetFilename) {
        name if name.starts_with('/') => name.to_owned(),
        name => format!("{}/{name}", read(api::DIFileGetDirectory)),
    }
}

pub(super) fn attribute(name: &str) -> u32 {
    api::GetEnumAttributeKindForName(name.as_ptr(), name.len())
}

impl Type {
    pub(crate) fn kind(self) -> TypeKind {
        match api::GetTypeKind(self) {
            1..=3 => TypeKind::Float,
            8 => TypeKind::Integer(api::GetIntTypeWidth(self)),
            10 => TypeKind::Struct(api::CountStructElementTypes(self)),
            12 => TypeKind::Pointer,
            _ => TypeKind::Other,
        }
    }

    pub(crate) fn constant(self, value: u64) -> Value {
        api::ConstInt(self, value, 0)
    }

    pub(crate) fn zero(self) -> Value {
        api::ConstNull(self)
    }

    pub(crate) fn array(self, count: u64) -> Self {
        api::ArrayType2(self, count)
    }

    /// The type of a function that returns this.
    pub(crate) fn taking(self, parameters: &[Self]) -> Self {
        api::FunctionType(self, parameters.as_ptr(), parameters.len() as u32, 0)
    }
}

impl Block {
    pub(crate) fn instructions(self) -> impl Iterator<Item = Value> {
        std::iter::successors(api::GetFirstInstruction(self), |&it| api::GetNextInstruction(it))
    }

    pub(crate) fn successors(self) -> impl Iterator<Item = Self> {
        let last = api::GetBasicBlockTerminator(self);
        (0..api::GetNumSuccessors(last)).map(move |index| api::GetSuccessor(last, index))
    }
}

/// Any value.
impl Value {
    pub(crate) fn name(self) -> &'static str {
        let mut len = 0;
        borrowed(api::GetValueName2(self, &mut len), len)
    }

    pub(crate) fn rename(self, name: &str) {
        api::SetValueName2(self, name.as_ptr(), name.len());
    }

    pub(crate) fn of(self) -> Type {
        api::TypeOf(self)
    }

    pub(crate) fn users(self) -> impl Iterator<Item = Self> {
        let present = |edge: Ref| Some(edge).filter(|edge| !edge.is_null());
        let edges = std::iter::successors(present(api::GetFirstUse(self)), move |&it| {
            present(api::GetNextUse(it))
        });
        edges.map(api::GetUser)
    }

    pub(crate) fn replace_uses(self, new: Self) {
        api::ReplaceAllUsesWith(self, new);
    }

    pub(crate) fn is_constant(self) -> bool {
        api::IsConstant(self) != 0
    }

    pub(crate) fn is_undefined(self) -> bool {
        api::IsUndef(self) != 0
    }

    pub(crate) fn is_function(self) -> bool {
        api::GetValueKind(self) == 5
    }

    pub(crate) fn is_variable(self) -> bool {
        api::GetValueKind(self) == 8
    }

    pub(crate) fn as_number(self) -> Option<u64> {
        let fits = matches!(self.of().kind(), TypeKind::Integer(..=64)) && self.is_constant();
        let is_plain = || !self.is_undefined() && api::GetValueKind(self) != 10;
        (fits && is_plain()).then(|| api::ConstIntGetZExtValue(self))
    }

    /// Its text, if it is inline assembly.
    pub(crate) fn assembly(self) -> Option<&'static str> {
        let is_assembly = api::GetValueKind(self) == 23;
        let mut len = 0;
        is_assembly.then(|| borrowed(api::GetInlineAsmAsmString(self, &mut len), len))
    }

    pub(crate) fn opcode(self) -> Opcode {
        let is_expression = api::GetValueKind(self) == 10;
        match if is_expression {
            api::GetConstOpcode(self)
        } else {
            api::GetInstructionOpcode(self)
        } {
            2 | 3 => Opcode::Branch,
            8..=25 | 68 => Opcode::Arithmetic,
            26 => Opcode::Alloca,
            27 => Opcode::Load,
            28 => Opcode::Store,
            29 => Opcode::Offset,
            30..=32 => Opcode::Cast,
            42 => Opcode::Compare,
            44 => Opcode::Phi,
            5 | 45 | 67 => Opcode::Call,
            46 => Opcode::Select,
            53 | 54 => Opcode::Field,
            55 => Opcode::Fence,
            56 => Opcode::Exchange,
            57 => Opcode::Update,
            59 => Opcode::LandingPad,
            _ => Opcode::Other,
        }
    }
}

/// Instructions.
impl Value {
    pub(crate) fn operand(self, index: u32) -> Self {
        api::GetOperand(self, index).expect("an instruction has no empty operand")
    }

    pub(crate) fn operands(self) -> impl Iterator<Item = Self> {
        (0..api::GetNumOperands(self)).map(move |index| self.operand(index))
    }

    pub(crate) fn set_operand(self, index: u32, value: Self) {
        api::SetOperand(self, index, value);
    }

    /// The block of an instruction, or none for another value.
    pub(crate) fn block(self) -> Option<Block> {
        (api::GetInstructionOpcode(self) != 0).then(|| api::GetInstructionParent(self))
    }

    pub(crate) fn erase(self) {
        api::InstructionEraseFromParent(self);
    }

    /// What it calls, if it is a call.
    pub(crate) fn callee(self) -> Option<Self> {
        (self.opcode() == Opcode::Call).then(|| api::GetCalledValue(self))
    }

    pub(crate) fn arguments(self) -> impl Iterator<Item = Self> {
        self.operands().take(api::GetNumArgOperands(self) as usize)
    }

    pub(crate) fn add_call_attribute(self, context: Context, name: &str) {
        let attribute = api::CreateEnumAttribute(context.0, attribute(name), 0);
        api::AddCallSiteAttribute(self, FUNCTION, attribute);
    }

    pub(crate) fn remove_call_attribute(self, name: &str) {
        api::RemoveCallSiteEnumAttribute(self, FUNCTION, attribute(name));
    }

    pub(crate) fn allocated_type(self) -> Type {
        api::GetAllocatedType(self)
    }

    /// The type of the elements that an offset counts in.
    pub(crate) fn indexed_type(self) -> Type {
        api::GetGEPSourceElementType(self)
    }

    pub(crate) fn is_volatile(self) -> bool {
        api::GetVolatile(self) != 0
    }

    pub(crate) fn is_weak(self) -> bool {
        api::GetWeak(self) != 0
    }

    pub(crate) fn is_single_thread(self) -> bool {
        api::IsAtomicSingleThread(self) != 0
    }

    /// LLVM's numbers for its ordering and its ordering on failure. A plain access has 0.
    pub(crate) fn orderings(self) -> [u32; 2] {
        match self.opcode() {
            Opcode::Exchange => {
                [api::GetCmpXchgSuccessOrdering(self), api::GetCmpXchgFailureOrdering(self)]
            }
            Opcode::Load | Opcode::Store | Opcode::Update | Opcode::Fence => {
                [api::GetOrdering(self), 0]
            }
            _ => [0, 0],
        }
    }

    pub(crate) fn update_operation(self) -> u32 {
        api::GetAtomicRMWBinOp(self)
    }

    pub(crate) fn add_incoming(self, value: Self, from: Block) {
        api::AddIncoming(self, &value, &from, 1);
    }

    pub(crate) fn has_metadata(self, context: Context, kind: &str) -> bool {
        api::GetMetadata(
            self,
            api::GetMDKindIDInContext(context.0, kind.as_ptr(), kind.len() as u32),
        )
        .is_some()
    }

    /// The functions that it was written in and inlined into, the innermost first.
    pub(crate) fn frames(self, context: Context) -> impl Iterator<Item = Frame> {
        let present = |location: Ref| Some(location).filter(|location| !location.is_null());
        let first = present(api::InstructionGetDebugLoc(self));
        let locations =
            std::iter::successors(first, move |&it| present(api::DILocationGetInlinedAt(it)));
        locations.map(api::DILocationGetScope).map(move |scope| {
            // A lexical block has a file and a parent. A function has its name after those.
            let mut node = api::MetadataAsValue(context.0, scope);
            while api::GetNumOperands(node) == 2 {
                node = node.operand(1);
            }
            let mut len = 0;
            let name = api::GetOperand(node, 2)
                .map(|name| borrowed(api::GetMDString(name, &mut len), len as usize));
            Frame { file: file_of(scope), function: name.unwrap_or("") }
        })
    }
}
