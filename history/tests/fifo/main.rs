//! The history checker, through its public interface.

mod agreement;
mod explanations;
mod format;
mod long;
mod reference;
mod simulation;
mod threads;

/// How many times the usual number of random cases to run: `QVERIFY_HISTORY_SCALE`, or 1.
fn scale() -> u64 {
    std::env::var("QVERIFY_HISTORY_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
