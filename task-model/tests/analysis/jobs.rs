use fastrand::Rng;
use task_model::jobs::{Advice, Draw, Finish, Goal, Job, JobSet, Outcome};
use task_model::{Limits, Time};

use crate::seeds;

/// The finish of each job, by scanning for the next one to run.
fn finishes(jobs: &[Job], draws: &[Draw]) -> Vec<Time> {
    let mut left: Vec<usize> = (0..jobs.len()).collect();
    let (mut finishes, mut now) = (vec![0; jobs.len()], 0);
    while let Some(first) = left.iter().map(|&job| draws[job].release).min() {
        now = first.max(now);
        let released = left.iter().copied().filter(|&job| draws[job].release <= now);
        let next = released.min_by_key(|&j| (jobs[j].priority, jobs[j].task, jobs[j].id)).unwrap();
        now += draws[next].cost;
        finishes[next] = now;
        left.retain(|&job| job != next);
    }
    finishes
}

/// The range of each job's finish over every choice of releases and costs.
fn enumerate(jobs: &[Job], draws: &mut Vec<Draw>, ranges: &mut [Finish]) {
    let Some(job) = jobs.get(draws.len()) else {
        for (range, finish) in ranges.iter_mut().zip(finishes(jobs, draws)) {
            *range = Finish { best: range.best.min(finish), worst: range.worst.max(finish) };
        }
        return;
    };
    for release in job.arrival_min..=job.arrival_max {
        for cost in job.cost_min..=job.cost_max {
            draws.push(Draw { release, cost });
            enumerate(jobs, draws, ranges);
            draws.pop();
        }
    }
}

fn brute_force(jobs: &[Job]) -> Vec<Finish> {
    let mut ranges = vec![Finish { best: Time::MAX, worst: 0 }; jobs.len()];
    enumerate(jobs, &mut Vec::new(), &mut ranges);
    ranges
}

/// Jobs with tied priorities and zero costs, and deadlines that are never missed.
fn random_jobs(rng: &mut Rng, count: u64, span: Time, most_jitter: Time) -> Vec<Job> {
    let job = |id| {
        let (arrival_min, cost_min) = (rng.i64(0..span), rng.i64(0..4));
        Job {
            task: rng.u64(0..3),
            id,
            arrival_min,
            arrival_max: arrival_min + rng.i64(-1..=most_jitter).max(0),
            cost_min,
            cost_max: cost_min + rng.i64(-1..3).max(0),
            deadline: 1 << 40,
            priority: rng.i64(-1..3),
        }
    };
    (0..count).map(job).collect()
}

fn small_jobs(rng: &mut Rng) -> Vec<Job> {
    let (count, span) = (rng.u64(1..=6), rng.i64(1..20));
    random_jobs(rng, count, span, 3)
}

fn analyse(jobs: &[Job], goal: Goal, states: u64) -> Outcome {
    let limits = Limits { states, ..Limits::default() };
    JobSet::new(jobs.to_vec()).unwrap().analyse(goal, &limits).outcome
}

fn exact_finishes(jobs: &[Job]) -> Vec<Finish> {
    match analyse(jobs, Goal::ResponseTimes, u64::MAX) {
        Outcome::Schedulable { finishes, exact: true } => finishes,
        other => panic!("{other:?} for {jobs:?}"),
    }
}

fn assert_misses(jobs: &[Job], outcome: &Outcome) {
    let Outcome::Miss(draws) = outcome else { panic!("{outcome:?} for {jobs:?}") };
    for (job, draw) in jobs.iter().zip(draws) {
        assert!((job.arrival_min..=job.arrival_max).contains(&draw.release), "{jobs:?}");
        assert!((job.cost_min..=job.cost_max).contains(&draw.cost), "{jobs:?}");
    }
    let is_late = |(job, finish): (&Job, Time)| finish > job.deadline;
    assert!(jobs.iter().zip(finishes(jobs, draws)).any(is_late), "{jobs:?}");
}

/// Sets every deadline to the worst finish, and then one of them an instant sooner.
fn assert_needle_is_found(mut jobs: Vec<Job>, ranges: &[Finish], rng: &mut Rng) {
    jobs.iter_mut().zip(ranges).for_each(|(job, range)| job.deadline = range.worst);
    assert!(matches!(analyse(&jobs, Goal::Verdict, u64::MAX), Outcome::Schedulable { .. }));
    let needle = rng.usize(..jobs.len());
    if jobs[needle].deadline > 0 {
        jobs[needle].deadline -= 1;
        assert_misses(&jobs, &analyse(&jobs, Goal::Verdict, u64::MAX));
        let starved = analyse(&jobs, Goal::Verdict, 0);
        assert!(!matches!(starved, Outcome::Schedulable { .. }), "{jobs:?}");
    }
}

#[test]
fn finishes_and_verdicts_agree_with_every_choice_tried() {
    for mut rng in seeds(400) {
        let jobs = small_jobs(&mut rng);
        let ranges = brute_force(&jobs);
        assert_eq!(exact_finishes(&jobs), ranges, "{jobs:?}");
        assert_needle_is_found(jobs, &ranges, &mut rng);
    }
}

#[test]
fn long_and_wide_sets_reach_their_worst_finishes_and_never_pass_them() {
    for mut rng in seeds(12) {
        let (count, spacing) = (rng.u64(60..200), rng.i64(1..4));
        let jobs = random_jobs(&mut rng, count, count as Time * spacing, 2);
        let ranges = exact_finishes(&jobs);
        for _ in 0..5 {
            let draw = |job: &Job| Draw {
                release: rng.i64(job.arrival_min..=job.arrival_max),
                cost: rng.i64(job.cost_min..=job.cost_max),
            };
            let draws: Vec<Draw> = jobs.iter().map(draw).collect();
            for (range, finish) in ranges.iter().zip(finishes(&jobs, &draws)) {
                assert!((range.best..=range.worst).contains(&finish), "{jobs:?}");
            }
        }
        assert_needle_is_found(jobs, &ranges, &mut rng);
    }
}

#[test]
fn the_bound_alone_covers_every_finish() {
    for mut rng in seeds(1000) {
        let (count, span) = (rng.u64(1..=14), rng.i64(1..40));
        let jobs = random_jobs(&mut rng, count, span, 8);
        let Outcome::Schedulable { finishes, exact: false } = analyse(&jobs, Goal::Verdict, 0)
        else {
            panic!("no bound for {jobs:?}");
        };
        for (bound, range) in finishes.iter().zip(exact_finishes(&jobs)) {
            assert!(bound.best <= range.best && range.worst <= bound.worst, "{jobs:?}");
        }
    }
}

#[test]
fn a_repeated_block_gets_the_same_times_later() {
    for mut rng in seeds(50) {
        let first = small_jobs(&mut rng);
        let later = |job: &Job| Job {
            id: job.id + 10,
            arrival_min: job.arrival_min + 100,
            arrival_max: job.arrival_max + 100,
            deadline: job.deadline + 100,
            ..*job
        };
        let both: Vec<Job> = first.iter().copied().chain(first.iter().map(later)).collect();
        let ranges = brute_force(&first);
        let shifted = ranges.iter().map(|r| Finish { best: r.best + 100, worst: r.worst + 100 });
        assert_eq!(
            exact_finishes(&both),
            ranges.iter().copied().chain(shifted).collect::<Vec<_>>()
        );
    }
}

#[test]
fn margins_are_the_most_that_holds_and_fixes_cure() {
    let holds =
        |jobs: &[Job]| jobs.iter().zip(brute_force(jobs)).all(|(j, r)| r.worst <= j.deadline);
    let (mut margins, mut cuts) = (0, 0);
    for mut rng in seeds(150) {
        let mut jobs = random_jobs(&mut rng, 4, 10, 1);
        jobs.iter_mut().for_each(|job| job.deadline = job.arrival_max + rng.i64(3..12));
        let (set, limits) = (JobSet::new(jobs.clone()).unwrap(), Limits::default());
        let check =
            set.check(&set.analyse(Goal::Verdict, &limits), Goal::Verdict, Advice::Always, &limits);
        let rows =
            |key| check.details.get(key).and_then(|rows| rows.as_array()).into_iter().flatten();
        let changed = |row: &serde_json::Value, cost: &dyn Fn(Time) -> Time| -> Vec<Job> {
            let change = |job: &Job| {
                let cost_max =
                    if row["task"] == job.task { cost(job.cost_max) } else { job.cost_max };
                Job { cost_max, cost_min: job.cost_min.min(cost_max), ..*job }
            };
            jobs.iter().map(change).collect()
        };
        for row in rows("responses") {
            let margin = row["cost_margin"].as_i64().unwrap();
            assert!(holds(&changed(row, &|cost| cost + margin)), "{jobs:?}");
            assert!(!holds(&changed(row, &|cost| cost + margin + 1)), "{jobs:?}");
            margins += 1;
        }
        for (row, cap) in rows("fixes").filter_map(|row| Some((row, row["cost_max"].as_i64()?))) {
            assert!(holds(&changed(row, &|cost| cost.min(cap))), "{jobs:?}");
            cuts += 1;
        }
    }
    assert!(margins > 50 && cuts > 10, "{margins} margins, {cuts} cuts");
}
