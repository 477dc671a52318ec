//! How a program under the scheduler, the *guest*, talks to the program that runs it, the *host*.
//!
//! The guest's `main` is first run once to prepare: it reads its input, and leaves what it makes of
//! that in statics. Every execution then starts from that state. Nothing here is a step of an
//! execution, so it orders no thread against another.

#![no_std]

/// The host, as a guest sees it.
#[repr(C)]
pub struct Host {
    input: *const u8,
    input_len: usize,
    send: unsafe extern "C" fn(Message, u32, *const u8, usize),
    is_preparing: bool,
}

// SAFETY: it is not changed while a guest runs.
unsafe impl Sync for Host {}

/// What a guest can tell its host.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    /// The bytes are part of the execution's result.
    Output,
    /// The execution has failed, and ends here. The bytes say why, or are empty after a panic.
    Failed,
    /// The running thread starts the call with this number, which the bytes describe.
    CallStarted,
    /// The latest call with this number has returned, and the bytes are its result.
    CallReturned,
}

impl Host {
    /// A host that hears of messages through `send`, which is given a slice's start and length.
    ///
    /// # Safety
    ///
    /// The input must outlive the host.
    pub const unsafe fn new(
        input: &[u8],
        is_preparing: bool,
        send: unsafe extern "C" fn(Message, u32, *const u8, usize),
    ) -> Self {
        Self { input: input.as_ptr(), input_len: input.len(), send, is_preparing }
    }

    /// The host of this program. It links only in a guest.
    #[inline]
    pub fn get() -> &'static Self {
        unsafe extern "C" {
            safe fn qverify_host() -> &'static Host;
        }
        qverify_host()
    }

    /// The bytes that say what to run.
    pub fn input(&self) -> &[u8] {
        // SAFETY: as `new` requires.
        unsafe { core::slice::from_raw_parts(self.input, self.input_len) }
    }

    /// Whether this is the run that prepares.
    pub fn is_preparing(&self) -> bool {
        self.is_preparing
    }

    /// Tells the host something.
    #[inline]
    pub fn send(&self, message: Message, id: u32, bytes: &[u8]) {
        // SAFETY: it is given a slice.
        unsafe { (self.send)(message, id, bytes.as_ptr(), bytes.len()) }
    }
}

/// This file, for the test harness that is compiled into guests without cargo.
pub const SOURCE: &str = include_str!("lib.rs");
