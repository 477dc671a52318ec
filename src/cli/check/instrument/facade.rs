use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::wrapper::INSTRUMENTING;
use super::{Package, output, rustc};

pub(super) const LIBRARIES: [&str; 2] = ["core", "std"];

/// The compiled stand-ins for `core` and `std`.
#[derive(Serialize, Deserialize)]
pub(super) struct Facade {
    pub(super) folder: PathBuf,
    /// The C functions that the linker must send to it.
    pub(super) wrapped: Vec<String>,
    /// A number of codegen units, which stands for "instrument this crate, in this way". Cargo
    /// knows nothing of what a wrapper does, but it does keep builds with different settings
    /// apart. So a crate is never taken for instrumented when it was built for something else.
    pub(super) mark: u32,
}

impl Facade {
    /// Compiles the sources into a folder under `target`, unless that has been done.
    pub(super) fn build(
        package: &Package,
        sources: &Path,
        target: &Path,
        compiler: &str,
    ) -> Result<Self, String> {
        let unreadable = |cause: io::Error| format!("{}: {cause}", sources.display());
        let unwritable = |cause: io::Error| format!("{}: {cause}", target.display());
        let mark = 1_000 + (digest(sources, compiler).map_err(unreadable)? % 1_000_000_000) as u32;
        let wrapped = fs::read_to_string(sources.join("wrapped.txt")).map_err(unreadable)?;
        let facade = Self {
            folder: target.join(format!("facade-{mark}")),
            wrapped: wrapped.lines().map(str::to_owned).collect(),
            mark,
        };
        if facade.folder.is_dir() {
            return Ok(facade);
        }
        // It is built aside and moved into place, so that no other run sees half of it.
        let scratch = fs::create_dir_all(target)
            .and_then(|()| tempfile::tempdir_in(target))
            .map_err(unwritable)?;
        for library in LIBRARIES {
            let mut rustc = rustc(package);
            rustc.args([
                "--edition=2024",
                "--crate-type=rlib",
                "-O",
                "-Cdebuginfo=line-tables-only",
                "--cap-lints=allow",
            ]);
            rustc
                .arg(format!("--crate-name=qverify_{library}"))
                .arg("--out-dir")
                .arg(scratch.path());
            output(rustc.arg(sources.join(library).with_extension("rs")))?;
        }
        match fs::rename(scratch.path(), &facade.folder) {
            Err(cause) if !facade.folder.is_dir() => Err(unwritable(cause)),
            _ => Ok(facade),
        }
    }
}

fn digest(sources: &Path, compiler: &str) -> io::Result<u64> {
    let mut texts = fs::read_dir(sources)?
        .map(|file| fs::read(file?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    texts.sort();
    let mut hasher = DefaultHasher::new();
    (texts, compiler, INSTRUMENTING).hash(&mut hasher);
    Ok(hasher.finish())
}
