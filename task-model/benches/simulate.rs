//! Benchmarks of the device simulation.

fn main() {}
