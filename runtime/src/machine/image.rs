//! A guest in memory.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::memory::snapshot::Snapshot;
use crate::LoadError;
use crate::abi::{self, Table};
use crate::execution::Backtrace;

const DEEPEST_BACKTRACE: usize = 48;

pub(super) struct Image {
    /// The guest writes to it while we hold it, so it stays a pointer.
    pub(super) table: *mut Table,
    /// The statics as the file has them, and as each execution finds them.
    first_statics: Snapshot,
    prepared_statics: Snapshot,
    /// For a native guest, the word that stands for the return address.
    pub(super) native_caller: Option<Box<Cell<usize>>>,
}

impl Image {
    /// Loads the guest, and fills each slot of its table for which `bind` has a function.
    pub(super) fn load(path: &Path, bind: fn(&str) -> Option<usize>) -> Result<Self, LoadError> {
        let text = |bytes: &[u8]| CString::new(bytes).map_err(|error| error.to_string());
        let (path, symbol) = (text(path.as_os_str().as_bytes()), text(abi::TABLE.as_bytes()));
        let (path, symbol) = (path.map_err(LoadError::Open)?, symbol.map_err(LoadError::Open)?);
        // SAFETY: a guest has no constructors of its own, so loading it runs none of its code.
        let table = unsafe {
            libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL);
            let table =
                if handle.is_null() { handle } else { libc::dlsym(handle, symbol.as_ptr()) };
            if table.is_null() {
                return Err(LoadError::Open(
                    CStr::from_ptr(libc::dlerror()).to_string_lossy().into(),
                ));
            }
            table.cast::<Table>()
        };
        // SAFETY: every version of the table starts alike, and this version's is as `abi` says.
        unsafe {
            if (*table).version != abi::VERSION {
                return Err(LoadError::Version);
            }
            if !super::memory::is_in_image(table.addr()) {
                return Err(LoadError::Open("the address that it needs is taken".to_owned()));
            }
            let slots = table.add(1).cast::<usize>();
            for (slot, name) in
                CStr::from_ptr((*table).names).to_string_lossy().split(' ').enumerate()
            {
                if let Some(function) = bind(name) {
                    slots.add(slot).write(function);
                }
            }
            let [start, end] = (*table).statics;
            let first_statics = Snapshot::of(std::iter::once(start..end));
            Ok(Self {
                table,
                first_statics,
                prepared_statics: Snapshot::default(),
                native_caller: None,
            })
        }
    }

    /// The image of a native guest, which has nothing but its `main`.
    pub(super) fn native(entry: unsafe extern "C" fn()) -> Self {
        let (native_caller, nothing) = (Box::new(Cell::new(0)), [abi::IMAGE_BASE; 2]);
        let table = Box::into_raw(Box::new(Table {
            caller_sp: native_caller.as_ptr().expose_provenance(),
            caller_fp: 0,
            tls_offset: 0,
            has_hinted: 0,
            version: abi::VERSION,
            statics: nothing,
            thread_locals: nothing,
            constructors: nothing,
            entry,
            names: std::ptr::null(),
        }));
        Self {
            table,
            first_statics: Snapshot::default(),
            prepared_statics: Snapshot::default(),
            native_caller: Some(native_caller),
        }
    }

    /// Makes this the return address of a native guest's next hook.
    pub(super) fn call_from(&self, address: usize) {
        self.native_caller.iter().for_each(|caller| caller.set(address));
    }

    fn read<T>(&self, field: impl FnOnce(&Table) -> T) -> T {
        // SAFETY: the guest is never unloaded, and does not run during this call.
        field(unsafe { &*self.table })
    }

    pub(super) fn statics(&self) -> Range<usize> {
        self.read(|table| table.statics[0]..table.statics[1])
    }

    pub(super) fn thread_locals(&self) -> Range<usize> {
        self.read(|table| table.thread_locals[0]..table.thread_locals[1])
    }

    pub(super) fn restore_statics(&self, is_prepared: bool) {
        if is_prepared { &self.prepared_statics } else { &self.first_statics }.restore();
    }

    /// Makes the statics as they are now the prepared ones.
    pub(super) fn keep_statics(&mut self) {
        // SAFETY: they are the guest's, and it does not run during this call.
        self.prepared_statics = unsafe { Snapshot::of([self.statics()]) };
    }

    #[inline]
    pub(super) fn use_thread_locals(&self, offset: usize) {
        // SAFETY: as in `read`.
        unsafe { (*self.table).tls_offset = offset };
    }

    /// Whether the guest has given a spin hint since the last call of this.
    #[inline]
    pub(super) fn take_hint(&self) -> bool {
        // SAFETY: as in `read`.
        unsafe { std::mem::take(&mut (*self.table).has_hinted) != 0 }
    }

    /// Where the running hook was called from. A switch of threads changes it.
    #[inline]
    pub(super) fn caller(&self) -> Caller {
        let (sp, fp) = self.read(|table| (table.caller_sp, table.caller_fp));
        // SAFETY: `sp` points at the return address of a call that is under way.
        Caller { pc: unsafe { (sp as *const usize).read() }, sp, fp }
    }

    /// Undoes what other threads' calls did to [`caller`](Self::caller).
    pub(super) fn restore_caller(&self, caller: Caller) {
        // SAFETY: as in `read`.
        unsafe { ((*self.table).caller_sp, (*self.table).caller_fp) = (caller.sp, caller.fp) };
    }
}

/// A call from the guest.
#[derive(Clone, Copy, Default)]
pub(super) struct Caller {
    pub(super) pc: usize,
    pub(super) sp: usize,
    pub(super) fp: usize,
}

impl Caller {
    /// The return addresses, by the frame pointers that every function of a guest keeps.
    pub(super) fn frames(self) -> impl Iterator<Item = usize> {
        let frames = std::iter::successors(Some(self), |inner| {
            let is_frame =
                inner.fp >= inner.sp && super::memory::is_on_one_stack(inner.sp, inner.fp);
            is_frame.then(|| {
                // SAFETY: it is on the stack of a thread of the guest.
                let [fp, pc] = unsafe { (inner.fp as *const [usize; 2]).read_unaligned() };
                Self { pc, sp: inner.fp + 16, fp }
            })
        });
        frames
            .map(|frame| frame.pc)
            .take(DEEPEST_BACKTRACE)
            .filter(|&pc| super::memory::is_in_image(pc))
    }

    /// The two innermost return addresses, or 0.
    #[inline]
    pub(super) fn innermost(self) -> [usize; 2] {
        let mut frames = self.frames();
        [frames.next().unwrap_or(0), frames.next().unwrap_or(0)]
    }

    pub(super) fn backtrace(self) -> Backtrace {
        self.frames().collect()
    }
}
