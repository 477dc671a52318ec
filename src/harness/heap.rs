//! Counts the heap of an adapter's test program.

/// With glibc the program defines `malloc` and its kin, which leaves `#[global_allocator]` to the
/// checked crate.
#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    not(target_feature = "crt-static"),
    not(qverify_guest)
))]
#[doc(hidden)]
#[macro_export]
macro_rules! count_the_heap {
    () => {
        $crate::count_the_heap! {
            malloc(size: usize) -> *mut u8;
            calloc(count: usize, size: usize) -> *mut u8;
            realloc(block: *mut u8, size: usize) -> *mut u8;
            memalign(alignment: usize, size: usize) -> *mut u8;
            aligned_alloc(alignment: usize, size: usize) -> *mut u8;
            posix_memalign(block: *mut *mut u8, alignment: usize, size: usize) -> i32;
            free(block: *mut u8) -> ();
        }
    };
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        const _: () = {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                // SAFETY: it asks for what the C function of that name does.
                unsafe { $crate::harness::malloc::$name($($argument),*) }
            }
        )+};
    };
}

#[cfg(not(any(
    all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")),
    qverify_guest
)))]
#[doc(hidden)]
#[macro_export]
macro_rules! count_the_heap {
    () => {
        #[global_allocator]
        static QVERIFY_ALLOCATOR: $crate::CountingAllocator = $crate::CountingAllocator;
    };
}

/// The explorer has a heap of its own.
#[cfg(qverify_guest)]
#[doc(hidden)]
#[macro_export]
macro_rules! count_the_heap {
    () => {};
}
