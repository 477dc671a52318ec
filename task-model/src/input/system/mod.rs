//! Makes a checked system of the rows, queues and cores of a file.

mod row;
mod samples;
mod tables;

use std::collections::{BTreeMap, BTreeSet};

use evidence::InputError;

use super::assemble::{Draft, check_together, scheduling, start_at_zero};
use super::field::Field;
use super::record::Record;
use super::{Rtos, Settings, priorities};
use crate::system::{Core, MAX_CORES, MAX_LOCKS, Row, System};
use crate::{Step, Task};
use row::RowReader;

pub use samples::Files;
pub(super) use tables::{Entry, Keys, Tables};

impl Draft {
    /// Whether it has anything that a plain task table cannot say.
    pub(super) fn is_system(&self) -> bool {
        let mut cells = self.records.iter().flat_map(|record| &record.cells);
        cells.any(|cell| cell.heading.field.is_of_systems())
            || !self.tables.is_empty()
            || self.settings.switch_time.is_some()
            || self.settings.interrupt_entry.is_some()
    }

    /// The system, with notes on what was assumed or passed over.
    pub(super) fn assemble_system(
        self,
        files: Files<'_>,
    ) -> Result<(System, Vec<String>), InputError> {
        self.check_size()?;
        let Self { settings, records, tables, mut notes, .. } = self;
        let (names, places) = core_names(&records, &tables)?;
        let queues = tables.queues(settings.unit)?;
        let readers = records.iter().map(|record| RowReader::new(record, settings.unit, files));
        let readers = readers.collect::<Result<Vec<_>, _>>()?;
        let mut tasks = readers.iter().map(RowReader::task).collect::<Result<Vec<_>, _>>()?;
        check_together(&tasks, &records)?;
        let periodic = tasks.iter_mut().zip(&readers).filter(|(_, own)| !own.is_triggered());
        notes.extend(start_at_zero(periodic.map(|(task, _)| task).collect()));

        let mut cores = Vec::new();
        for (core, name) in names.into_iter().enumerate() {
            let own = tables.core_settings(&name, &settings)?;
            let (policy, switching) = scheduling(&own)?;
            let rows = tasks.iter_mut().zip(&records).zip(&places);
            let rows = rows.filter(|(_, place)| **place == core).map(|(row, _)| row);
            notes.extend(priorities::settle(rows.collect(), &own)?);
            cores.push(Core { name, policy, switching, bit_time: None });
        }
        notes.dedup();
        check_locks(&tasks, &records, &places)?;

        let rows = readers.iter().zip(&tasks).zip(places);
        let rows =
            rows.map(|((reader, task), core)| Ok(Row { core, ..reader.row(task, &queues)? }));
        let system = System {
            cores,
            rows: rows.collect::<Result<_, InputError>>()?,
            queues,
            allowed: tables.allowances(settings.unit)?,
            locks: settings.locks.or(settings.rtos.map(Rtos::locks)),
            no_time_slicing: settings.rtos.is_some_and(|rtos| !rtos.slices_time()),
            ..bare(&settings)?
        };
        check_flows(&system, &records, &tables)?;
        Ok((system, notes))
    }
}

/// A system without rows, that has the times which the settings give.
pub(super) fn bare(settings: &Settings) -> Result<System, InputError> {
    Ok(System {
        duration: settings.time("duration", &settings.duration)?,
        seed: settings.seed.unwrap_or(0),
        switch_time: settings.time("switch_time", &settings.switch_time)?.unwrap_or(0),
        interrupt_entry: settings.time("interrupt_entry", &settings.interrupt_entry)?.unwrap_or(0),
        ..System::default()
    })
}

/// One spelling for each core, so that `Core 1` and `1` are not taken for two.
fn core_name(text: &str) -> Result<String, String> {
    let name = text.to_lowercase();
    let number = name.trim_start_matches("core").trim_start_matches("cpu");
    let number = number.trim_start_matches([' ', '_', '#']).trim_end_matches(".0");
    if let Ok(number) = number.parse::<u32>() {
        return Ok(number.to_string());
    }
    let is_word = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || " _-".contains(c));
    let is_open = |word| ["any", "all", "both", "either", "none", "and", "or"].contains(&word);
    if !is_word || name.split([' ', '_', '-']).any(is_open) || name.contains("affinity") {
        return Err(format!(
            "`{text}` is not one core; rows that move between cores are not covered, so give each \
             a core's number or name"
        ));
    }
    Ok(name)
}

/// The names of the cores in their order, and the place among them of each row's.
fn core_names(
    records: &[Record],
    tables: &Tables,
) -> Result<(Vec<String>, Vec<usize>), InputError> {
    let stated = |record: &Record| {
        let name =
            |cell: &super::record::Cell| core_name(&cell.text).map_err(|why| cell.fault(why));
        record.cell(Field::Core).map(name).transpose()
    };
    let stated = records.iter().map(stated).collect::<Result<Vec<_>, _>>()?;
    let has_names = stated.iter().flatten().any(|name| name.parse::<u32>().is_err());
    let (mut names, mut own) = (Vec::new(), Vec::new());
    for (name, record) in stated.into_iter().zip(records) {
        if name.is_none() && has_names {
            return Err(record.fault(Field::Core, "other rows name their core, so this one must"));
        }
        let name = name.unwrap_or_else(|| "0".to_owned());
        if !names.contains(&name) {
            names.push(name.clone());
        }
        if names.len() > MAX_CORES {
            let message = format!("a system may have at most {MAX_CORES} cores");
            return Err(record.fault(Field::Core, message));
        }
        own.push(name);
    }
    tables.check_cores(&names)?;
    names.sort_by_key(|name| name.parse().unwrap_or(u32::MAX));
    let place = |name: &String| names.iter().take_while(|other| *other != name).count();
    let places = own.iter().map(place).collect();
    Ok((names, places))
}

fn check_locks(tasks: &[Task], records: &[Record], cores: &[usize]) -> Result<(), InputError> {
    let mut homes = BTreeMap::new();
    for ((task, record), core) in tasks.iter().zip(records).zip(cores) {
        for step in &task.steps {
            let Step::Lock(lock) = step else { continue };
            if *homes.entry(lock).or_insert(core) != core {
                let message = format!("locks between cores are not covered, and {lock} is one");
                return Err(record.fault(Field::Steps, message));
            } else if homes.len() > MAX_LOCKS {
                let message = format!("a system may have at most {MAX_LOCKS} locks");
                return Err(record.fault(Field::Steps, message));
            }
        }
    }
    Ok(())
}

/// Checks that every queue has both its ends, and that no message goes round in a circle.
fn check_flows(system: &System, records: &[Record], tables: &Tables) -> Result<(), InputError> {
    let sent: BTreeSet<usize> = system.rows.iter().flat_map(|row| row.sends.clone()).collect();
    let taken: BTreeSet<usize> = system.rows.iter().filter_map(|row| row.takes).collect();
    for (index, queue) in system.queues.iter().enumerate() {
        for (ends, key) in [(&sent, "sends"), (&taken, "takes")] {
            if !ends.contains(&index) {
                let message = format!("no row has `{key} = \"{}\"`", queue.name);
                return Err(tables.queue_fault(index, message));
            }
        }
    }
    system.upstream_first().map(drop).map_err(|row| {
        records[row].fault(Field::Takes, "messages that go round in a circle are not covered")
    })
}
