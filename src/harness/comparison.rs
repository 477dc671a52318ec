//! Serves `qverify compare DIR`: the package's program measures its adapters and the built-in queues.

pub use compare::Contestant;
use compare::{Comparison, Step};
use evidence::Report;
use serde::{Deserialize, Serialize};

use crate::worker::wire::answer;

/// The argument that comes before a [`Comparison`] in JSON. Its number changes with their forms.
pub const COMPARE_FLAG: &str = "--qverify-compare-1";

/// What the program says as it measures.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    /// What it does next.
    Step(Step),
    /// The report, or why there is none.
    Done(Result<Box<Report>, String>),
}

/// Measures and ends the process, if the arguments ask for that.
pub fn serve_if_asked(own: impl FnOnce() -> Vec<Contestant>) {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != COMPARE_FLAG) {
        return;
    }
    let request = arguments.next().unwrap_or_default();
    let report = serde_json::from_slice::<Comparison>(request.as_encoded_bytes())
        .map_err(|cause| format!("the request is not understood: {cause}"))
        .and_then(|comparison| comparison.run(own(), |step| answer(&Progress::Step(step))));
    answer(&Progress::Done(report.map(Box::new)));
    std::process::exit(0);
}

/// The part of [`main!`](crate::main) that compiles the measuring loops for each adapter.
#[doc(hidden)]
#[macro_export]
macro_rules! compare_if_asked {
    ($($adapter:ty),*) => {
        $crate::harness::comparison::serve_if_asked(|| ::std::vec![$(
            $crate::harness::comparison::Contestant::new::<$adapter>(
                $crate::harness::subject_name(::std::stringify!($adapter)).leak(),
            )
        ),*]);
    };
}
