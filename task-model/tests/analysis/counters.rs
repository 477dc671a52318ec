use std::collections::BTreeMap;

use fastrand::Rng;
use num_bigint::BigUint;
use task_model::counters::{Group, Safety};
use task_model::{Kind, Limits, Step, Switching, Task, TaskTable};

use crate::seeds;

/// One task on its way through its steps, with real values.
#[derive(Clone, Default)]
struct Thread<'a> {
    done: usize,
    /// Each copy, and how many writes of the counter it has seen.
    copies: BTreeMap<&'a str, (i128, u32)>,
    holds_lock: bool,
    is_masked: bool,
    may_switch: bool,
    has_yielded: bool,
}

#[derive(Clone, Default)]
struct World<'a> {
    threads: Vec<Thread<'a>>,
    counters: BTreeMap<&'a str, (i128, u32)>,
    last_task: Option<usize>,
    accesses: usize,
}

#[derive(Default)]
struct Found {
    finals: BTreeMap<String, BTreeMap<i128, BigUint>>,
    shortest_loss: Option<usize>,
}

fn is_access(step: &Step) -> bool {
    matches!(step, Step::Read(_) | Step::Write(_) | Step::Lock(_) | Step::Unlock(_))
}

/// Walks every interleaving to its end.
fn enumerate<'a>(table: &'a TaskTable, world: &World<'a>, found: &mut Found) {
    let everyone = || 0..table.tasks.len();
    let steps = |t: usize| &table.tasks[t].steps;
    let rest = |t: usize| {
        let all = steps(t).iter().cycle().take(steps(t).len() * table.tasks[t].repeat as usize);
        all.skip(world.threads[t].done)
    };
    if everyone().all(|t| rest(t).next().is_none()) {
        for (name, (value, _)) in &world.counters {
            *found.finals.entry((*name).into()).or_default().entry(*value).or_default() += 1u8;
        }
    }
    let is_locked = world.threads.iter().any(|thread| thread.holds_lock);
    let waits = |t| is_locked && matches!(rest(t).find(|s| is_access(s)), Some(Step::Lock(_)));
    let in_job = |t: usize| !world.threads[t].done.is_multiple_of(steps(t).len());
    let handlers = everyone().filter(|&t| table.tasks[t].kind == Kind::Interrupt && in_job(t));
    let active = handlers.min_by_key(|&t| table.tasks[t].priority);
    for t in everyone().filter(|&t| rest(t).next().is_some()) {
        let allowed = if table.tasks[t].kind == Kind::Task {
            let running =
                world.last_task.filter(|&last| !world.threads[last].may_switch && !waits(last));
            let goes_first = |other: usize| {
                let is_preempted =
                    in_job(other) && !world.threads[other].has_yielded && !waits(other);
                is_preempted && table.tasks[other].priority < table.tasks[t].priority
            };
            active.is_none() && !waits(t) && running.map_or(!everyone().any(goes_first), |r| r == t)
        } else {
            let needs_lock = steps(t).iter().any(|step| matches!(step, Step::Lock(_)));
            let outranks = |other: usize| table.tasks[t].priority < table.tasks[other].priority;
            let is_shut_out =
                world.threads.iter().any(|t| t.is_masked) || (needs_lock && is_locked);
            active == Some(t) || (!is_shut_out && active.is_none_or(outranks))
        };
        if allowed {
            enumerate(table, &advanced(table, world.clone(), t, found), found);
        }
    }
}

/// Takes one access, and what follows it up to the next or the end of the job.
fn advanced<'a>(
    table: &'a TaskTable,
    mut world: World<'a>,
    t: usize,
    found: &mut Found,
) -> World<'a> {
    let (task, thread) = (&table.tasks[t], &mut world.threads[t]);
    let from = thread.done % task.steps.len();
    let mut accesses = (from..task.steps.len()).filter(|&at| is_access(&task.steps[at]));
    let (first, to) = (accesses.next().unwrap(), accesses.next().unwrap_or(task.steps.len()));
    let is_critical_after = |at: usize| {
        let count = |which: Step| task.steps[..=at].iter().filter(|step| **step == which).count();
        count(Step::EnterCritical) > count(Step::LeaveCritical)
    };
    thread.is_masked = (first..to).all(is_critical_after);
    thread.has_yielded = task.steps[first..to].contains(&Step::Yield);
    thread.may_switch = to == task.steps.len()
        || thread.has_yielded
        || (table.switching == Switching::Preemptive && !thread.is_masked);
    thread.done += to - from;
    world.accesses += 1;
    for step in &task.steps[from..to] {
        match step {
            Step::Read(name) => {
                thread.copies.insert(name, *world.counters.entry(name).or_default());
            }
            Step::Add(name, amount) => {
                thread.copies.get_mut(&**name).unwrap().0 += i128::from(*amount)
            }
            Step::Set(name, value) => {
                thread.copies.get_mut(&**name).unwrap().0 = i128::from(*value)
            }
            Step::Write(name) => {
                let (copy, counter) = (thread.copies[&**name], world.counters[&**name]);
                if copy.1 != counter.1 && found.shortest_loss.is_none_or(|n| world.accesses < n) {
                    found.shortest_loss = Some(world.accesses);
                }
                world.counters.insert(name, (copy.0, counter.1 + 1));
            }
            Step::Lock(_) | Step::Unlock(_) => thread.holds_lock ^= true,
            _ => {}
        }
    }
    if task.kind == Kind::Task {
        world.last_task = Some(t);
    }
    world
}

fn random_task(rng: &mut Rng, index: usize, is_small: bool) -> Task {
    let kind = if rng.u8(..3) == 0 { Kind::Interrupt } else { Kind::Task };
    let mut update = |name: &str| {
        let mut steps = Step::update(name, rng.i64(-2..4)).to_vec();
        if rng.u8(..5) == 0 {
            steps[1] = Step::Set(name.into(), 7);
        }
        match rng.u8(..4) {
            0 => return [vec![Step::EnterCritical], steps, vec![Step::LeaveCritical]].concat(),
            1 if kind == Kind::Task => steps.insert(1, Step::Yield),
            _ => {}
        }
        if rng.bool() {
            steps
        } else {
            [vec![Step::Lock("m".into())], steps, vec![Step::Unlock("m".into())]].concat()
        }
    };
    let (mut steps, second) = (update("a"), update("b"));
    let extra = if is_small { 0 } else { rng.u8(..3) };
    steps.extend(second.into_iter().filter(|_| extra == 1));
    let repeat = 1 + u32::from(extra == 2);
    Task { kind, priority: rng.i64(0..2), steps, repeat, ..Task::new(index.to_string()) }
}

fn group(switching: Switching, tasks: Vec<Task>) -> Group {
    Group::all(&TaskTable { switching, tasks, ..TaskTable::default() }).remove(0)
}

#[test]
fn values_counts_and_the_shortest_loss_agree_with_enumeration() {
    let (mut safe, mut lossy) = (0, 0);
    for mut rng in seeds(300) {
        let count = rng.usize(2..=3);
        let tasks =
            (0..count).map(|index| random_task(&mut rng, index, count == 3 && index > 0)).collect();
        let switching = if rng.bool() { Switching::Preemptive } else { Switching::Cooperative };
        let table = TaskTable { switching, tasks, ..TaskTable::default() };
        let mut found = Found::default();
        enumerate(
            &table,
            &World { threads: vec![Thread::default(); count], ..World::default() },
            &mut found,
        );

        let group = group(switching, table.tasks.clone());
        assert_eq!(group.final_values(&Limits::default()), Some(found.finals), "{table:?}");
        match (group.safety(&Limits::default()), found.shortest_loss) {
            (Safety::Safe, None) => safe += 1,
            (Safety::LostUpdate(loss), Some(steps)) if loss.events.len() == steps => lossy += 1,
            other => panic!("{other:?} for {table:?}"),
        }
    }
    assert!(safe > 50 && lossy > 50, "{safe} safe, {lossy} lossy");
}

fn incrementers(count: usize, repeat: u32) -> Group {
    let task =
        |n: usize| Task { steps: Step::update("n", 1).into(), repeat, ..Task::new(n.to_string()) };
    group(Switching::Preemptive, (0..count).map(task).collect())
}

#[test]
fn three_tasks_of_ten_increments_end_between_two_and_thirty() {
    let values = incrementers(3, 10).final_values(&Limits::default()).unwrap().remove("n").unwrap();
    let factorial = |n: u32| (1..=n).product::<BigUint>();
    assert!(values.keys().copied().eq(2..=30));
    assert_eq!(values.values().sum::<BigUint>(), factorial(60) / factorial(20).pow(3));
    assert_eq!(values[&30], factorial(30) / factorial(10).pow(3));
}

#[test]
fn locks_taken_in_opposite_orders_deadlock() {
    let task = |first: &str, second: &str| {
        let [a, b] = [first, second].map(str::to_owned);
        let steps =
            vec![Step::Lock(a.clone()), Step::Lock(b.clone()), Step::Unlock(b), Step::Unlock(a)];
        Task { steps, ..Task::new(first) }
    };
    let safety = |switching| {
        group(switching, vec![task("a", "b"), task("b", "a")]).safety(&Limits::default())
    };
    let Safety::Deadlock(hazard) = safety(Switching::Preemptive) else { panic!() };
    assert_eq!(hazard.message, "nobody can go on: a waits for b, b waits for a");
    assert_eq!(safety(Switching::Cooperative), Safety::Safe);
}

#[test]
fn a_search_that_is_cut_short_does_not_pass() {
    let limits = Limits { states: 10, ..Limits::default() };
    assert_eq!(incrementers(2, 2).safety(&limits), Safety::Unknown);
    assert_eq!(incrementers(2, 2).final_values(&limits), None);
}

#[test]
fn any_number_of_tasks_under_one_lock_are_safe_without_a_search() {
    let steps =
        [vec![Step::Lock("m".into())], Step::update("n", 1).into(), vec![Step::Unlock("m".into())]];
    let task = |n: usize| Task { steps: steps.concat(), repeat: 1000, ..Task::new(n.to_string()) };
    let group = group(Switching::Preemptive, (0..100).map(task).collect());
    assert_eq!(group.safety(&Limits { states: 0, ..Limits::default() }), Safety::Safe);
}

#[test]
fn only_the_less_urgent_of_two_preemptive_tasks_needs_a_critical_section() {
    let plain = Step::update("n", 1).to_vec();
    let masked = [&[Step::EnterCritical], &plain[..], &[Step::LeaveCritical]].concat();
    let is_safe = |priority| {
        let open = Task { steps: plain.clone(), priority, ..Task::new("open") };
        let shut = Task { steps: masked.clone(), priority: 2, ..Task::new("shut") };
        group(Switching::Preemptive, vec![open, shut]).safety(&Limits::default()) == Safety::Safe
    };
    assert_eq!([1, 2, 3].map(is_safe), [true, false, false]);
}
