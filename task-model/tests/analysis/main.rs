//! Holds each analysis against brute force that shares no code with it.

mod counters;
mod input;
mod jobs;
mod tables;
mod ticks;

/// The seeds of a property test. `QVERIFY_TEST_SCALE` multiplies their number.
fn seeds(count: u64) -> impl Iterator<Item = fastrand::Rng> {
    let scale = std::env::var("QVERIFY_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    (0..count * scale).map(fastrand::Rng::with_seed)
}
