//! How long a simulated day takes, and how much memory.

#[path = "../tests/heap/mod.rs"]
mod heap;

use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use device_sim::{Scenario, simulate, sweep};

const FAULTS: &str = r#"
    freshness = "10s"
    reconnect_after = "1s"
    fault = [
        { kind = "bus-stall", for = "2s", about_every = "1min" },
        { kind = "nack", probability = 0.01 },
    ]
    limits = { drop_new = 0 }
"#;

fn main() {
    for duration in ["1h", "24h", "240h"] {
        let bytes = heap::peak_bytes(&format!("duration = '{duration}'"));
        println!("peak heap, default device for {duration}: {bytes} bytes");
    }
    let day = |keys: &str| Scenario::parse(&format!("duration = '24h'\n{keys}")).unwrap();
    let (default, faulty) = (day(""), day(FAULTS));
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("24h");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(3));
    group.bench_function("default", |bench| bench.iter(|| simulate(&default).into_check()));
    group.bench_function("faults", |bench| bench.iter(|| simulate(&faulty).into_check()));
    group.bench_function("sweep", |bench| bench.iter(|| sweep(&faulty)));
    group.finish();
}
