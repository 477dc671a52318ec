//! The program that [`main!`](crate::main) makes of a list of adapters.
//!
//! It has four callers. `cargo test` and `cargo nextest` give it libtest's arguments, the
//! `qverify` program sends it a [`Request`], it starts itself as a [worker](crate::worker), and the
//! explorer runs its instrumented build.

#[cfg(all(feature = "compare", not(qverify_guest)))]
pub mod comparison;
pub(crate) mod guest;
mod heap;
mod names;

use std::process::ExitCode;

pub use names::subject_name;
use oracle::Subject;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use stress::malloc;

use crate::NamedObject;

#[cfg(not(qverify_guest))]
mod arguments;
#[cfg(not(qverify_guest))]
mod libtest;
#[cfg(not(qverify_guest))]
mod package;
#[cfg(not(qverify_guest))]
mod printer;
#[cfg(not(qverify_guest))]
mod service;
#[cfg(not(qverify_guest))]
pub use {
    package::{FAILURES_FOLDER, Package},
    service::{Answer, Request, SERVE_FLAG},
};

/// Makes the checks of these adapters the tests of a target with `harness = false`.
///
/// Call the target `qverify`, so that `qverify check` finds it. Each adapter is named after its
/// type: `Spsc<4>` is `spsc-4`. After `=>` comes the same queue on [`Model`](crate::Model)'s
/// primitives, if it is generic over them. The macro also counts the heap's bytes, by which leaks
/// are found: in `malloc` with glibc, and elsewhere as the global allocator.
///
/// ```no_run
/// # use std::{collections::VecDeque, sync::{Arc, Mutex}};
/// use qverify::{Adapter, Contract, Item, Pop, Push};
///
/// struct Locked;
///
/// impl<T: Item> Adapter<T> for Locked {
///     type Producer = Arc<Mutex<VecDeque<T>>>;
///     type Consumer = Arc<Mutex<VecDeque<T>>>;
///
///     const CONTRACT: Contract = Contract::STRICT.unbounded();
///
///     fn create(_capacity: usize) -> (Self::Producer, Self::Consumer) {
///         let queue = Arc::new(Mutex::default());
///         (queue.clone(), queue)
///     }
///     fn try_push(queue: &mut Self::Producer, item: T) -> Push<T> {
///         queue.lock().unwrap().push_back(item);
///         Push::Done
///     }
///     fn try_pop(queue: &mut Self::Consumer) -> Pop<T> {
///         Pop::or_empty(queue.lock().unwrap().pop_front())
///     }
/// }
///
/// qverify::main!(Locked);
/// ```
///
/// After `objects:` come functions that each define an [`Object`](crate::object::Object), which is
/// named after its function. A package with both kinds writes `main!(Locked; objects: stack)`.
///
/// ```no_run
/// # use std::sync::{Arc, Mutex};
/// use qverify::object::{Object, Value, kinds::Stack};
///
/// fn stack() -> impl Into<Object> {
///     Stack::new(Arc::<Mutex<Vec<Value>>>::default)
///         .push(|stack, value| stack.lock().unwrap().push(value))
///         .pop(|stack| stack.lock().unwrap().pop())
/// }
///
/// qverify::main!(objects: stack);
/// ```
#[macro_export]
macro_rules! main {
    (objects: $($object:path),+ $(,)?) => {
        $crate::main!(; objects: $($object),+);
    };
    ($($adapter:ty $(=> $modelled:ty)?),* $(,)? $(; objects: $($object:path),+ $(,)?)?) => {
        $crate::count_the_heap!();

        fn main() -> ::std::process::ExitCode {
            $crate::compare_if_asked!($($adapter),*);
            let targets = || (::std::vec![$(
                $crate::Subject::new::<$adapter>(
                    $crate::harness::subject_name(::std::stringify!($adapter)),
                )$(.modelled::<$modelled>())?
            ),*], ::std::vec![$($(
                $crate::NamedObject {
                    name: $crate::harness::subject_name(::std::stringify!($object)),
                    define: || $object().into(),
                }
            ),+)?]);
            $crate::harness::main(::std::env!("CARGO_MANIFEST_DIR"), targets)
        }
    };
}

/// Without the feature `compare`, and in an instrumented build, no measuring loop is compiled.
#[cfg(any(not(feature = "compare"), qverify_guest))]
#[doc(hidden)]
#[macro_export]
macro_rules! compare_if_asked {
    ($($adapter:ty),*) => {};
}

/// The body of the `main` that [`main!`](crate::main) writes.
pub fn main(folder: &str, targets: fn() -> (Vec<Subject>, Vec<NamedObject>)) -> ExitCode {
    if cfg!(qverify_guest) {
        guest::run(targets);
        return ExitCode::SUCCESS;
    }
    serve_or_test(folder, targets())
}

#[cfg(qverify_guest)]
fn serve_or_test(_: &str, _: (Vec<Subject>, Vec<NamedObject>)) -> ExitCode {
    unreachable!("a guest does neither")
}

#[cfg(not(qverify_guest))]
fn serve_or_test(folder: &str, (subjects, objects): (Vec<Subject>, Vec<NamedObject>)) -> ExitCode {
    let package = Package::new(folder, subjects, objects);
    crate::worker::serve_if_asked(|name| package.find(name));
    if std::env::args_os().nth(1).is_some_and(|first| first == SERVE_FLAG) {
        service::serve(&package)
    } else {
        libtest::run(&package)
    }
}
