//! The reason behind each loss and miss.

use std::{collections::BTreeMap, fmt};

use device::{Command, Event, Fault, Loss, Message, Miss};
use evidence::{Table, grouped};

use super::time;
use crate::scenario::{FaultKind, Measure, Scenario};
use crate::{board::BoardEvent, harness::Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    BusStalled,
    LoopHeld,
    Behind,
    Command(Command),
    Error(Fault),
    Tick(Miss),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BusStalled => f.write_str("the bus was stalled"),
            Self::LoopHeld => f.write_str("the loop ran late"),
            Self::Behind => f.write_str("the transmitter had fallen behind"),
            Self::Command(command) => write!(f, "a {command}"),
            Self::Error(fault) => fault.fmt(f),
            Self::Tick(miss) => miss.fmt(f),
        }
    }
}

struct Tally {
    count: u64,
    first_ms: u64,
}

pub(super) struct Causes<'a> {
    scenario: &'a Scenario,
    /// By the name of the counter, and the reason.
    tallies: BTreeMap<(&'static str, Reason), Tally>,
    /// The latest command or fault, which is what cancels.
    upset: Reason,
    stalled_until_ms: u64,
    held_until_ms: u64,
    /// When the latest ERROR began, until a command ends it.
    pub(super) in_error: Option<(u64, Fault)>,
}

impl<'a> Causes<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            tallies: BTreeMap::new(),
            upset: Reason::Command(Command::Reconnect),
            stalled_until_ms: 0,
            held_until_ms: 0,
            in_error: None,
        }
    }

    #[inline]
    pub(super) fn add(&mut self, &Record { at_ms, ref seen, .. }: &Record) {
        let (measure, reason, count) = match *seen {
            BoardEvent::Fault(window) if window.kind == FaultKind::BusStall => {
                return self.stalled_until_ms = self.stalled_until_ms.max(window.end_ms);
            }
            BoardEvent::Fault(window) if window.kind == FaultKind::LatePoll => {
                return self.held_until_ms = self.held_until_ms.max(window.end_ms);
            }
            BoardEvent::Pressed(command) => {
                return (self.upset, self.in_error) = (Reason::Command(command), None);
            }
            BoardEvent::Reported(Event::Faulted(fault)) => {
                (self.upset, self.in_error) = (Reason::Error(fault), Some((at_ms, fault)));
                (Measure::Errors, self.upset, 1)
            }
            BoardEvent::Reported(Event::Lost(message, cause)) => {
                (Measure::Lost(cause), self.reason(at_ms, message, cause), 1)
            }
            BoardEvent::Reported(Event::Missed(miss, ticks)) => {
                (Measure::Missed, Reason::Tick(miss), ticks)
            }
            _ => return,
        };
        let first = Tally { count: 0, first_ms: at_ms };
        self.tallies.entry((measure.name(), reason)).or_insert(first).count += count;
    }

    /// A backlog is put down to a stall or a late loop if there was one during the message's life.
    fn reason(&self, at_ms: u64, message: Message, cause: Loss) -> Reason {
        let measured_ms = at_ms - self.scenario.age_ms(message, at_ms).min(at_ms);
        match cause {
            Loss::Cancel | Loss::Failed => self.upset,
            _ if self.stalled_until_ms >= measured_ms.max(1) => Reason::BusStalled,
            _ if self.held_until_ms >= measured_ms.max(1) => Reason::LoopHeld,
            _ if self.scenario.poll_interval_ms > Some(self.scenario.transmit_us / 1000) => {
                Reason::LoopHeld
            }
            _ => Reason::Behind,
        }
    }

    /// The commonest reason for a figure, and when it first struck.
    pub(super) fn explain(&self, measure: Measure) -> Option<String> {
        let own = self.tallies.iter().filter(|((name, _), _)| *name == measure.name());
        let ((_, reason), Tally { count, first_ms }) = own.max_by_key(|(_, tally)| tally.count)?;
        Some(format!("{reason} ({}, from {} on)", grouped(*count), time(*first_ms)))
    }

    /// A row for each counter and reason, in the order in which they first struck.
    pub(super) fn table(&self) -> Option<Table> {
        let mut tallies: Vec<_> = self.tallies.iter().collect();
        tallies.sort_by_key(|(_, tally)| tally.first_ms);
        let mut table =
            Table::new("What was lost or missed", &["cause", "count", "first at", "why"]);
        table.rows.extend(tallies.into_iter().map(
            |((name, reason), Tally { count, first_ms })| {
                vec![name.to_string(), grouped(*count), time(*first_ms), reason.to_string()]
            },
        ));
        Some(table).filter(|table| !table.rows.is_empty())
    }
}
