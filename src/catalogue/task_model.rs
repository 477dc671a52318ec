//! A missed deadline and a lost update, each beside what cures it.

use evidence::{Check, FindingKind, Table};
use qverify::CheckDef;
use task_model::counters::{Group, Safety};
use task_model::tasks::{Choice, Model};
use task_model::{Kind, Limits, Step, Switching, Task, TaskTable, Time, Timing};

const MS: Time = 1_000_000;

pub(super) fn entries() -> Vec<CheckDef> {
    let entry = |name: &str, run: fn() -> Check| {
        CheckDef::new("task-model", format!("task-model/{name}"), move |_| run())
    };
    vec![
        entry("deadline/blocked", blocked),
        entry("deadline/preempted", preempted),
        entry("deadline/boundary", boundary),
        entry("counter/unprotected", unprotected),
        entry("counter/protected", protected),
        entry("counter/interleavings", interleavings),
        entry("counter/run-to-completion", run_to_completion),
    ]
}

/// An urgent collect every 100 ms, and a transmit that starts 10 ms before the second one.
fn collect_and_transmit(transmit_ms: Time, switching: Switching) -> TaskTable {
    let task = |name, priority, timing| Task { priority, timing: Some(timing), ..Task::new(name) };
    let collect = Timing { deadline: 20 * MS, offset: Some(0), ..Timing::new(100 * MS, 5 * MS) };
    let transmit = Timing { offset: Some(90 * MS), ..Timing::new(1000 * MS, transmit_ms * MS) };
    let tasks = vec![task("collect", 1, collect), task("transmit", 2, transmit)];
    TaskTable { switching, tasks, ..TaskTable::default() }
}

/// When, in milliseconds, each late job of the first 200 finishes.
fn late_finishes(table: &TaskTable) -> Vec<Time> {
    let model = Model::new(table).expect("both tasks are timed");
    let schedule = model.simulate(200 * MS, |_| 0, |_, _| Choice::default());
    schedule.misses().map(|run| schedule.least_finish(run) / MS).collect()
}

fn blocked() -> Check {
    let late = late_finishes(&collect_and_transmit(30, Switching::Cooperative));
    let mut check = Check::new("Without preemption, a 30 ms transmit makes one collect late");
    check.count("missed", late.len() as u64).headline("missed", late.len() as u64);
    check.expect("late finishes in ms", late, vec![125]);
    check
}

fn preempted() -> Check {
    let late = late_finishes(&collect_and_transmit(30, Switching::Preemptive));
    let mut check = Check::new("With preemption, the same transmit makes nothing late");
    check.count("missed", late.len() as u64).expect("late finishes in ms", late, vec![]);
    check
}

fn boundary() -> Check {
    let mut check =
        Check::new("Finishing at the deadline is on time: 25 ms fits and 26 ms does not");
    for (transmit_ms, expected) in [(25, vec![]), (26, vec![121])] {
        let late = late_finishes(&collect_and_transmit(transmit_ms, Switching::Cooperative));
        check.expect(&format!("late finishes after a {transmit_ms} ms transmit"), late, expected);
    }
    check
}

fn group(switching: Switching, tasks: Vec<Task>) -> Group {
    Group::all(&TaskTable { switching, tasks, ..TaskTable::default() }).remove(0)
}

/// Tasks that may be switched anywhere, each of which takes `steps` `repeat` times.
fn threads(tasks: usize, repeat: u32, steps: &[Step]) -> Group {
    let task = |n| Task { steps: steps.to_vec(), repeat, ..Task::new(format!("task {n}")) };
    group(Switching::Preemptive, (1..=tasks).map(task).collect())
}

/// Each final value of the one counter, with its number of interleavings.
fn final_values(group: &Group) -> Vec<(u64, u64)> {
    let counters = group.final_values(&Limits::default()).unwrap_or_default();
    let values = counters.into_values().flatten();
    values.map(|(value, ways)| (value as u64, ways.try_into().unwrap_or(u64::MAX))).collect()
}

/// Checks the least final value of two increments, and whether one of them can be lost.
fn two_increments(summary: &str, figure: &str, steps: &[Step], expected: u64) -> Check {
    let group = threads(2, 1, steps);
    let values = final_values(&group);
    let least = values.first().map_or(0, |&(value, _)| value);
    let mut check = Check::new(summary);
    check.count("interleavings", values.iter().map(|&(_, ways)| ways).sum());
    check.headline(figure, least).expect("least final value", least, expected);
    let safety = group.safety(&Limits::default());
    check.expect("every update is kept", safety == Safety::Safe, expected == 2);
    if let Safety::LostUpdate(hazard) = safety {
        check.exhibits.extend(hazard.finding(FindingKind::LostUpdate).timeline.map(Into::into));
    }
    check
}

fn unprotected() -> Check {
    let summary = "Two tasks that each read and then write a counter can lose an update";
    two_increments(summary, "unprotected", &Step::update("count", 1), 1)
}

fn protected() -> Check {
    let [read, add, write] = Step::update("count", 1);
    let steps = [Step::Lock("guard".into()), read, add, write, Step::Unlock("guard".into())];
    two_increments("Under a lock, every interleaving keeps both updates", "protected", &steps, 2)
}

fn interleavings() -> Check {
    let mut check = Check::new("Every final value of a counter, with its number of interleavings");
    let mut table =
        Table::new("Unprotected increments", &["tasks", "each", "value: interleavings"]);
    for (tasks, repeat, expected) in [
        (2, 1, vec![(1, 4), (2, 2)]),
        (2, 2, vec![(2, 32), (3, 32), (4, 6)]),
        (2, 3, vec![(2, 8), (3, 300), (4, 416), (5, 180), (6, 20)]),
        (3, 1, vec![(1, 48), (2, 36), (3, 6)]),
    ] {
        let values = final_values(&threads(tasks, repeat, &Step::update("count", 1)));
        let cells: Vec<_> = values.iter().map(|(value, ways)| format!("{value}: {ways}")).collect();
        table.rows.push(vec![tasks.to_string(), repeat.to_string(), cells.join(", ")]);
        check.count("interleavings", values.iter().map(|&(_, ways)| ways).sum());
        check.expect(&format!("{tasks} tasks of {repeat} increments"), values, expected);
    }
    check.exhibit(table);
    check
}

fn run_to_completion() -> Check {
    let mut check = Check::new("On a cooperative loop, a loss needs an interrupt or a yield");
    let plain = Step::update("count", 1).to_vec();
    let yielding = [&plain[..1], &[Step::Yield], &plain[1..]].concat();
    let masked = [&[Step::EnterCritical], &plain[..], &[Step::LeaveCritical]].concat();
    for (case, steps, other, expected) in [
        ("two tasks", &plain, Kind::Task, 2),
        ("a yield before the write", &yielding, Kind::Task, 1),
        ("an interrupt", &plain, Kind::Interrupt, 1),
        ("an interrupt and a critical section", &masked, Kind::Interrupt, 2),
    ] {
        let main = Task { steps: steps.clone(), ..Task::new("main") };
        let other = Task { kind: other, steps: plain.clone(), ..Task::new("other") };
        let values = final_values(&group(Switching::Cooperative, vec![main, other]));
        check.count("interleavings", values.iter().map(|&(_, ways)| ways).sum());
        let least = values.first().map(|&(value, _)| value);
        check.expect(&format!("least final value with {case}"), least, Some(expected));
    }
    check
}
