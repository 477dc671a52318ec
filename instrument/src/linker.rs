//! Acting as the compiler's linker: the crates' bitcode, std's included, becomes one guest.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use runtime::abi;

use crate::llvm::{Context, Linkage, Module};
use crate::{Error, passes};

const BITCODE_MAGIC: &[u8] = b"BC\xC0\xDE";

/// What a program is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Tests,
    /// What `qverify::main!` makes.
    Adapter,
    /// Nothing that we can run. It becomes an empty file.
    Other,
}

/// Links with the arguments that rustc gives to `cc`.
pub(crate) fn link(arguments: &[String], kind: Kind, racy_reads: &[String]) -> Result<(), Error> {
    if let [file] = arguments
        && let Some(file) = file.strip_prefix('@')
    {
        let text = fs::read_to_string(file)?.replace("\\ ", " ").replace("\\\\", "\\");
        return link(&text.lines().map(str::to_owned).collect::<Vec<_>>(), kind, racy_reads);
    }
    let output = arguments.iter().skip_while(|it| *it != "-o").nth(1).ok_or(Error::NoMain)?;
    let with_extension = |extension: &'static str| {
        arguments.iter().filter(move |it| it.ends_with(extension)).map(Path::new)
    };
    let Some(libraries) =
        with_extension(".rlib").find(|it| is_named(it, "libstd-")).and_then(Path::parent)
    else {
        return Ok(fs::write(output, [])?);
    };
    let context = Context::new(&llvm_library(libraries)?)?;

    let mut program: Option<Module> = None;
    for object in with_extension(".o") {
        if let Some(bitcode) = bitcode(&fs::read(object)?) {
            let module = context.read(bitcode, false)?;
            match &program {
                Some(program) => program.link(module)?,
                None => program = Some(module),
            }
        }
    }
    let Some(program) = program.filter(|_| kind != Kind::Other) else {
        return Ok(fs::write(output, [])?);
    };
    let (builtins, crates): (Vec<&Path>, Vec<&Path>) =
        with_extension(".rlib").partition(|it| is_named(it, "libcompiler_builtins-"));
    for rlib in crates {
        link_crate(&program, rlib)?;
    }
    passes::instrument(&program, kind == Kind::Adapter, racy_reads)?;

    let object = PathBuf::from(format!("{output}.o"));
    program.write_object(&object)?;
    let linked = Command::new(libraries.join("../bin/rust-lld"))
        .args(["-flavor", "gnu", "-shared", "-Bsymbolic", "--eh-frame-hdr", "-z", "noexecstack"])
        .arg(format!("--image-base={:#x}", abi::IMAGE_BASE))
        .arg(&object)
        .args(builtins)
        .args(["-o", output])
        .output()?;
    fs::remove_file(object)?;
    if linked.status.success() {
        Ok(())
    } else {
        Err(Error::Llvm(String::from_utf8_lossy(&linked.stderr).into()))
    }
}

fn is_named(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// The LLVM of the toolchain whose std is in the folder `libraries`.
fn llvm_library(libraries: &Path) -> Result<PathBuf, Error> {
    let folder = libraries.join("../../..");
    let mut files = fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
    files.find(|file| is_named(file, "libLLVM.so")).ok_or(Error::NoLlvm(folder))
}

/// The bitcode that an object file is, or that it carries beside its machine code, as std's do.
fn bitcode(object: &[u8]) -> Option<&[u8]> {
    if object.starts_with(BITCODE_MAGIC) {
        return Some(object);
    }
    object::File::parse(object).ok()?.section_by_name(".llvmbc")?.data().ok()
}

/// Takes from a crate what the program uses so far. rustc lists a crate before those that it depends
/// on, so only a symbol with a fixed name can be wanted later, and those are always taken.
fn link_crate(program: &Module, rlib: &Path) -> Result<(), Error> {
    let data = fs::read(rlib)?;
    let broken = |error: object::Error| Error::Llvm(format!("{}: {error}", rlib.display()));
    let mut units = Vec::new();
    for member in ArchiveFile::parse(&*data).map_err(broken)?.members() {
        let member = member.map_err(broken)?;
        if member.name().ends_with(b".rcgu.o") {
            units.extend(bitcode(member.data(&*data).map_err(broken)?));
        }
    }
    // Units of one crate call each other in any order.
    let is_lazy = units.len() == 1;
    for unit in units {
        let module = program.context().read(unit, true)?;
        for global in module.definitions().filter(|it| is_lazy && it.has_linkage(Linkage::External))
        {
            let name = global.name();
            if (name.starts_with("_ZN") || name.starts_with("_R")) && !name.contains("___rustc") {
                global.set_linkage(Linkage::LinkOnce);
            }
        }
        program.link(module)?;
    }
    Ok(())
}
