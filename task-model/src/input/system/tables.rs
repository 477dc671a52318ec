//! The `[[queue]]`, `[[core]]` and `[limits]` tables of a system.

use std::ops::Range;

use evidence::InputError;

use super::core_name;
use crate::input::quantity::{Decimal, Round, TimeFormat};
use crate::input::{MAX_TASKS, Settings, TimeScale};
use crate::system::{Allowances, Cause, MAX_CAPACITY, Queue, WhenFull};
use crate::{Policy, Switching, Time};

/// A key in lower case and its value as text, with the bytes of each.
pub(in crate::input) struct Entry {
    pub(in crate::input) key: String,
    pub(in crate::input) text: String,
    pub(in crate::input) key_span: Range<usize>,
    pub(in crate::input) span: Range<usize>,
}

/// One table, with its bytes.
pub(in crate::input) type Keys = (Vec<Entry>, Range<usize>);

#[derive(Default)]
pub(in crate::input) struct Tables {
    pub(in crate::input) queues: Vec<Keys>,
    pub(in crate::input) cores: Vec<Keys>,
    pub(in crate::input) limits: Vec<Entry>,
}

impl Entry {
    fn fault(&self, cause: impl std::fmt::Display) -> InputError {
        InputError::at(self.span.clone(), format!("{}: {cause}", self.key))
    }

    fn unknown(&self, keys: &str) -> InputError {
        let message = format!("unknown key `{}`; the keys here are {keys}", self.key);
        InputError::at(self.key_span.clone(), message)
    }

    fn count(&self, least: i64, most: i64) -> Result<u64, InputError> {
        match Decimal::parse(&self.text, false).and_then(Decimal::integer) {
            Ok(count) if (least..=most).contains(&count) => Ok(count as u64),
            _ if most == i64::MAX => Err(self.fault("must be a whole number from 0 up")),
            _ => Err(self.fault(format!("must be a whole number from {least} to {most}"))),
        }
    }

    fn time(&self, scale: Option<TimeScale>) -> Result<Time, InputError> {
        match TimeFormat::plain(scale, Round::Down).parse(&self.text) {
            Ok(0) => Err(self.fault("must be above zero")),
            time => time.map_err(|cause| self.fault(cause)),
        }
    }
}

fn name_of<'a>((entries, span): &'a Keys, what: &str) -> Result<&'a Entry, InputError> {
    let name = entries.iter().find(|entry| entry.key == "name" && !entry.text.is_empty());
    name.ok_or_else(|| InputError::at(span.clone(), format!("this {what} has no name")))
}

impl Tables {
    pub(super) fn is_empty(&self) -> bool {
        self.queues.is_empty() && self.cores.is_empty() && self.limits.is_empty()
    }

    pub(super) fn queue_fault(&self, queue: usize, message: String) -> InputError {
        InputError::at(self.queues[queue].1.clone(), message)
    }

    pub(super) fn queues(&self, scale: Option<TimeScale>) -> Result<Vec<Queue>, InputError> {
        let mut queues: Vec<Queue> = Vec::new();
        for (index, keys) in self.queues.iter().enumerate() {
            let name = name_of(keys, "queue")?;
            if queues.iter().any(|queue| queue.name == name.text) {
                return Err(name.fault(format!("{} is already taken", name.text)));
            } else if index == MAX_TASKS {
                return Err(name.fault(format!("a system may have at most {MAX_TASKS} queues")));
            }
            let (mut capacity, mut when_full, mut freshness) = (None, WhenFull::DropNew, None);
            for entry in &keys.0 {
                match entry.key.as_str() {
                    "name" | "description" | "note" | "notes" => {}
                    "capacity" => capacity = Some(entry.count(1, MAX_CAPACITY as i64)? as usize),
                    "freshness" => freshness = Some(entry.time(scale)?),
                    "policy" => {
                        let word = entry.text.to_lowercase().replace(['-', '_', ' '], "");
                        when_full = match word.as_str() {
                            "dropnew" => WhenFull::DropNew,
                            "latest" | "dropold" => WhenFull::Latest,
                            "wait" => WhenFull::Wait,
                            _ => return Err(entry.fault("must be drop-new, latest or wait")),
                        };
                    }
                    _ => return Err(entry.unknown("name, capacity, policy and freshness")),
                }
            }
            let name = name.text.clone();
            let missing = || self.queue_fault(index, format!("{name} has no capacity"));
            let capacity = capacity.ok_or_else(missing)?;
            queues.push(Queue { name, capacity, when_full, freshness });
        }
        Ok(queues)
    }

    /// Checks that each `[[core]]` is about another of the cores that the rows are on.
    pub(super) fn check_cores(&self, names: &[String]) -> Result<(), InputError> {
        let mut left = names.to_vec();
        for keys in &self.cores {
            let entry = name_of(keys, "core")?;
            let name = core_name(&entry.text).map_err(|cause| entry.fault(cause))?;
            let Some(at) = left.iter().position(|other| *other == name) else {
                return Err(entry.fault("no row is on this core, or it has a table already"));
            };
            left.swap_remove(at);
        }
        Ok(())
    }

    /// The settings of the whole system, with a core's own keys in their place.
    pub(super) fn core_settings(
        &self,
        name: &str,
        whole: &Settings,
    ) -> Result<Settings, InputError> {
        let is_it = |keys: &&Keys| {
            name_of(keys, "core").is_ok_and(|own| core_name(&own.text).is_ok_and(|own| own == name))
        };
        let mut own = Settings::default();
        for entry in self.cores.iter().filter(is_it).flat_map(|keys| &keys.0) {
            match entry.key.as_str() {
                "name" | "description" | "note" | "notes" => {}
                "policy" | "preemptive" => {
                    own.set(&entry.key, &entry.text).map_err(|cause| entry.fault(cause))?;
                }
                _ => return Err(entry.unknown("name, policy and preemptive")),
            }
        }
        if own.policy == Some(Policy::Superloop) {
            own.switching.get_or_insert(Switching::Cooperative);
        }
        Ok(own.over(whole.clone()))
    }

    pub(super) fn allowances(&self, scale: Option<TimeScale>) -> Result<Allowances, InputError> {
        let mut allowed = Allowances::default();
        for entry in &self.limits {
            let count = || entry.count(0, i64::MAX).map(Some);
            match (Cause::ALL.into_iter().find(|cause| cause.name() == entry.key), &*entry.key) {
                (Some(cause), _) if entry.text.eq_ignore_ascii_case("any") => {
                    allowed.counts[cause as usize] = Some(Allowances::ANY);
                }
                (Some(cause), _) => allowed.counts[cause as usize] = count()?,
                (None, "most_in_a_row") => allowed.most_in_a_row = count()?,
                (None, "peak_depth") => allowed.peak_depth = count()?,
                (None, "age") => allowed.age = Some(entry.time(scale)?),
                (None, _) => {
                    let keys =
                        "missed, drop_new, drop_old, stale, most_in_a_row, peak_depth and age";
                    return Err(entry.unknown(keys));
                }
            }
        }
        Ok(allowed)
    }
}
