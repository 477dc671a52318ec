use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::symbols::{Frame, Stack, frames};

/// Where in the checked code a step is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Source(&'static Location<'static>),
    /// The address that a hook returns to, in instrumented code.
    Code(usize),
    /// In the allocator, under these calls.
    Allocator(Stack),
    /// In drop glue, the executor or the clock.
    Unknown,
}

/// A site's place in the source.
#[derive(Clone)]
pub(super) struct Place {
    file: PathBuf,
    line: u32,
    pub(super) column: u32,
    /// Whether an ordering that is used here is written here, and not in the standard library.
    pub(super) owns_ordering: bool,
}

impl Site {
    #[track_caller]
    pub(crate) fn caller() -> Self {
        Self::Source(Location::caller())
    }

    pub(super) fn place(self) -> Option<Place> {
        match self {
            Self::Source(at) => Some(Place {
                file: at.file().into(),
                line: at.line(),
                column: at.column(),
                owns_ordering: true,
            }),
            Self::Code(address) => place_of(address),
            Self::Allocator(stack) => Some(Place::new(&stack.allocators_caller()?, false)),
            Self::Unknown => None,
        }
    }

    pub(super) fn describe(self) -> Option<String> {
        self.place().map(|place| place.to_string())
    }

    /// " at FILE:LINE" for the middle of a message, or nothing if the place is not known.
    pub(super) fn mention(self) -> String {
        self.place().map_or_else(String::new, |place| format!(" at {place}"))
    }
}

impl Place {
    fn new(frame: &Frame, owns_ordering: bool) -> Self {
        Self { file: frame.file.clone(), line: frame.line, column: frame.column, owns_ordering }
    }
}

/// Of the functions that are inlined at an address, the innermost that is not the standard
/// library's.
fn place_of(address: usize) -> Option<Place> {
    let frames = frames(address);
    let callers = || frames.iter().filter(|frame| !frame.is_atomic_intrinsic());
    match callers().enumerate().find(|(_, frame)| !frame.is_standard()) {
        Some((depth, frame)) => Some(Place::new(frame, depth == 0)),
        None => callers().next_back().map(|frame| Place::new(frame, false)),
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

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", shorten(&self.file).display(), self.line)
    }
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
