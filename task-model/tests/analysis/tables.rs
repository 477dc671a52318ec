use evidence::Verdict;
use fastrand::Rng;
use task_model::system::System;
use task_model::tasks::{Analysis, Fix, Model, Upper};
use task_model::{Kind, Limits, Locks, Policy, Step, Switching, Task, TaskTable, Time, Timing};

use crate::seeds;
use crate::ticks::worst_responses;

const POLICIES: [Policy; 3] = [Policy::FixedPriority, Policy::Edf, Policy::Superloop];
const MOST_STATES: usize = 8_000;
const LIMITS: Limits = Limits { states: 5_000_000, memory_bytes: 1 << 26, seed: 0 };

/// What a random table may have beside ties, zero costs, jitter and deadlines past the period.
#[derive(Clone, Copy, Default)]
struct Features {
    offsets: bool,
    handlers: bool,
    /// Sections, yield points and preemption.
    steps: bool,
    /// Preemption, and the `critical` column.
    masks: bool,
    /// Many sections under two locks, by this protocol in place of ceilings.
    locks: Option<Locks>,
}

fn random_steps(rng: &mut Rng, kind: Kind, mut cost: Time, many_locks: bool) -> Vec<Step> {
    let mut steps = Vec::new();
    while cost > 0 {
        let ticks = rng.i64(1..=cost);
        cost -= ticks;
        let mut work = vec![Step::Work(ticks)];
        if kind == Kind::Task && ticks > 1 && rng.u8(..4) == 0 {
            work = vec![Step::Work(1), Step::Yield, Step::Work(ticks - 1)];
        }
        let name = if many_locks && rng.bool() { "other" } else { "lock" };
        let lock = || name.to_owned();
        steps.extend(match rng.u8(..4) {
            0 => vec![Step::EnterCritical, Step::Work(ticks), Step::LeaveCritical],
            1 => [vec![Step::Lock(lock())], work, vec![Step::Unlock(lock())]].concat(),
            2 if many_locks => {
                [vec![Step::Lock(lock())], work, vec![Step::Unlock(lock())]].concat()
            }
            _ => work,
        });
        steps.extend((cost > 0 && kind == Kind::Task && rng.bool()).then_some(Step::Yield));
    }
    steps
}

/// A table of two to four tasks that needs at most the whole processor.
fn random_table(rng: &mut Rng, policy: Policy, features: Features) -> TaskTable {
    loop {
        let preemptive = match features {
            _ if policy == Policy::Superloop => false,
            Features { locks: Some(_), .. } | Features { masks: true, .. } => rng.u8(..4) > 0,
            _ => features.steps && rng.u8(..3) == 0,
        };
        let switching = if preemptive { Switching::Preemptive } else { Switching::Cooperative };
        let count = [2, 3, 3, 3, 4][rng.usize(..5)];
        let task = |index: usize| {
            let is_handler = features.handlers && index > 0 && rng.u8(..3) == 0;
            let kind = if is_handler { Kind::Interrupt } else { Kind::Task };
            let period = [3, 4, 5, 6, 8, 10, 12][rng.usize(..7)];
            let cost = rng.i64(0..=period * 2 / 3);
            let timing = Timing {
                critical: if features.masks && rng.bool() { rng.i64(0..=cost) } else { 0 },
                min_cost: [0, cost, rng.i64(0..=cost)][rng.usize(..3)],
                deadline: rng.i64(cost.max(1)..=2 * period),
                jitter: if rng.u8(..3) == 0 { rng.i64(0..=5) } else { 0 },
                offset: (features.offsets && !(is_handler && rng.bool())).then(|| rng.i64(0..=15)),
                ..Timing::new(period, cost)
            };
            let stated = if features.steps { cost } else { 0 };
            let steps = random_steps(rng, kind, stated, features.locks.is_some());
            Task {
                kind,
                priority: rng.i64(0..3),
                timing: Some(timing),
                steps,
                ..Task::new(index.to_string())
            }
        };
        let tasks: Vec<Task> = (0..count).map(task).collect();
        let timings = || tasks.iter().map(|task| task.timing.unwrap());
        let work: Time = timings().map(|timing| 120 / timing.period * timing.cost).sum();
        // On a full processor, a job of no cost may wait for ever.
        if work < 120 || (work == 120 && timings().all(|timing| timing.cost > 0)) {
            let locks = features.locks.or(Some(Locks::Ceiling));
            let no_time_slicing = preemptive && rng.u8(..4) == 0;
            return TaskTable {
                policy,
                switching,
                no_time_slicing,
                locks,
                tasks,
                ..TaskTable::default()
            };
        }
    }
}

fn analyse(table: &TaskTable) -> Analysis {
    Model::new(table).unwrap().analyse(&LIMITS)
}

/// The analysis of systems has a machine and bounds of its own, which must hold for a table too.
fn assert_system_brackets(table: &TaskTable, truth: &[Time]) {
    let Ok(check) = System::try_from(table).unwrap().check(&LIMITS) else { return };
    for (task, &worst) in check.details["tasks"].as_array().unwrap().iter().zip(truth) {
        let bound = task["worst_response_ns"].as_i64().unwrap_or(Time::MAX);
        let reached = task["reached_ns"].as_i64().unwrap();
        assert!((reached..=bound).contains(&worst), "{worst}, {task} in {table:?}");
    }
}

/// Checks that the truth lies between what was seen and the bound, and that at least
/// `percent_exact` of the responses are exact.
fn assert_brackets_the_truth(policy: Policy, features: Features, percent_exact: usize) {
    let (mut responses, mut exact, mut verdicts) = (0, 0, Vec::new());
    for mut rng in seeds(40) {
        let table = random_table(&mut rng, policy, features);
        let Some(truth) = worst_responses(&table, MOST_STATES) else { continue };
        let analysis = analyse(&table);
        for (response, &worst) in analysis.responses.iter().zip(&truth) {
            let Upper::Within(bound) = response.upper else { panic!("{response:?} in {table:?}") };
            assert!(
                (response.reached..=bound).contains(&worst),
                "{worst}, {response:?} in {table:?}"
            );
            responses += 1;
            exact += usize::from(response.is_exact());
        }
        assert_eq!(analysis.witness.is_some(), analysis.verdict() == Verdict::Fail, "{table:?}");
        verdicts.push(analysis.verdict());
        assert_system_brackets(&table, &truth);
        // Every miss has a story to tell.
        let check = table.check(&LIMITS).unwrap();
        assert_eq!(check.findings.iter().any(|f| f.timeline.is_some()), analysis.witness.is_some());
    }
    let open = verdicts.iter().filter(|&&verdict| verdict == Verdict::Inconclusive).count();
    assert!(20 * open <= verdicts.len(), "{policy:?}: {open} inconclusive");
    assert!(verdicts.contains(&Verdict::Pass) && verdicts.contains(&Verdict::Fail));
    assert!(100 * exact >= percent_exact * responses, "{policy:?}: {exact} of {responses} exact");
}

#[test]
fn every_phasing_is_exact_under_priorities_and_deadlines() {
    for policy in [Policy::FixedPriority, Policy::Edf] {
        assert_brackets_the_truth(policy, Features { handlers: true, ..Features::default() }, 100);
    }
}

#[test]
fn every_phasing_of_a_superloop_is_bounded() {
    assert_brackets_the_truth(
        Policy::Superloop,
        Features { handlers: true, ..Features::default() },
        90,
    );
}

#[test]
fn sections_yields_and_preemption_are_bounded() {
    for policy in POLICIES {
        assert_brackets_the_truth(
            policy,
            Features { handlers: true, steps: true, ..Features::default() },
            90,
        );
    }
}

#[test]
fn offsets_are_exact_under_priorities_and_deadlines() {
    for policy in [Policy::FixedPriority, Policy::Edf] {
        assert_brackets_the_truth(policy, Features { offsets: true, ..Features::default() }, 100);
    }
}

#[test]
fn offsets_in_a_superloop_are_bounded() {
    assert_brackets_the_truth(
        Policy::Superloop,
        Features { offsets: true, ..Features::default() },
        95,
    );
}

#[test]
fn offsets_with_handlers_and_steps_are_bounded() {
    for policy in POLICIES {
        assert_brackets_the_truth(
            policy,
            Features { offsets: true, handlers: true, steps: true, ..Features::default() },
            80,
        );
    }
}

#[test]
fn masking_anywhere_in_a_job_is_bounded() {
    for (policy, offsets) in POLICIES.into_iter().flat_map(|p| [(p, false), (p, true)]) {
        let features = Features { offsets, handlers: true, masks: true, ..Features::default() };
        assert_brackets_the_truth(policy, features, 80);
    }
}

#[test]
fn waits_for_locks_are_bounded() {
    for locks in [Locks::Inheritance, Locks::Plain].map(Some) {
        for (policy, offsets) in POLICIES.into_iter().flat_map(|p| [(p, false), (p, true)]) {
            let features = Features { offsets, handlers: true, steps: true, masks: false, locks };
            assert_brackets_the_truth(policy, features, 50);
        }
    }
}

#[test]
fn margins_hold_and_fixes_cure() {
    let (mut margins, mut fixes) = (0, 0);
    for mut rng in seeds(120) {
        let features =
            Features { offsets: rng.bool(), handlers: rng.u8(..4) == 0, ..Features::default() };
        let policy = POLICIES[rng.usize(..3)];
        let table = random_table(&mut rng, policy, features);
        let (model, analysis) = (Model::new(&table).unwrap(), analyse(&table));
        let was_on_time = |task: usize| analysis.responses[task].verdict() == Verdict::Pass;
        let assert_on_time = |changed: &TaskTable, watched: &dyn Fn(usize) -> bool| {
            let Some(truth) = worst_responses(changed, MOST_STATES / 4) else { return 0 };
            for task in (0..truth.len()).filter(|&task| watched(task)) {
                assert!(
                    truth[task] <= analysis.responses[task].deadline,
                    "{table:?} as {changed:?}"
                );
            }
            1
        };
        let set_cost = |table: &mut TaskTable, task: usize, cost: Time| {
            let timing = table.tasks[task].timing.as_mut().unwrap();
            (timing.cost, timing.min_cost) = (cost, timing.min_cost.min(cost));
        };
        let grower = rng.usize(..table.tasks.len());
        if let Some(margin) = model.margins(&analysis, &LIMITS)[grower] {
            let (mut grown, cost) = (table.clone(), table.tasks[grower].timing.unwrap().cost);
            set_cost(&mut grown, grower, cost + margin.growth);
            margins += assert_on_time(&grown, &was_on_time);
            if analysis.verdict() == Verdict::Pass && !margin.is_partial {
                set_cost(&mut grown, grower, cost + margin.growth + 1);
                assert_ne!(analyse(&grown).verdict(), Verdict::Pass, "{grower} of {table:?}");
            }
        }
        if analysis.verdict() != Verdict::Fail {
            continue;
        }
        for fix in model.fixes(&table, &analysis, &LIMITS) {
            let mut fixed = table.clone();
            match fix {
                Fix::Priorities(order) => {
                    fixed.policy = Policy::FixedPriority;
                    (0..)
                        .zip(order)
                        .for_each(|(priority, task)| fixed.tasks[task].priority = priority);
                }
                Fix::Cuts(cuts) => {
                    cuts.iter().for_each(|cut| set_cost(&mut fixed, cut.task, cut.to))
                }
            }
            fixes += assert_on_time(&fixed, &|_| true);
        }
    }
    assert!(margins > 30 && fixes > 20, "{margins} margins, {fixes} fixes");
}

fn table(policy: Policy, timings: &[Timing]) -> TaskTable {
    let task = |(priority, &timing): (i64, &Timing)| Task {
        priority,
        timing: Some(timing),
        ..Task::new(priority.to_string())
    };
    TaskTable { policy, tasks: (0..).zip(timings).map(task).collect(), ..TaskTable::default() }
}

#[test]
fn a_load_a_hair_above_the_whole_is_a_miss_and_the_whole_is_not() {
    const LONG: Time = 1 << 48;
    for policy in POLICIES {
        let patient = |period, cost| Timing { deadline: 8 * LONG, ..Timing::new(period, cost) };
        let with =
            |cost| analyse(&table(policy, &[patient(3 * LONG, LONG), patient(3 * LONG, cost)]));
        assert_eq!(with(2 * LONG).verdict(), Verdict::Pass);
        assert_eq!(with(2 * LONG + 1).verdict(), Verdict::Fail);
    }
}

#[test]
fn with_offsets_a_miss_after_the_first_hyperperiod_is_found() {
    let at = |offset, timing| Timing { offset: Some(offset), ..timing };
    let urgent = at(0, Timing { deadline: 3, ..Timing::new(10, 2) });
    let analysis = analyse(&table(Policy::FixedPriority, &[urgent, at(1008, Timing::new(10, 4))]));
    let witness = analysis.witness.unwrap();
    assert_eq!(witness.schedule.runs[witness.late].arrival, 1010);
}
