//! Takes the place of the crate `test` in a guest: it has what `#[test]` expands to, and runs the one
//! test that the host names.
//!
//! With no input it sends the list of tests, a line for each: `1` or `0` for whether it is ignored, the
//! same for whether some execution must fail, and its name. With an input of four bytes it runs the
//! test with that index, and with `canary` it makes a data race.

#![allow(missing_docs, reason = "the names are the compiler's")]
#![allow(unexpected_cfgs, reason = "`loom` is set with `--loom`")]

use std::io::Write;
use std::process::{ExitCode, Termination};

pub use TestFn::StaticTestFn;
pub use TestName::StaticTestName;
use guest::{Host, Message};

pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

pub struct TestDesc {
    pub name: TestName,
    pub ignore: bool,
    pub ignore_message: Option<&'static str>,
    pub source_file: &'static str,
    pub start_line: usize,
    pub start_col: usize,
    pub end_line: usize,
    pub end_col: usize,
    pub compile_fail: bool,
    pub no_run: bool,
    pub should_panic: ShouldPanic,
    pub test_type: TestType,
}

pub enum TestName {
    StaticTestName(&'static str),
}

pub enum TestFn {
    StaticTestFn(fn() -> Result<(), String>),
}

pub enum ShouldPanic {
    No,
    Yes,
    YesWithMessage(&'static str),
}

pub enum TestType {
    UnitTest,
    IntegrationTest,
    DocTest,
    Unknown,
}

pub fn assert_test_result<T: Termination>(result: T) -> Result<(), String> {
    if result.report() == ExitCode::SUCCESS {
        Ok(())
    } else {
        Err("the test returned an error".into())
    }
}

fn send(message: Message, text: &str) {
    Host::get().send(message, 0, text.as_bytes());
}

/// Under loom, `should_panic` asks for a fault in one execution, and not for a panic in each.
fn must_fail(test: &TestDesc) -> bool {
    cfg!(loom) && !matches!(test.should_panic, ShouldPanic::No)
}

/// A data race in a dependency of the tests, which every schedule shows.
fn race() {
    static mut SHARED: u8 = 0;
    // SAFETY: none, by design. The scheduler stops at the race.
    let write = || unsafe { (&raw mut SHARED).write_volatile(1) };
    let other = std::thread::spawn(write);
    write();
    _ = other.join();
}

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    if Host::get().is_preparing() {
        // Otherwise the threads that print first would race to set it up.
        let _ = std::io::stdout();
        return;
    }
    let input = Host::get().input();
    if input == b"canary" {
        return race();
    }
    let Ok(index) = input.try_into().map(u32::from_le_bytes) else {
        for TestDescAndFn { desc: desc @ TestDesc { name: StaticTestName(name), .. }, .. } in tests
        {
            let digit = |flag| if flag { "1" } else { "0" };
            for part in [digit(desc.ignore), digit(must_fail(desc)), name, "\n"] {
                send(Message::Output, part);
            }
        }
        return;
    };
    let TestDescAndFn { desc, testfn: StaticTestFn(test) } = tests[index as usize];
    let should_panic = if must_fail(desc) { &ShouldPanic::No } else { &desc.should_panic };
    match (std::panic::catch_unwind(test), should_panic) {
        (Ok(Ok(())), ShouldPanic::No) | (Err(_), ShouldPanic::Yes) => {}
        (Ok(Err(error)), _) => send(Message::Failed, &error),
        (Ok(Ok(())), _) => send(Message::Failed, "the test should have panicked, and did not"),
        (Err(_), ShouldPanic::No) => send(Message::Failed, ""),
        (Err(panic), ShouldPanic::YesWithMessage(expected)) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            if !text.or(panic.downcast_ref().copied()).is_some_and(|text| text.contains(expected)) {
                send(Message::Failed, &format!("the test's panic does not mention {expected:?}"));
            }
        }
    }
    _ = std::io::stdout().flush();
}
