//! What the debug information of a guest says of its code.

use std::cell::{OnceCell, RefCell};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::abi::IMAGE_BASE;
use crate::execution::Place;
use crate::sources::Sources;

/// Whose code a frame is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Author {
    /// The standard library's, or the harness that we put in a guest.
    Std,
    /// A crate from a registry or from git.
    Dependency,
    User,
}

/// A line of a function that is running, or that has been inlined where another is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub(crate) function: String,
    pub(crate) place: Place,
    pub(crate) author: Author,
}

/// The folders that hold the sources of others, each with how many more lie above a crate's own.
const FOREIGN_ROOTS: [(&str, usize, Author); 6] = [
    ("/rustc/", 2, Author::Std),
    ("/rustlib/src/rust/library/", 0, Author::Std),
    ("/rust/deps/", 0, Author::Std),
    ("/qverify-guest/", 0, Author::Std),
    ("/registry/src/", 1, Author::Dependency),
    ("/git/checkouts/", 0, Author::Dependency),
];

/// Whose file this is, and its path from the folder of its crate.
fn classify(file: &str) -> (Author, &str) {
    let found = FOREIGN_ROOTS.iter().find_map(|&(root, above, author)| {
        let (before, rest) = file.split_once(root)?;
        let is_rooted = before.is_empty() || !matches!(root, "/rustc/" | "/rust/deps/");
        Some((author, rest.splitn(above + 1, '/').last()?)).filter(|_| is_rooted)
    });
    found.unwrap_or((Author::User, file))
}

impl Place {
    /// `file:line`, with the file as short as still says which it is.
    pub(crate) fn brief(&self) -> String {
        format!("{}:{}", self.brief_file(), self.line)
    }

    pub(crate) fn brief_file(&self) -> String {
        let file = Path::new(classify(&self.file).1);
        let here = std::env::current_dir().unwrap_or_default();
        let from_here = here.ancestors().take(2).find_map(|folder| file.strip_prefix(folder).ok());
        from_here.filter(|_| here.parent().is_some()).unwrap_or(file).display().to_string()
    }
}

impl Frame {
    /// Whether it only picks the instruction for an atomic operation.
    pub(crate) fn is_in_core(&self) -> bool {
        self.author == Author::Std && classify(&self.place.file).1.starts_with("core/")
    }
}

/// Reads the debug information when it is first needed.
pub(crate) struct Symbols {
    path: PathBuf,
    /// The folders of the code that runs the checked code, which counts as std.
    harness: Vec<String>,
    /// For a native guest, the addresses that stand for lines, by the addresses of their locations.
    lines: RefCell<FxHashMap<usize, usize>>,
    loader: OnceCell<Option<addr2line::Loader>>,
    known: RefCell<FxHashMap<usize, Rc<[Frame]>>>,
    pub(crate) sources: RefCell<Sources>,
    callers: RefCell<FxHashMap<Vec<usize>, Option<Frame>>>,
}

impl Symbols {
    pub(crate) fn new(path: &Path, harness: &[&str]) -> Self {
        let (path, harness) = (path.to_owned(), harness.iter().map(|&it| it.to_owned()).collect());
        Self {
            path,
            harness,
            lines: RefCell::default(),
            loader: OnceCell::new(),
            known: RefCell::default(),
            sources: RefCell::default(),
            callers: RefCell::default(),
        }
    }

    /// A return address that stands for a line of a native guest.
    #[inline]
    pub(crate) fn address_of(&self, line: &'static Location<'static>) -> usize {
        let mut lines = self.lines.borrow_mut();
        let next = IMAGE_BASE + 1 + lines.len();
        *lines.entry(std::ptr::from_ref(line).addr()).or_insert_with(|| {
            let place =
                Place { file: line.file().to_owned(), line: line.line(), column: line.column() };
            let frame = Frame { function: String::new(), author: self.author(line.file()), place };
            self.known.borrow_mut().insert(next, Rc::new([frame]));
            next
        })
    }

    fn author(&self, file: &str) -> Author {
        if self.harness.iter().any(|folder| Path::new(file).starts_with(folder)) {
            Author::Std
        } else {
            classify(file).0
        }
    }

    /// The frames at these return addresses, the innermost first.
    pub(crate) fn frames(&self, backtrace: &[usize]) -> Vec<Frame> {
        let mut known = self.known.borrow_mut();
        let mut frames = Vec::new();
        for &address in backtrace.iter().filter(|&&address| address != 0) {
            frames.extend_from_slice(
                known.entry(address).or_insert_with(|| self.resolve(address - 1)),
            );
        }
        frames
    }

    /// The line that wrote an atomic operation's ordering, unless that is in std. Many crates pass their
    /// orderings through a wrapper, so it is the innermost call that names one, if any does.
    pub(crate) fn caller_of_atomic(&self, backtrace: &[usize]) -> Option<Frame> {
        if let Some(known) = self.callers.borrow().get(backtrace) {
            return known.clone();
        }
        let frames = self.frames(backtrace);
        let outside_core = frames.iter().skip_while(|frame| frame.is_in_core());
        let mut callers = outside_core.take_while(|frame| frame.author != Author::Std);
        let names_it = |frame: &&Frame| self.sources.borrow_mut().names_an_ordering(&frame.place);
        let caller = callers.clone().find(names_it).or(callers.next()).cloned();
        self.callers.borrow_mut().insert(backtrace.to_vec(), caller.clone());
        caller
    }

    /// Where the user will look for it: the innermost line outside std, and their own line if that is
    /// another.
    pub(crate) fn describe(&self, backtrace: &[usize]) -> String {
        Self::describe_frames(&self.frames(backtrace))
    }

    /// The same for an atomic operation's ordering.
    pub(crate) fn describe_ordering(&self, backtrace: &[usize]) -> String {
        let (frames, caller) = (self.frames(backtrace), self.caller_of_atomic(backtrace));
        let wrappers = frames.iter().position(|frame| Some(frame) == caller.as_ref());
        Self::describe_frames(&frames[wrappers.unwrap_or(0)..])
    }

    fn describe_frames(frames: &[Frame]) -> String {
        let first = |least| frames.iter().find(|frame| frame.author >= least);
        match (first(Author::Dependency), first(Author::User)) {
            (Some(inner), Some(own)) if inner != own => {
                format!("{} (from {})", inner.place.brief(), own.place.brief())
            }
            (Some(only), _) => match frames.iter().skip_while(|&frame| frame != only).nth(1) {
                Some(caller)
                    if caller.author == Author::User
                        && ![only, caller].iter().any(|it| it.function.contains("{closure")) =>
                {
                    format!("{} (from {})", only.place.brief(), caller.place.brief())
                }
                _ => only.place.brief(),
            },
            (None, _) => match frames.iter().find(|frame| !frame.is_in_core()).or(frames.first()) {
                Some(frame) => frame.place.brief(),
                None => "an unknown line".to_owned(),
            },
        }
    }

    fn resolve(&self, address: usize) -> Rc<[Frame]> {
        let loader = self.loader.get_or_init(|| addr2line::Loader::new(&self.path).ok());
        let Some(mut found) = loader.as_ref().and_then(|it| it.find_frames(address as u64).ok())
        else {
            return Rc::default();
        };
        let frames = std::iter::from_fn(|| found.next().ok().flatten()).filter_map(|frame| {
            let location = frame.location?;
            let (file, line) = (location.file?, location.line?);
            let function = frame.function.as_ref().and_then(|name| name.demangle().ok());
            Some(Frame {
                function: function.unwrap_or_default().into_owned(),
                place: Place { file: file.to_owned(), line, column: location.column.unwrap_or(0) },
                author: self.author(file),
            })
        });
        frames.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_told_by_its_folder_and_named_from_its_crate() {
        for (file, author, name) in [
            ("/rustc/59807616e/library/std/src/lib.rs", Author::Std, "std/src/lib.rs"),
            (
                "/h/.cargo/registry/src/index-1/spin-0.5.1/src/a.rs",
                Author::Dependency,
                "spin-0.5.1/src/a.rs",
            ),
            ("/h/rustc/tools/src/a.rs", Author::User, "/h/rustc/tools/src/a.rs"),
        ] {
            assert_eq!(classify(file), (author, name));
        }
    }
}
