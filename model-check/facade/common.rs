//! What `core` and `std` have in common.

/// Spin hints reach the scheduler.
pub mod hint {
    pub use core::hint::*;

    use crate::{ask::ask, protocol::Request};

    /// As the original.
    #[inline(never)]
    pub fn spin_loop() {
        if ask(Request::Spin).is_none() {
            core::hint::spin_loop();
        }
    }
}

/// Inline assembly announces itself.
pub mod arch {
    #[doc(hidden)]
    pub use core::arch::asm as real_asm;
    pub use core::arch::*;

    pub use crate::announced_asm as asm;
    use crate::{ask::ask, protocol::Request};

    #[doc(hidden)]
    #[track_caller]
    #[inline(never)]
    pub fn announce(text: &'static str) {
        ask(Request::Assembly { text, caller: core::panic::Location::caller() });
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! announced_asm {
    ($($assembly:tt)*) => {{
        $crate::arch::announce(stringify!($($assembly)*));
        $crate::arch::real_asm!($($assembly)*)
    }};
}
