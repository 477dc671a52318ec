//! Histories of other objects than our own queue, through the public interface.

mod agreement;
mod formats;
mod long;
mod simulation;
mod specifications;

/// How many times the usual number of random cases to run: `QVERIFY_HISTORY_SCALE`, or 1.
fn scale() -> u64 {
    std::env::var("QVERIFY_HISTORY_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
