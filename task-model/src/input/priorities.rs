//! Turns a file's priority numbers into an order in which lower runs first.

use std::collections::BTreeSet;

use evidence::InputError;

use super::field::Field;
use super::record::Record;
use super::{MostUrgent, Rtos, Settings};
use crate::{Kind, Policy, Task};

/// Gives every task and handler of one core its place, and returns a note on each thing that was assumed.
pub(super) fn settle(
    mut all: Vec<(&mut Task, &Record)>,
    settings: &Settings,
) -> Result<Vec<String>, InputError> {
    let is_given = |record: &Record| record.cell(Field::Priority).is_some();
    if settings.rtos == Some(Rtos::Rtic) && all.iter().all(|row| is_given(row.1)) {
        // Hardware and software tasks share one scale, so a handler need not outrank a task.
        let of = |kind| all.iter().filter(move |row| row.0.kind == kind).map(|row| row.0.priority);
        if of(Kind::Interrupt).min().is_some_and(|least| Some(least) <= of(Kind::Task).max()) {
            all.iter_mut().for_each(|(task, _)| task.kind = Kind::Task);
        }
    }
    let mut notes = Vec::new();
    for kind in [Kind::Interrupt, Kind::Task] {
        let mut rows: Vec<_> = all.extract_if(.., |(task, _)| task.kind == kind).collect();
        if kind == Kind::Task && settings.policy.unwrap_or_default() != Policy::FixedPriority {
            continue;
        }
        let Some(given) = rows.iter().map(|row| row.1).find(|record| is_given(record)) else {
            notes.extend((kind == Kind::Task).then(|| order_by_deadline(&mut rows)).flatten());
            continue;
        };
        if let Some((task, record)) = rows.iter().find(|(_, record)| !is_given(record)) {
            let message = format!("{} has no priority, though others do", task.name);
            return Err(record.fault(Field::Priority, message));
        }
        let numbers: BTreeSet<i64> = rows.iter().map(|(task, _)| task.priority).collect();
        let end = (numbers.len() > 1).then(|| urgent_end(kind, &numbers, given, settings));
        for (task, _) in &mut rows {
            task.cooperative =
                (kind, settings.rtos) == (Kind::Task, Some(Rtos::Zephyr)) && task.priority < 0;
            if end.clone().transpose()? == Some(MostUrgent::Highest) {
                task.priority = !task.priority;
            }
        }
    }
    Ok(notes)
}

/// A setting goes before the heading's words, and those before the system's custom.
fn urgent_end(
    kind: Kind,
    numbers: &BTreeSet<i64>,
    example: &Record,
    settings: &Settings,
) -> Result<MostUrgent, InputError> {
    let legend = example.cell(Field::Priority).and_then(|cell| cell.heading.legend);
    let by_heading = || legend?.end(*numbers.first()?, *numbers.last()?);
    let end = match kind {
        Kind::Task => (settings.most_urgent.or_else(by_heading))
            .or_else(|| settings.rtos.map(Rtos::most_urgent)),
        Kind::Interrupt => (settings.most_urgent_interrupt.or(settings.most_urgent))
            .or_else(by_heading)
            .or_else(|| settings.rtos?.most_urgent_interrupt()),
    };
    let message = if settings.rtos.is_some() {
        "the processor, not the RTOS, decides which interrupt priority is the most urgent; add \
         --most-urgent-interrupt lowest (as on Arm Cortex-M) or highest"
    } else {
        "the file does not say which priority is the most urgent; add --most-urgent lowest (as in \
         Zephyr and CAN) or --most-urgent highest (as in FreeRTOS, RTIC and OSEK)"
    };
    end.ok_or_else(|| example.fault(Field::Priority, message))
}

/// With no priorities given, timed tasks go by deadline and then by row, and others are equal.
fn order_by_deadline(rows: &mut [(&mut Task, &Record)]) -> Option<String> {
    rows.first()?.0.timing?;
    rows.sort_by_key(|(task, _)| task.timing.map(|timing| timing.deadline));
    (1..).zip(rows.iter_mut()).for_each(|(priority, (task, _))| task.priority = priority);
    (rows.len() > 1).then(|| "No priorities are given, so the shortest deadline goes first.".into())
}
