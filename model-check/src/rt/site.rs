use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Where in the checked code a step is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Source(&'static Location<'static>),
    /// In drop glue, the executor or the clock.
    Unknown,
}

impl Site {
    #[track_caller]
    pub(crate) fn caller() -> Self {
        Self::Source(Location::caller())
    }

    /// "FILE:LINE", if the place is known.
    pub(super) fn describe(self) -> Option<String> {
        let Self::Source(at) = self else { return None };
        Some(format!("{}:{}", shorten(at.file().as_ref()).display(), at.line()))
    }

    /// " at FILE:LINE" for the middle of a message, or nothing if the place is not known.
    pub(super) fn mention(self) -> String {
        self.describe().map_or_else(String::new, |place| format!(" at {place}"))
    }
}

/// A published crate's file is named from the crate's own folder on, the standard library's from
/// `library`, and the checked package's as its compiler errors name it.
pub(super) fn shorten(file: &Path) -> &Path {
    static PACKAGE: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into());
    let is_root = |folder: &&Path| {
        folder
            .parent()
            .is_some_and(|parent| parent.ends_with("registry/src") || parent == Path::new("/rustc"))
    };
    file.strip_prefix(file.ancestors().find(is_root).unwrap_or(&PACKAGE)).unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_named_from_their_crate_on() {
        let short = |file| shorten(Path::new(file)).to_str().unwrap();
        assert_eq!(
            short("/home/me/.cargo/registry/src/index-1/rtrb-0.4.1/src/lib.rs"),
            "rtrb-0.4.1/src/lib.rs"
        );
        assert_eq!(short("/rustc/abc/library/alloc/src/sync.rs"), "library/alloc/src/sync.rs");
        assert_eq!(short(concat!(env!("CARGO_MANIFEST_DIR"), "/src/lib.rs")), "src/lib.rs");
        assert_eq!(short("/home/me/queue/src/lib.rs"), "/home/me/queue/src/lib.rs");
    }
}
