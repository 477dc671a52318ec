//! Builds a cargo package's tests into *guests*: shared objects in which every access to memory, every
//! atomic operation and every call of the C library goes to the crate `runtime`. It needs only stable
//! Rust, and it changes no source.
//!
//! [`Build::run`] starts cargo with the running program as the wrapper of rustc and as the linker, so
//! that program must call [`run_as_tool`] first.
//!
//! 1. The wrapper has each crate compiled to LLVM bitcode, with no optimisation.
//! 2. The linker joins that with the bitcode that the toolchain ships inside std's libraries, using the
//!    toolchain's own LLVM. So std is instrumented like any other crate, and nothing stands in for it.
//! 3. The passes inline, insert the calls, and move statics and thread-locals to sections that the
//!    runtime resets.
//!
//! It works on Linux on x86-64, with a toolchain from rustup. Code in C or assembly is not linked: an
//! execution that calls it ends there, as one that cannot be controlled.

mod build;
mod linker;
mod llvm;
mod loom;
mod options;
mod passes;
mod wrapper;

use std::io;
use std::path::PathBuf;

pub use build::{Build, Built, TestTarget};
pub use options::{CargoOptions, Options, Targets};
pub use wrapper::run_as_tool;

/// Why no guest could be built.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Cargo has printed the reason.
    #[error("the instrumented build failed")]
    Build,
    /// Cargo cannot read the manifest.
    #[error(transparent)]
    Manifest(#[from] cargo_metadata::Error),
    /// This is not Linux on x86-64.
    #[error("programs can be instrumented only on Linux on x86-64")]
    Platform,
    /// The toolchain has no LLVM of its own in this folder.
    #[error("there is no libLLVM in {}; use a toolchain from rustup", .0.display())]
    NoLlvm(PathBuf),
    /// LLVM refused.
    #[error("LLVM: {0}")]
    Llvm(String),
    /// There is nothing to run.
    #[error("the program has no `main`")]
    NoMain,
    /// A file or a process failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}
