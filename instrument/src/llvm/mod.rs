//! As much of LLVM as the passes need. A process instruments one program and exits, so nothing that
//! LLVM hands out is ever freed.

mod api;
mod builder;
mod global;
mod value;

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::ptr::{null, null_mut};

use api::Ref;
pub(crate) use builder::Builder;
pub(crate) use value::{Block, Frame, Linkage, Opcode, Type, TypeKind, Value};

use crate::Error;

/// Constants of `llvm-c`.
const RETURN_STATUS: u32 = 2;
const LEAST_OPTIMISATION: u32 = 1;
const POSITION_INDEPENDENT: u32 = 2;
const OBJECT_FILE: u32 = 1;

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("it has no zero")
}

/// The text of a C string that LLVM gave.
fn text_of(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's strings end in a zero.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}

/// One LLVM context.
#[derive(Clone, Copy)]
pub(crate) struct Context(Ref);

impl Context {
    /// Loads the library at this path.
    pub(crate) fn new(library: &Path) -> Result<Self, Error> {
        api::load(library)
            .map_err(|error| Error::Llvm(format!("{}: {error}", library.display())))?;
        api::InitializeX86TargetInfo();
        api::InitializeX86Target();
        api::InitializeX86TargetMC();
        api::InitializeX86AsmPrinter();
        api::InitializeX86AsmParser();
        let context = api::ContextCreate();
        api::ContextSetDiscardValueNames(context, 1);
        Ok(Self(context))
    }

    /// Reads a module. If `is_lazy`, a function's body is read only when the function is linked.
    pub(crate) fn read(self, bitcode: &[u8], is_lazy: bool) -> Result<Module, Error> {
        let buffer = api::CreateMemoryBufferWithMemoryRangeCopy(
            bitcode.as_ptr(),
            bitcode.len(),
            c"".as_ptr(),
        );
        let read =
            if is_lazy { api::GetBitcodeModuleInContext2 } else { api::ParseBitcodeInContext2 };
        let mut module = null_mut();
        match read(self.0, buffer, &mut module) {
            0 => Ok(Module(module)),
            _ => Err(Error::Llvm("it cannot read the compiler's bitcode".to_owned())),
        }
    }

    pub(crate) fn int(self, bits: u32) -> Type {
        api::IntTypeInContext(self.0, bits)
    }

    pub(crate) fn void(self) -> Type {
        api::VoidTypeInContext(self.0)
    }

    pub(crate) fn pair(self, of: Type) -> Type {
        api::StructTypeInContext(self.0, [of, of].as_ptr(), 2, 0)
    }
}

pub(crate) struct Module(Ref);

impl Module {
    pub(crate) fn context(&self) -> Context {
        Context(api::GetModuleContext(self.0))
    }

    pub(crate) fn link(&self, other: Self) -> Result<(), Error> {
        match api::LinkModules2(self.0, other.0) {
            0 => Ok(()),
            _ => Err(Error::Llvm("it cannot link the crates".to_owned())),
        }
    }

    pub(crate) fn functions(&self) -> Vec<Value> {
        std::iter::successors(api::GetFirstFunction(self.0), |&it| api::GetNextFunction(it))
            .collect()
    }

    pub(crate) fn variables(&self) -> Vec<Value> {
        std::iter::successors(api::GetFirstGlobal(self.0), |&it| api::GetNextGlobal(it)).collect()
    }

    /// The functions, variables and aliases that it defines.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = Value> {
        let aliases = std::iter::successors(api::GetFirstGlobalAlias(self.0), |&it| {
            api::GetNextGlobalAlias(it)
        });
        let all = self.functions().into_iter().chain(self.variables()).chain(aliases);
        all.filter(|global| !global.is_declaration() && !global.name().starts_with("llvm."))
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value> {
        api::GetNamedFunction(self.0, c_text(name).as_ptr())
    }

    /// The function with this name, which is declared if there is none.
    pub(crate) fn declare(&self, name: &str, signature: Type) -> Value {
        self.function(name)
            .unwrap_or_else(|| api::AddFunction(self.0, c_text(name).as_ptr(), signature))
    }

    pub(crate) fn declare_variable(&self, name: &str, of: Type) -> Value {
        api::AddGlobal(self.0, of, c_text(name).as_ptr())
    }

    pub(crate) fn size_of(&self, of: Type) -> u64 {
        api::StoreSizeOfType(api::GetModuleDataLayout(self.0), of)
    }

    pub(crate) fn set_assembly(&self, text: &str) {
        api::SetModuleInlineAsm2(self.0, text.as_ptr(), text.len());
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub(crate) fn run_passes(&self, passes: &str) -> Result<(), Error> {
        let options = api::CreatePassBuilderOptions();
        let error = api::RunPasses(self.0, c_text(passes).as_ptr(), self.machine()?, options);
        if error.is_null() {
            Ok(())
        } else {
            Err(Error::Llvm(text_of(api::GetErrorMessage(error))))
        }
    }

    pub(crate) fn write_object(&self, path: &Path) -> Result<(), Error> {
        let (path, mut error) = (c_text(&path.to_string_lossy()), null());
        if api::VerifyModule(self.0, RETURN_STATUS, &mut error) != 0
            || api::TargetMachineEmitToFile(
                self.machine()?,
                self.0,
                path.as_ptr(),
                OBJECT_FILE,
                &mut error,
            ) != 0
        {
            return Err(Error::Llvm(text_of(error)));
        }
        Ok(())
    }

    /// The hooks are in place before code is generated, so optimising that cannot change what they see.
    fn machine(&self) -> Result<Ref, Error> {
        let (triple, mut target, mut error) = (api::GetTarget(self.0), null_mut(), null());
        if api::GetTargetFromTriple(triple, &mut target, &mut error) != 0 {
            return Err(Error::Llvm(text_of(error)));
        }
        let (cpu, features) = (c"x86-64".as_ptr(), c"".as_ptr());
        Ok(api::CreateTargetMachine(
            target,
            triple,
            cpu,
            features,
            LEAST_OPTIMISATION,
            POSITION_INDEPENDENT,
            0,
        ))
    }
}
