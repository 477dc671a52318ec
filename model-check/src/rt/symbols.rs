//! What the debug information of an instrumented build says of its code.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// Enough to get from the runtime, through the allocator and a collection, to the checked code.
const STACK_DEPTH: usize = 12;

/// A line of a function that is running, or that has been inlined where another is.
#[derive(Clone)]
pub(super) struct Frame {
    function: String,
    pub(super) file: PathBuf,
    pub(super) line: u32,
    pub(super) column: u32,
}

/// The return addresses of the innermost calls at some moment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stack(usize);

thread_local! {
    static FRAMES: RefCell<FxHashMap<usize, Rc<[Frame]>>> = RefCell::default();
    static STACKS: RefCell<FxHashMap<[usize; STACK_DEPTH], Stack>> = RefCell::default();
}

/// The functions at an address, from the innermost out.
pub(super) fn frames(address: usize) -> Rc<[Frame]> {
    FRAMES.with_borrow_mut(|known| known.entry(address).or_insert_with(|| resolve(address)).clone())
}

fn resolve(address: usize) -> Rc<[Frame]> {
    let mut frames = Vec::new();
    backtrace::resolve(address as *mut _, |symbol| {
        if let (Some(file), Some(line @ 1..)) = (symbol.filename(), symbol.lineno()) {
            frames.push(Frame {
                function: symbol.name().map(|name| name.to_string()).unwrap_or_default(),
                file: file.to_owned(),
                line,
                column: symbol.colno().unwrap_or(0),
            });
        }
    });
    frames.into()
}

impl Stack {
    pub(super) fn capture() -> Self {
        let mut addresses = [0; STACK_DEPTH];
        let mut free = addresses.iter_mut();
        backtrace::trace(|frame| free.next().map(|place| *place = frame.ip().addr()).is_some());
        STACKS.with_borrow_mut(|known| {
            let next = Self(known.len());
            *known.entry(addresses).or_insert(next)
        })
    }

    /// The checked code that called the allocator, whose hook is in the facade. There is none for
    /// what the interpreter of a script allocates.
    pub(super) fn allocators_caller(self) -> Option<Frame> {
        let addresses =
            STACKS.with_borrow(|known| Some(*known.iter().find(|(_, it)| **it == self)?.0))?;
        let all = addresses.into_iter().flat_map(|address| frames(address).to_vec());
        all.skip_while(|frame| !frame.is_facade())
            .find(|frame| !frame.is_standard() && !frame.is_allocator())
            .filter(|frame| !frame.file.starts_with(oracle::SOURCE_FOLDER))
    }
}

impl Frame {
    pub(super) fn is_atomic_intrinsic(&self) -> bool {
        self.file.ends_with("core/src/sync/atomic.rs")
    }

    pub(super) fn is_standard(&self) -> bool {
        self.file.starts_with("/rustc") || self.is_under("rustlib/src") || self.is_facade()
    }

    fn is_facade(&self) -> bool {
        self.is_under("facade")
    }

    fn is_allocator(&self) -> bool {
        self.function.contains("__rust_") || self.function.contains("GlobalAlloc")
    }

    fn is_under(&self, folder: impl AsRef<Path>) -> bool {
        self.file.ancestors().any(|ancestor| ancestor.ends_with(&folder))
    }
}
