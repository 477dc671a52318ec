use std::{fmt::Display, io::Write, path::Path};

/// Why a command gave no verdict.
#[derive(Debug)]
pub(super) enum Error {
    /// Bad usage, or a file that cannot be read or written.
    Usage(String),
    /// Bad input, already laid out against the file's text.
    Input(String),
    /// A fault in qverify.
    Internal(String),
}

impl Error {
    /// A file that cannot be read or written.
    pub(super) fn file(path: &Path, cause: impl Display) -> Self {
        Self::Usage(format!("{}: {cause}", path.display()))
    }

    /// Prints the error and returns its exit status.
    pub(super) fn report(&self) -> u8 {
        let (text, status) = match self {
            Self::Usage(message) => (format!("error: {message}"), 2),
            Self::Input(rendered) => (rendered.clone(), 2),
            Self::Internal(message) => (format!("error: a fault in qverify: {message}"), 70),
        };
        // With standard error closed, the status is all that can be said.
        let _ = writeln!(anstream::stderr(), "{text}");
        status
    }
}
