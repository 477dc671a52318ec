//! The time from a file's text to its evidence, for each kind of analysis.

use std::fmt::Write;

use criterion::{Criterion, criterion_group, criterion_main};
use evidence::Verdict;
use fastrand::Rng;
use task_model::Limits;
use task_model::input::{self, Input, Settings};
use task_model::jobs::{Advice, Goal};

/// The periods that are usual in engine control, in microseconds.
const PERIODS_US: [u64; 8] = [1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 1_000_000];

/// The period and cost of tasks that need about half of the processor, shortest period first.
fn tasks(count: u64) -> Vec<(u64, u64)> {
    let mut rng = Rng::with_seed(count);
    let task = |_| {
        let period = PERIODS_US[rng.usize(..PERIODS_US.len())];
        (period, rng.u64(1..=(period / count).min(300)))
    };
    let mut tasks: Vec<_> = (0..count).map(task).collect();
    tasks.sort_unstable();
    tasks
}

/// One second of jobs.
fn job_set(count: u64, jitter_us: u64) -> String {
    let mut text = String::new();
    for (task, (period, cost)) in tasks(count).into_iter().enumerate() {
        for job in 0..1_000_000 / period {
            let (first, least) = (job * period, cost * 3 / 10);
            let (last, deadline) = (first + jitter_us, first + period);
            writeln!(text, "{task},{job},{first},{last},{least},{cost},{deadline},{task}").unwrap();
        }
    }
    text
}

fn table(count: u64) -> String {
    let row = |(task, (period, cost))| format!("t{task},{period}us,{cost}us\n");
    let rows: String = tasks(count).into_iter().enumerate().map(row).collect();
    format!("name,period,cost\n{rows}")
}

fn verdict(text: &str, goal: Goal) -> Verdict {
    let limits = Limits::default();
    let check = match input::read(text, &Settings::default()).unwrap() {
        Input::Jobs(set) => {
            set.check(&set.analyse(goal, &limits), goal, Advice::WhenQuick, &limits)
        }
        Input::Tasks(table, _) => table.check(&limits).unwrap(),
        Input::System(system, _) => system.check(&limits).unwrap(),
    };
    check.verdict
}

fn analyse(criterion: &mut Criterion) {
    let incrementer = |name| format!("[task.{name}]\nrepeat = 10\nsteps = ['increment n']\n");
    let increments = format!("preemptive = true\n{}", ["a", "b", "c"].map(incrementer).concat());
    let mut group = criterion.benchmark_group("analyse");
    group.sample_size(10);
    for (name, text, goal) in [
        ("response times of 300 tasks", job_set(300, 0), Goal::ResponseTimes),
        ("response times of 20 tasks with jitter", job_set(20, 50), Goal::ResponseTimes),
        ("verdict of 40 tasks with heavy jitter", job_set(40, 400), Goal::Verdict),
        ("table of 50 tasks", table(50), Goal::Verdict),
        ("3 tasks of 10 increments", increments, Goal::Verdict),
    ] {
        assert_ne!(verdict(&text, goal), Verdict::Inconclusive, "{name}");
        group.bench_function(name, |bencher| bencher.iter(|| verdict(&text, goal)));
    }
}

criterion_group!(benches, analyse);
criterion_main!(benches);
