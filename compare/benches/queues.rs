//! The throughput workloads of `qverify compare` under criterion.

use std::time::Duration;

use compare::{Amount, Plan, contestants};
use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use evidence::Profile;

/// The items in one iteration: enough that starting the threads does not show.
const ITEMS: u64 = 100_000;

fn workloads(criterion: &mut Criterion) {
    let contestants = contestants();
    for workload in Plan::of(Profile::Ci).workloads() {
        let (shape, capacity, item_bytes) =
            (workload.shape, workload.capacity, workload.item_bytes);
        let mut group = criterion.benchmark_group(format!("{shape}/{capacity}x{item_bytes}B"));
        group.throughput(Throughput::Elements(ITEMS)).sampling_mode(SamplingMode::Flat);
        for queue in contestants.iter().filter(|queue| queue.supports(shape, capacity)) {
            let time_of = |iterations| {
                let amount = Amount { items: iterations * ITEMS, time: Duration::from_secs(3600) };
                let transfer = queue.transfer(workload, amount).expect("the run broke down");
                assert!(transfer.is_faultless(), "{transfer:?}");
                transfer.elapsed
            };
            group.bench_function(queue.name, |bencher| bencher.iter_custom(time_of));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = workloads
}
criterion_main!(benches);
