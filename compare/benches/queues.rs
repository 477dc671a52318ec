//! The throughput workloads of `qverify compare` under criterion, and the ring's batch calls.

use std::time::{Duration, Instant};
use std::{hint, thread};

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

/// The time that `items` take through a ring, `batch` at a time.
fn in_batches(items: u64, batch: usize) -> Duration {
    let (mut producer, mut consumer) = queue::ring::bounded(1024);
    let start = Instant::now();
    thread::scope(|threads| {
        threads.spawn(move || {
            let mut rest = 0..items;
            while !rest.is_empty() && !producer.is_closed() {
                if producer.push_batch(&mut rest.by_ref().take(batch)) == 0 {
                    hint::spin_loop();
                }
            }
        });
        threads.spawn(move || {
            let mut next = 0;
            while next < items {
                let before = next;
                for item in consumer.pop_batch(batch) {
                    assert!(item == next, "an item is out of place");
                    next += 1;
                }
                if next == before {
                    hint::spin_loop();
                }
            }
        });
    });
    start.elapsed()
}

fn batches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ring-batch/1024x8B");
    group.throughput(Throughput::Elements(ITEMS)).sampling_mode(SamplingMode::Flat);
    for batch in [1, 16, 256] {
        group.bench_function(batch.to_string(), |bencher| {
            bencher.iter_custom(|iterations| in_batches(iterations * ITEMS, batch));
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = workloads, batches
}
criterion_main!(benches);
