//! How long an hour of a system takes to simulate, and a large one to analyse.

use std::fmt::Write;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use evidence::Verdict;
use task_model::Limits;
use task_model::input::{Settings, read_system};
use task_model::system::System;

const HOUR_NS: i64 = 3_600_000_000_000;
const PERIODS_US: [usize; 6] = [1_000, 2_000, 5_000, 10_000, 20_000, 100_000];

/// One core with a 20 kHz interrupt, `queues` queues that each have a handler and a task, and
/// periodic tasks for the rest of the rows.
fn system(rows: usize, queues: usize, capacity: usize) -> System {
    let mut text = "unit = 'us'\npreemptive = true\nmost_urgent = 'lowest'\n".to_owned();
    for n in 0..queues {
        let period = if n == 0 { 50 } else { PERIODS_US[n % 4] };
        let trigger = if n % 2 == 0 { "period = 1000, batch = 32" } else { "batch = 4" };
        writeln!(
            text,
            "queue.q{n}.capacity = {capacity}\n\
             interrupt.i{n} = {{ period = {period}, cost = 4, sends = 'q{n}' }}\n\
             task.c{n} = {{ takes = 'q{n}', {trigger}, cost = 15, cost_per_message = 2, priority = {n} }}"
        )
        .unwrap();
    }
    let others = rows - 2 * queues;
    for n in 0..others {
        let period = PERIODS_US[n * PERIODS_US.len() / others];
        let (cost, priority) = (period * 4 / 10 / others, queues + n);
        let keys = format!("period = {period}, cost = {cost}, priority = {priority}");
        writeln!(text, "task.t{n} = {{ {keys} }}").unwrap();
    }
    read_system(&text, &Settings::default(), &|_| Err(String::new())).unwrap().0
}

fn systems(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("systems");
    group.sampling_mode(SamplingMode::Flat).sample_size(10).warm_up_time(Duration::from_millis(1));
    let small = system(20, 4, 64);
    group.bench_function("simulate an hour of 20 rows", |bench| {
        bench.iter(|| small.simulate(HOUR_NS, 1).unwrap().check)
    });
    for (name, capacity, verdict) in [("pass", 64, Verdict::Pass), ("fail", 8, Verdict::Fail)] {
        let large = system(50, 10, capacity);
        group.bench_function(format!("analyse 50 rows and 10 queues that {name}"), |bench| {
            bench.iter(|| assert_eq!(large.check(&Limits::default()).unwrap().verdict, verdict))
        });
    }
    group.finish();
}

criterion_group!(benches, systems);
criterion_main!(benches);
