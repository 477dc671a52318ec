use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use core::{ops::Deref, ptr::NonNull};

/// Batches that start on a cache line share none with their neighbours.
const CACHE_LINE: usize = if cfg!(target_pointer_width = "64") { 64 } else { 1 };

/// A boxed slice that starts on a cache line.
pub(super) struct Aligned<V> {
    values: NonNull<[V]>,
    layout: Layout,
}

impl<V> Aligned<V> {
    /// If `make` panics, the memory is leaked.
    pub(super) fn new(len: usize, mut make: impl FnMut() -> V) -> Self {
        let layout = Layout::array::<V>(len).and_then(|it| it.align_to(CACHE_LINE));
        let layout = layout.expect("a ring's size in bytes fits in an isize");
        let start = match layout.size() {
            0 => NonNull::dangling(),
            // SAFETY: the size is not 0.
            _ => NonNull::new(unsafe { alloc(layout) }.cast::<V>())
                .unwrap_or_else(|| handle_alloc_error(layout)),
        };
        for index in 0..len {
            // SAFETY: there is room for `len` values.
            unsafe { start.add(index).write(make()) };
        }
        Self { values: NonNull::slice_from_raw_parts(start, len), layout }
    }
}

impl<V> Deref for Aligned<V> {
    type Target = [V];

    #[inline]
    fn deref(&self) -> &[V] {
        // SAFETY: `new` wrote them all, and only `drop` ends them.
        unsafe { self.values.as_ref() }
    }
}

impl<V> Drop for Aligned<V> {
    fn drop(&mut self) {
        // SAFETY: this is their last use, and `new` allocated them so unless they take no room.
        unsafe {
            self.values.drop_in_place();
            if self.layout.size() > 0 {
                dealloc(self.values.as_ptr().cast(), self.layout);
            }
        }
    }
}
