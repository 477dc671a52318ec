//! The functions of LLVM's C interface that we call, from the library that the toolchain ships.

#![expect(non_snake_case, reason = "they have LLVM's names, without the prefix")]

use std::ffi::{c_char, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

use super::{Block, Type, Value};

/// Any other object of LLVM's.
pub(super) type Ref = *mut c_void;
type Text = *const c_char;
type Bool = i32;

static API: OnceLock<Api> = OnceLock::new();

/// Loads the library, once for the process.
pub(super) fn load(path: &Path) -> Result<(), libloading::Error> {
    // SAFETY: it is the library that the compiler itself runs on.
    let library = Box::leak(Box::new(unsafe { Library::new(path) }?));
    let api = Api::of(library)?;
    API.get_or_init(|| api);
    Ok(())
}

macro_rules! api {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        struct Api {
            $($name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        impl Api {
            fn of(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of the headers in `llvm-c`, which are stable.
                unsafe { Ok(Self { $($name: *library.get(concat!("LLVM", stringify!($name)))?,)* }) }
            }
        }

        $(
            /// LLVM trusts its caller. The wrappers beside this module pass it only its own live
            /// objects, of the kind that each function expects.
            pub(super) fn $name($($argument: $type),*) $(-> $result)? {
                // SAFETY: see above.
                unsafe { (API.get().expect("LLVM is loaded first").$name)($($argument),*) }
            }
        )*
    };
}

api! {
    fn InitializeX86TargetInfo();
    fn InitializeX86Target();
    fn InitializeX86TargetMC();
    fn InitializeX86AsmPrinter();
    fn InitializeX86AsmParser();
    fn GetTargetFromTriple(triple: Text, target: &mut Ref, error: &mut Text) -> Bool;
    fn CreateTargetMachine(target: Ref, triple: Text, cpu: Text, features: Text, level: u32, relocation: u32, code_model: u32) -> Ref;
    fn TargetMachineEmitToFile(machine: Ref, module: Ref, path: Text, kind: u32, error: &mut Text) -> Bool;
    fn CreatePassBuilderOptions() -> Ref;
    fn RunPasses(module: Ref, passes: Text, machine: Ref, options: Ref) -> Ref;
    fn GetErrorMessage(error: Ref) -> Text;
    fn VerifyModule(module: Ref, action: u32, error: &mut Text) -> Bool;

    fn ContextCreate() -> Ref;
    fn ContextSetDiscardValueNames(context: Ref, discard: Bool);
    fn CreateMemoryBufferWithMemoryRangeCopy(data: *const u8, len: usize, name: Text) -> Ref;
    fn ParseBitcodeInContext2(context: Ref, buffer: Ref, module: &mut Ref) -> Bool;
    fn GetBitcodeModuleInContext2(context: Ref, buffer: Ref, module: &mut Ref) -> Bool;
    fn LinkModules2(into: Ref, from: Ref) -> Bool;
    fn GetModuleContext(module: Ref) -> Ref;
    fn GetTarget(module: Ref) -> Text;
    fn GetModuleDataLayout(module: Ref) -> Ref;
    fn SetModuleInlineAsm2(module: Ref, text: *const u8, len: usize);
    fn GetFirstFunction(module: Ref) -> Option<Value>;
    fn GetNextFunction(function: Value) -> Option<Value>;
    fn GetFirstGlobal(module: Ref) -> Option<Value>;
    fn GetNextGlobal(global: Value) -> Option<Value>;
    fn GetFirstGlobalAlias(module: Ref) -> Option<Value>;
    fn GetNextGlobalAlias(alias: Value) -> Option<Value>;
    fn GetNamedFunction(module: Ref, name: Text) -> Option<Value>;
    fn AddFunction(module: Ref, name: Text, signature: Type) -> Value;
    fn AddGlobal(module: Ref, of: Type, name: Text) -> Value;

    fn IntTypeInContext(context: Ref, bits: u32) -> Type;
    fn VoidTypeInContext(context: Ref) -> Type;
    fn StructTypeInContext(context: Ref, fields: *const Type, count: u32, packed: Bool) -> Type;
    fn ArrayType2(of: Type, count: u64) -> Type;
    fn FunctionType(result: Type, parameters: *const Type, count: u32, variadic: Bool) -> Type;
    fn GetTypeKind(of: Type) -> u32;
    fn GetIntTypeWidth(of: Type) -> u32;
    fn CountStructElementTypes(of: Type) -> u32;
    fn StoreSizeOfType(layout: Ref, of: Type) -> u64;
    fn ConstInt(of: Type, value: u64, extend: Bool) -> Value;
    fn ConstNull(of: Type) -> Value;
    fn ConstIntGetZExtValue(constant: Value) -> u64;

    fn TypeOf(value: Value) -> Type;
    fn GetValueKind(value: Value) -> u32;
    fn GetValueName2(value: Value, len: &mut usize) -> *const u8;
    fn SetValueName2(value: Value, name: *const u8, len: usize);
    fn ReplaceAllUsesWith(old: Value, new: Value);
    fn GetFirstUse(value: Value) -> Ref;
    fn GetNextUse(edge: Ref) -> Ref;
    fn GetUser(edge: Ref) -> Value;
    fn GetNumOperands(user: Value) -> u32;
    fn GetOperand(user: Value, index: u32) -> Option<Value>;
    fn SetOperand(user: Value, index: u32, value: Value);
    fn IsConstant(value: Value) -> Bool;
    fn IsUndef(value: Value) -> Bool;
    fn GetConstOpcode(expression: Value) -> u32;
    fn GetInlineAsmAsmString(assembly: Value, len: &mut usize) -> *const u8;

    fn IsDeclaration(global: Value) -> Bool;
    fn GetLinkage(global: Value) -> u32;
    fn SetLinkage(global: Value, linkage: u32);
    fn SetVisibility(global: Value, visibility: u32);
    fn GlobalGetValueType(global: Value) -> Type;
    fn IsGlobalConstant(global: Value) -> Bool;
    fn IsThreadLocal(global: Value) -> Bool;
    fn SetThreadLocal(global: Value, is: Bool);
    fn GetSection(global: Value) -> Text;
    fn SetSection(global: Value, section: Text);
    fn SetComdat(global: Value, comdat: Ref);
    fn GetEnumAttributeKindForName(name: *const u8, len: usize) -> u32;
    fn CreateEnumAttribute(context: Ref, kind: u32, value: u64) -> Ref;
    fn AddAttributeAtIndex(function: Value, index: u32, attribute: Ref);
    fn GetEnumAttributeAtIndex(function: Value, index: u32, kind: u32) -> Ref;
    fn RemoveEnumAttributeAtIndex(function: Value, index: u32, kind: u32);
    fn AddCallSiteAttribute(call: Value, index: u32, attribute: Ref);
    fn RemoveCallSiteEnumAttribute(call: Value, index: u32, kind: u32);
    fn AddTargetDependentFunctionAttr(function: Value, key: Text, value: Text);
    fn GetSubprogram(function: Value) -> Ref;

    fn GetFirstBasicBlock(function: Value) -> Option<Block>;
    fn GetNextBasicBlock(block: Block) -> Option<Block>;
    fn GetFirstInstruction(block: Block) -> Option<Value>;
    fn GetNextInstruction(instruction: Value) -> Option<Value>;
    fn GetBasicBlockTerminator(block: Block) -> Value;
    fn GetNumSuccessors(terminator: Value) -> u32;
    fn GetSuccessor(terminator: Value, index: u32) -> Block;
    fn GetInstructionParent(instruction: Value) -> Block;
    fn GetInstructionOpcode(value: Value) -> u32;
    fn InstructionEraseFromParent(instruction: Value);
    fn GetCalledValue(call: Value) -> Value;
    fn GetNumArgOperands(call: Value) -> u32;
    fn GetAllocatedType(alloca: Value) -> Type;
    fn GetGEPSourceElementType(offset: Value) -> Type;
    fn SetAlignment(value: Value, bytes: u32);
    fn GetVolatile(access: Value) -> Bool;
    fn GetWeak(exchange: Value) -> Bool;
    fn GetOrdering(access: Value) -> u32;
    fn GetCmpXchgSuccessOrdering(exchange: Value) -> u32;
    fn GetCmpXchgFailureOrdering(exchange: Value) -> u32;
    fn GetAtomicRMWBinOp(update: Value) -> u32;
    fn IsAtomicSingleThread(access: Value) -> Bool;
    fn AddIncoming(phi: Value, values: &Value, blocks: &Block, count: u32);
    fn GetMDKindIDInContext(context: Ref, name: *const u8, len: u32) -> u32;
    fn GetMetadata(instruction: Value, kind: u32) -> Option<Value>;

    fn InstructionGetDebugLoc(instruction: Value) -> Ref;
    fn DILocationGetScope(location: Ref) -> Ref;
    fn DILocationGetInlinedAt(location: Ref) -> Ref;
    fn DIScopeGetFile(scope: Ref) -> Ref;
    fn DIFileGetFilename(file: Ref, len: &mut u32) -> *const u8;
    fn DIFileGetDirectory(file: Ref, len: &mut u32) -> *const u8;
    fn MetadataAsValue(context: Ref, metadata: Ref) -> Value;
    fn GetMDString(string: Value, len: &mut u32) -> *const u8;

    fn CreateBuilderInContext(context: Ref) -> Ref;
    fn PositionBuilderBefore(builder: Ref, instruction: Value);
    fn SetCurrentDebugLocation2(builder: Ref, location: Ref);
    fn BuildCall2(builder: Ref, signature: Type, callee: Value, arguments: *const Value, count: u32, name: Text) -> Value;
    fn BuildCast(builder: Ref, opcode: u32, value: Value, to: Type, name: Text) -> Value;
    fn BuildIntCast2(builder: Ref, value: Value, to: Type, signed: Bool, name: Text) -> Value;
    fn BuildBinOp(builder: Ref, opcode: u32, left: Value, right: Value, name: Text) -> Value;
    fn BuildICmp(builder: Ref, predicate: u32, left: Value, right: Value, name: Text) -> Value;
    fn BuildSelect(builder: Ref, condition: Value, then: Value, otherwise: Value, name: Text) -> Value;
    fn BuildFreeze(builder: Ref, value: Value, name: Text) -> Value;
    fn BuildExtractValue(builder: Ref, aggregate: Value, index: u32, name: Text) -> Value;
    fn BuildInsertValue(builder: Ref, aggregate: Value, field: Value, index: u32, name: Text) -> Value;
    fn BuildLoad2(builder: Ref, of: Type, pointer: Value, name: Text) -> Value;
    fn BuildStore(builder: Ref, value: Value, pointer: Value) -> Value;
    fn BuildAlloca(builder: Ref, of: Type, name: Text) -> Value;
    fn BuildPhi(builder: Ref, of: Type, name: Text) -> Value;
    fn BuildGlobalString(builder: Ref, text: Text, name: Text) -> Value;
}
