use std::collections::HashMap;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The folder of the checked package, if cargo or `qverify check` has started this program.
static PACKAGE: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into());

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

/// The files that a trace quotes, each read once.
#[derive(Default)]
pub(super) struct Sources(HashMap<&'static str, String>);

impl Sources {
    /// The line of source at a site, if its file is on this machine.
    pub(super) fn line(&mut self, site: Site) -> Option<String> {
        const LONGEST_LINE: usize = 200;
        let Site::Source(at) = site else { return None };
        let text = self.0.entry(at.file()).or_insert_with(|| read(at.file()).unwrap_or_default());
        let line = text.lines().nth(at.line().checked_sub(1)? as usize)?;
        Some(line.trim().chars().take(LONGEST_LINE).collect())
    }
}

/// rustc names a file from the root of its workspace: the checked package's, or else our own.
fn read(file: &str) -> Option<String> {
    let ours = Path::new(env!("CARGO_MANIFEST_DIR")).parent();
    let mut roots = PACKAGE.ancestors().filter(|root| root.is_absolute()).chain(ours);
    roots.find_map(|root| std::fs::read_to_string(root.join(file)).ok())
}

/// A published crate's file is named from the crate's own folder on, the standard library's from
/// `library`, and the checked package's as its compiler errors name it.
pub(super) fn shorten(file: &Path) -> &Path {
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
    fn a_site_has_its_line_of_source() {
        let line = Sources::default().line(Site::caller());
        assert_eq!(line.unwrap(), "let line = Sources::default().line(Site::caller());");
    }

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
