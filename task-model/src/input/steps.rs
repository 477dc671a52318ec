//! The steps of a task, such as `read count` and `critical 40us`.

use std::collections::BTreeSet;

use super::quantity::{Round, TimeFormat, Unit};
use crate::{Kind, Step, Time};

/// The most steps of one task.
const MAX_STEPS: usize = 1_000;

const USAGE: &str = "a step is `work TIME`, `read COUNTER`, `add N`, `subtract N`, `set N`, \
    `write COUNTER`, `increment COUNTER`, `decrement COUNTER`, `lock NAME [TIME]`, `unlock NAME`, \
    `critical [TIME]`, `end critical` or `yield`";

const TIME: TimeFormat =
    TimeFormat { unit: None, allows_rate: false, round: Round::Up, points_may_group: false };

/// The steps of one task so far, and what they have left open.
pub(super) struct Body {
    kind: Kind,
    is_timed: bool,
    /// The unit of a time that has none.
    unit: Option<Unit>,
    steps: Vec<Step>,
    /// The counter that a bare `add`, `subtract` or `set` changes.
    last_read: Option<String>,
    copies: BTreeSet<String>,
    unwritten: BTreeSet<String>,
    /// Each open section's lock, or none for a critical section, and whether it has a length.
    sections: Vec<(Option<String>, bool)>,
}

impl Body {
    pub(super) fn new(kind: Kind, is_timed: bool, unit: Option<Unit>) -> Self {
        let (copies, unwritten) = Default::default();
        Self {
            kind,
            is_timed,
            unit,
            steps: Vec::new(),
            last_read: None,
            copies,
            unwritten,
            sections: Vec::new(),
        }
    }

    pub(super) fn parse(&mut self, text: &str) -> Result<(), String> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let Some((verb, rest)) = words.split_first() else { return Ok(()) };
        let number = |text: &str| {
            text.parse::<i32>()
                .map(i64::from)
                .map_err(|_| format!("`{text}` is not a whole number of at most 32 bits"))
        };
        let format = TimeFormat { unit: self.unit, ..TIME };
        let work = |words: &[&str]| match words {
            [] => Ok(None),
            words => format.parse(&words.join(" ")).map(|time| Some(Step::Work(time))),
        };
        let verb = verb.to_lowercase();
        let steps: Vec<Step> = match (verb.as_str(), rest) {
            ("work", [_, ..]) => work(rest)?.into_iter().collect(),
            ("read", [name]) => vec![Step::Read((*name).into())],
            ("write", [name]) => vec![Step::Write((*name).into())],
            ("increment", [name]) => Step::update(name, 1).into(),
            ("decrement", [name]) => Step::update(name, -1).into(),
            ("add" | "subtract" | "set", [name @ .., amount]) if name.len() < 2 => {
                let name = name.first().map(|&name| name.to_owned()).or(self.last_read.clone());
                let name = name
                    .ok_or(format!("read a counter first, or write `{verb} COUNTER {amount}`"))?;
                vec![match verb.as_str() {
                    "add" => Step::Add(name, number(amount)?),
                    "subtract" => Step::Add(name, -number(amount)?),
                    _ => Step::Set(name, number(amount)?),
                }]
            }
            ("lock", [name, time @ ..]) => {
                [Step::Lock((*name).into())].into_iter().chain(work(time)?).collect()
            }
            ("unlock", [name]) => vec![Step::Unlock((*name).into())],
            ("critical", time) => [Step::EnterCritical].into_iter().chain(work(time)?).collect(),
            ("end", [what]) if what.eq_ignore_ascii_case("critical") => vec![Step::LeaveCritical],
            ("yield", []) => vec![Step::Yield],
            _ => return Err(format!("`{}` is not a step; {USAGE}", text.trim())),
        };
        steps.into_iter().try_for_each(|step| self.push(step))
    }

    pub(super) fn push(&mut self, step: Step) -> Result<(), String> {
        let is_open =
            |lock: Option<&String>| self.sections.iter().any(|(open, _)| open.as_ref() == lock);
        match &step {
            _ if self.steps.len() == MAX_STEPS => {
                return Err(format!("a task may have at most {MAX_STEPS} steps; use `repeat`"));
            }
            Step::Work(_) => {
                self.sections.iter_mut().for_each(|(_, has_length)| *has_length = true)
            }
            Step::Read(name) if self.unwritten.contains(name) => {
                return Err(format!("this read undoes the change to {name}; `write {name}` first"));
            }
            Step::Read(name) => {
                self.copies.insert(name.clone());
                self.last_read = Some(name.clone());
            }
            Step::Add(name, _) | Step::Write(name) if !self.copies.contains(name) => {
                return Err(format!("there is no copy of {name} yet; `read {name}` first"));
            }
            Step::Add(name, _) | Step::Set(name, _) => {
                self.copies.insert(name.clone());
                self.unwritten.insert(name.clone());
            }
            Step::Write(name) => drop(self.unwritten.remove(name)),
            Step::Lock(name) if is_open(Some(name)) => {
                return Err(format!("{name} is already held"));
            }
            Step::Lock(name) => self.sections.push((Some(name.clone()), false)),
            Step::EnterCritical => self.sections.push((None, false)),
            Step::Unlock(name) => self.close(Some(name))?,
            Step::LeaveCritical => self.close(None)?,
            Step::Yield if self.kind == Kind::Interrupt => {
                return Err("a handler cannot yield".into());
            }
            Step::Yield if is_open(None) => return Err("a critical section cannot yield".into()),
            Step::Yield => {}
        }
        self.steps.push(step);
        Ok(())
    }

    fn close(&mut self, lock: Option<&String>) -> Result<(), String> {
        let opening = lock.map_or("critical".to_owned(), |name| format!("lock {name}"));
        let at = self.sections.iter().rposition(|(open, _)| open.as_ref() == lock);
        let (_, has_length) =
            self.sections.remove(at.ok_or(format!("there is no `{opening}` to end"))?);
        if self.is_timed && !has_length {
            return Err(format!(
                "the deadlines depend on this section's length; give it, as in `{opening} 40us`"
            ));
        }
        Ok(())
    }

    /// The time that the steps state.
    pub(super) fn work(&self) -> Time {
        self.steps.iter().map(|step| if let Step::Work(time) = step { *time } else { 0 }).sum()
    }

    pub(super) fn finish(self) -> Result<Vec<Step>, String> {
        match (self.sections.last(), self.unwritten.first()) {
            (Some((Some(name), _)), _) => Err(format!("`unlock {name}` is missing")),
            (Some((None, _)), _) => Err("`end critical` is missing".to_owned()),
            (_, Some(name)) => Err(format!("{name} is changed, but `write {name}` is missing")),
            _ => Ok(self.steps),
        }
    }
}
