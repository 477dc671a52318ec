//! What a table's rows do not say: how its scheduler works, and how its numbers are meant.

use std::str::FromStr;

use evidence::InputError;

use super::quantity::{BitRate, Round, TimeFormat, TimeScale, TimeText};
use crate::{Locks, Policy, Switching, Time};

/// Which priority number runs first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MostUrgent {
    /// As in Zephyr, on a CAN bus and in Arm's interrupt controller.
    Lowest,
    /// As in FreeRTOS, RTIC and OSEK.
    Highest,
}

impl FromStr for MostUrgent {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "lowest" => Ok(Self::Lowest),
            "highest" => Ok(Self::Highest),
            _ => Err("the most urgent priority number is the `lowest` or the `highest`".to_owned()),
        }
    }
}

/// An operating system whose conventions are known. All of them preempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rtos {
    /// The highest number first, inheritance, and time slices among equals.
    FreeRtos,
    /// The lowest number first, and inheritance. No task preempts one with a negative priority.
    Zephyr,
    /// The highest number first, with handlers and tasks on one scale; ceilings; no time slices.
    Rtic,
    /// OSEK and AUTOSAR OS: the highest number first, ceilings, and no time slices.
    Osek,
}

impl FromStr for Rtos {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "freertos" => Ok(Self::FreeRtos),
            "zephyr" => Ok(Self::Zephyr),
            "rtic" => Ok(Self::Rtic),
            "osek" | "autosar" => Ok(Self::Osek),
            _ => Err("the known systems are freertos, zephyr, rtic and osek; for another, set \
                      most-urgent, locks and preemptive yourself"
                .to_owned()),
        }
    }
}

impl Rtos {
    pub(super) fn most_urgent(self) -> MostUrgent {
        match self {
            Self::Zephyr => MostUrgent::Lowest,
            Self::FreeRtos | Self::Rtic | Self::Osek => MostUrgent::Highest,
        }
    }

    /// FreeRTOS leaves the numbering of interrupts to the processor, and on Arm it runs the other way.
    pub(super) fn most_urgent_interrupt(self) -> Option<MostUrgent> {
        (self != Self::FreeRtos).then(|| self.most_urgent())
    }

    pub(super) fn locks(self) -> Locks {
        match self {
            Self::FreeRtos | Self::Zephyr => Locks::Inheritance,
            Self::Rtic | Self::Osek => Locks::Ceiling,
        }
    }

    pub(super) fn slices_time(self) -> bool {
        matches!(self, Self::FreeRtos | Self::Zephyr)
    }
}

/// The settings of a task table. A file has them as keys, and the caller's take the place of those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// How the next task is chosen.
    pub policy: Option<Policy>,
    /// When it is chosen.
    pub switching: Option<Switching>,
    /// Which priority number runs first.
    pub most_urgent: Option<MostUrgent>,
    /// The same for interrupt handlers, if they are numbered the other way round.
    pub most_urgent_interrupt: Option<MostUrgent>,
    /// The lock protocol.
    pub locks: Option<Locks>,
    /// Settles whichever of the above is not set.
    pub rtos: Option<Rtos>,
    /// The unit of times that have none.
    pub unit: Option<TimeScale>,
    /// The headings of columns, or keys of tasks, that are passed over.
    pub ignored_columns: Vec<String>,
    /// What it takes to switch from one task to another.
    pub switch_time: Option<TimeText>,
    /// What it takes to enter a handler and return from it.
    pub interrupt_entry: Option<TimeText>,
    /// How long a simulation runs.
    pub duration: Option<TimeText>,
    /// The source of a simulation's random draws.
    pub seed: Option<u64>,
    /// The speed of a CAN bus.
    pub bit_rate: Option<BitRate>,
    /// The least time between two of a CAN frame for which its file gives none.
    pub min_gap: Option<TimeText>,
}

impl Settings {
    /// The keys that [`set`](Self::set) knows, for a message.
    pub(super) const KEYS: &str = "policy, preemptive, most_urgent, most_urgent_interrupt, locks, \
        rtos, unit, ignore_column, switch_time, interrupt_entry, duration, seed";

    /// Sets one from a file, and returns whether `key` names a setting.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Result<bool, String> {
        match key.to_lowercase().replace(['-', ' '], "_").as_str() {
            "policy" => self.policy = Some(value.parse()?),
            "preemptive" => {
                self.switching = Some(match value.to_lowercase().as_str() {
                    "true" | "yes" => Switching::Preemptive,
                    "false" | "no" => Switching::Cooperative,
                    _ => return Err("preemptive is true or false".to_owned()),
                });
            }
            "most_urgent" => self.most_urgent = Some(value.parse()?),
            "most_urgent_interrupt" => self.most_urgent_interrupt = Some(value.parse()?),
            "locks" => self.locks = Some(value.parse()?),
            "rtos" => self.rtos = Some(value.parse()?),
            "unit" => self.unit = Some(value.parse()?),
            "ignore_column" | "ignore_columns" => self.ignored_columns.push(value.to_owned()),
            "switch_time" => self.switch_time = Some(value.parse()?),
            "interrupt_entry" => self.interrupt_entry = Some(value.parse()?),
            "duration" => self.duration = Some(value.parse()?),
            "seed" => self.seed = Some(value.parse().map_err(|_| "a seed is a whole number")?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// These settings, with those of `file` where they have none.
    pub(super) fn over(&self, file: Self) -> Self {
        Self {
            policy: self.policy.or(file.policy),
            switching: self.switching.or(file.switching),
            most_urgent: self.most_urgent.or(file.most_urgent),
            most_urgent_interrupt: self.most_urgent_interrupt.or(file.most_urgent_interrupt),
            locks: self.locks.or(file.locks),
            rtos: self.rtos.or(file.rtos),
            unit: self.unit.or(file.unit),
            ignored_columns: [&self.ignored_columns[..], &file.ignored_columns].concat(),
            switch_time: self.switch_time.clone().or(file.switch_time),
            interrupt_entry: self.interrupt_entry.clone().or(file.interrupt_entry),
            duration: self.duration.clone().or(file.duration),
            seed: self.seed.or(file.seed),
            bit_rate: self.bit_rate.or(file.bit_rate),
            min_gap: self.min_gap.clone().or(file.min_gap),
        }
    }

    /// The nanoseconds of one of these settings, which is called `key`.
    pub(super) fn time(
        &self,
        key: &str,
        text: &Option<TimeText>,
    ) -> Result<Option<Time>, InputError> {
        let time = text.as_ref().map(|text| TimeFormat::plain(self.unit, Round::Up).parse(&text.0));
        time.transpose().map_err(|cause| InputError::new(format!("{key}: {cause}")))
    }

    pub(super) fn ignores(&self, heading: &str) -> bool {
        let heading = heading.to_lowercase();
        self.ignored_columns.iter().any(|ignored| ignored.trim().to_lowercase() == heading)
    }
}
