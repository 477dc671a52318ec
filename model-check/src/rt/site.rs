use std::cell::RefCell;
use std::panic::Location;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

/// Where in the checked code a step is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Source(&'static Location<'static>),
    /// The address that a hook returns to, in instrumented code.
    Code(usize),
    /// In drop glue, the allocator, the executor or the clock.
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

thread_local! {
    static PLACES: RefCell<FxHashMap<usize, Option<Place>>> = RefCell::default();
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
            Self::Code(address) => PLACES.with_borrow_mut(|places| {
                places.entry(address).or_insert_with(|| resolve(address)).clone()
            }),
            Self::Unknown => None,
        }
    }

    pub(super) fn describe(self) -> Option<String> {
        self.place().map(|place| place.to_string())
    }
}

/// Of the functions that are inlined at an address, the innermost that is not the standard
/// library's.
fn resolve(address: usize) -> Option<Place> {
    let mut frames = Vec::new();
    backtrace::resolve(address as *mut _, |symbol| {
        if let (Some(file), Some(line @ 1..)) = (symbol.filename(), symbol.lineno()) {
            frames.push(Place {
                file: file.to_owned(),
                line,
                column: symbol.colno().unwrap_or(0),
                owns_ordering: false,
            });
        }
    });
    frames.retain(|frame| !frame.file.ends_with("core/src/sync/atomic.rs"));
    match frames.iter().position(|frame| !is_standard(&frame.file)) {
        Some(depth) => Some(Place { owns_ordering: depth == 0, ..frames.swap_remove(depth) }),
        None => frames.pop(),
    }
}

fn is_standard(file: &Path) -> bool {
    file.starts_with("/rustc")
        || file
            .ancestors()
            .any(|folder| folder.ends_with("rustlib/src") || folder.ends_with("facade"))
}

/// A published crate's file is named from the crate's own folder on, and the standard library's
/// from `library`.
pub(super) fn shorten(file: &Path) -> &Path {
    let is_root = |folder: &&Path| {
        folder
            .parent()
            .is_some_and(|parent| parent.ends_with("registry/src") || parent == Path::new("/rustc"))
    };
    file.ancestors().find(is_root).and_then(|root| file.strip_prefix(root).ok()).unwrap_or(file)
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
    fn only_paths_that_are_not_the_users_are_shortened() {
        let short = |file| shorten(Path::new(file)).to_str().unwrap();
        assert_eq!(
            short("/home/me/.cargo/registry/src/index-1/rtrb-0.4.1/src/lib.rs"),
            "rtrb-0.4.1/src/lib.rs"
        );
        assert_eq!(short("/rustc/abc/library/alloc/src/sync.rs"), "library/alloc/src/sync.rs");
        assert_eq!(short("/home/me/queue/src/lib.rs"), "/home/me/queue/src/lib.rs");
    }
}
