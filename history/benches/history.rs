//! How fast histories are recorded, read and judged.

#[path = "../tests/fifo/simulation.rs"]
mod simulation;

use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use fastrand::Rng;
use history::{Budget, History, Judgement, Op, Recorder, Relaxation, Request, judge};
use queue::Overflow;
use simulation::Simulation;

const CALLS: usize = 1_000_000;

fn simulated(calls: usize, threads: usize, capacity: Option<usize>, pushes: f64) -> History {
    let simulation = Simulation { pushes, ..Simulation::new(calls, threads, capacity) };
    simulation.history(simulation.run(&mut Rng::with_seed(1)))
}

fn judging(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("judge");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, calls, threads, capacity, pushes) in [
        ("unbounded", CALLS, 4, None, 0.5),
        ("capacity-4", CALLS, 4, Some(4), 0.5),
        ("capacity-64", CALLS, 4, Some(64), 0.5),
        ("capacity-64-tenth", CALLS / 10, 4, Some(64), 0.5),
        ("capacity-1024", CALLS, 4, Some(1024), 0.5),
        ("capacity-1024-8-threads", CALLS, 8, Some(1024), 0.5),
        ("capacity-1024-8-threads-mostly-full", CALLS, 8, Some(1024), 0.6),
    ] {
        let history = std::cell::LazyCell::new(|| simulated(calls, threads, capacity, pushes));
        group.throughput(Throughput::Elements(calls as u64)).bench_function(name, |bencher| {
            let history = &*history;
            bencher.iter(|| {
                let judgement = judge(history, Relaxation::STRICT, Budget::default());
                assert_eq!(judgement, Judgement::Linearizable);
            });
        });
    }
}

fn parsing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("parse");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::Elements(CALLS as u64)).bench_function("unbounded", |bencher| {
        let mut file = Vec::new();
        simulated(CALLS, 4, None, 0.5).write(&mut file).unwrap();
        let text = String::from_utf8(file).unwrap();
        bencher.iter(|| History::parse(black_box(&text)).unwrap());
    });
}

fn recording(criterion: &mut Criterion) {
    let calls = 10_000;
    let mut group = criterion.benchmark_group("record");
    group.throughput(Throughput::Elements(calls)).bench_function("one-thread", |bencher| {
        bencher.iter(|| {
            let mut log = Recorder::new(None, Overflow::Wait).thread();
            for value in 0..calls {
                log.call(Request::Push(value), || black_box(Op::Pushed(value)));
            }
        });
    });
}

criterion_group!(benches, judging, parsing, recording);
criterion_main!(benches);
