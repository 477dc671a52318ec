//! Writes results so that no file of the user's is lost, and no file is left half written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Error;

/// How much of a file is read to tell who wrote it.
const HEAD_BYTES: u64 = 1024;

/// Whose a path is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    /// There is no file, or an empty one.
    Nobody,
    /// The file begins as one of ours does.
    Qverify,
    /// Any other file, a folder or a link.
    User,
}

impl Owner {
    /// `is_ours` is given the start of the file.
    pub(super) fn of(path: &Path, is_ours: impl Fn(&str) -> bool) -> Self {
        let Ok(metadata) = fs::symlink_metadata(path) else { return Self::Nobody };
        let mut head = Vec::new();
        let mut read = || File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head);
        match metadata.is_file().then(&mut read) {
            Some(Ok(0)) => Self::Nobody,
            Some(Ok(_)) if is_ours(&String::from_utf8_lossy(&head)) => Self::Qverify,
            _ => Self::User,
        }
    }
}

/// A whole file under a temporary name, beside the path that it is to have.
pub(super) struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    pub(super) fn write(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut builder = tempfile::Builder::new();
        // `File::create_new` gives the usual permissions, where a temporary file is private.
        let file = builder.prefix(".qverify-").make_in(folder, |name| File::create_new(name));
        let written = file.and_then(|mut file| write(file.as_file_mut()).map(|()| file));
        Ok(Self { file: written.map_err(|cause| Error::file(path, cause))?, path: path.to_owned() })
    }

    pub(super) fn commit(self) -> Result<(), Error> {
        let Self { file, path } = self;
        file.persist(&path).map(drop).map_err(|failure| Error::file(&path, failure.error))
    }
}

/// A file that an option such as `--response-times` names.
pub(super) struct ResultFile(PathBuf);

impl ResultFile {
    /// Refuses a path that holds anything but an earlier result, which begins with `header`.
    pub(super) fn claim(path: &Path, option: &str, header: &str) -> Result<Self, Error> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if target.is_file() && Owner::of(&target, |head| head.starts_with(header)) == Owner::User {
            let cause = format!(
                "{option} would overwrite this file, which it did not write; name a new file \
                 after {option}"
            );
            return Err(Error::file(path, cause));
        }
        Ok(Self(target))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Replaces the file in one step. A pipe or a terminal is written to as it is.
    pub(super) fn write(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        if self.0.exists() && !self.0.is_file() {
            let written = File::create(&self.0).and_then(|mut stream| write(&mut stream));
            return written.map_err(|cause| Error::file(&self.0, cause));
        }
        Staged::write(&self.0, write)?.commit()
    }
}
