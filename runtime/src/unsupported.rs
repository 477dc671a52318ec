//! What there is on a platform on which no guest runs.

use std::path::Path;

use crate::{Job, Judge, LoadError, Tally};

/// A guest that has been loaded. There is none on this platform.
pub enum Guest {}

#[expect(missing_docs, reason = "they are documented where they work")]
impl Guest {
    pub fn load(_path: &Path, harness: &[&str]) -> Result<Self, LoadError> {
        Self::native(harness)
    }

    pub fn native(_harness: &[&str]) -> Result<Self, LoadError> {
        Err(LoadError::Open("the explorer runs only on Linux on x86-64".to_owned()))
    }

    pub fn set_body(&mut self, _body: impl Fn() + 'static) {}

    pub fn run(&mut self, _job: &Job, _judge: &mut dyn Judge) -> Tally {
        match *self {}
    }
}

/// Nothing here is called, since no native guest is ever running.
#[expect(missing_docs, clippy::missing_safety_doc, reason = "they are documented where they work")]
pub mod native {
    use std::sync::atomic::Ordering;
    use std::time::Duration;

    pub use crate::abi::Rmw;

    pub type Line = &'static std::panic::Location<'static>;

    #[derive(Clone, Copy, Debug)]
    pub struct Word(());
    pub struct Thread(());

    macro_rules! never_called {
        ($($($word:ident)+ ($($parameters:tt)*) $(-> $result:ty)?;)*) => {
            $(pub $($word)+ ($($parameters)*) $(-> $result)? { unreachable!("no native guest is running") })*
        };
    }

    pub fn retry<T>(_: impl FnMut() -> Option<T>) -> T {
        unreachable!("no native guest is running")
    }

    pub fn is_running() -> bool {
        false
    }

    never_called! {
        fn host() -> &'static guest::Host;
        fn guarded(_: impl FnOnce());
        fn fence(_: Ordering, _: Line);
        fn now() -> Duration;
        fn spin();
        fn note_change();
        unsafe fn spawn(_: Box<dyn FnOnce() + Send + '_>) -> Thread;
    }

    impl Thread {
        never_called!(
            fn join(self);
        );
    }

    impl Word {
        never_called! {
            fn new(_: u64, _: u8, _: Line) -> Self;
            fn counting_owners(self) -> Self;
            fn free(self);
            fn read(self, _: Line);
            fn write(self, _: Line);
            fn load(self, _: Ordering, _: Line) -> u64;
            fn store(self, _: u64, _: Ordering, _: Line);
            fn update(self, _: Rmw, _: u64, _: Ordering, _: Line) -> u64;
            fn exchange(self, _: [u64; 2], _: [Ordering; 2], _: bool, _: Line) -> Result<u64, u64>;
            fn take(self, _: [u64; 2], _: Line);
            fn wait(self, _: Option<Duration>, _: Line, _: impl FnOnce()) -> bool;
            fn wake(self, _: usize, _: Line);
        }
    }
}
