//! Follows each reading from outside the device, and holds what the device does and says against
//! what the board saw. It runs in every check and every simulation.

mod messages;
mod requests;

use std::fmt;

use device::{Command, Counters, Event, Loss, Miss, SensorFault, State};
use evidence::{Finding, FindingKind, TimeUnit};

use super::board::BoardEvent;
use super::scenario::Scenario;
use messages::Messages;
use requests::Requests;

/// Makes the enclosing function return a [`Violation`] unless the condition holds.
macro_rules! require {
    ($holds:expr, $rule:expr, $($detail:tt)+) => {
        if !$holds {
            return Err(Violation::new($rule, format_args!($($detail)+)));
        }
    };
}
use require;

/// A rule that the device broke.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation(Box<Finding>);

impl Violation {
    #[cold]
    fn new(rule: FindingKind, detail: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Finding::new(rule, detail.to_string())))
    }

    pub(crate) fn at(mut self, at_ms: u64) -> Self {
        self.0.message.insert_str(0, &format!("at {}, ", TimeUnit::Milliseconds.format(at_ms)));
        self
    }

    pub(crate) fn finding(&self) -> Finding {
        Finding::clone(&self.0)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.0.kind, self.0.message)
    }
}

/// What the device reports of itself after a pass.
pub(crate) struct DeviceStatus<'a> {
    pub(crate) state: State,
    pub(crate) counters: &'a Counters,
    pub(crate) queued: usize,
    pub(crate) valid: bool,
}

pub(crate) struct Audit<'a> {
    scenario: &'a Scenario,
    requests: Requests<'a>,
    pub(crate) messages: Messages<'a>,
    /// The halted state that the buttons and the LED call for.
    halted: Option<State>,
    /// Whether the board or a stale message has given cause for ERROR in this pass.
    error_due: bool,
    led_lit: bool,
    injected: u64,
}

impl<'a> Audit<'a> {
    pub(crate) fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            requests: Requests::new(scenario),
            messages: Messages::new(scenario),
            halted: None,
            error_due: false,
            led_lit: false,
            injected: 0,
        }
    }

    #[inline]
    pub(crate) fn observe(&mut self, at_ms: u64, seen: &BoardEvent) -> Result<(), Violation> {
        match *seen {
            BoardEvent::Pressed(command) => {
                self.halted = match command {
                    Command::Stop => Some(State::Stopped),
                    Command::Detach => Some(State::Detached),
                    Command::Reconnect => None,
                };
                self.abandon_work();
            }
            BoardEvent::ErrorLed(true) => {
                let due = std::mem::take(&mut self.error_due) || self.requests.are_exhausted(at_ms);
                require!(due, FindingKind::FalseError, "the device entered ERROR without a cause");
                (self.halted, self.led_lit) = (Some(State::Error), true);
                self.abandon_work();
            }
            BoardEvent::ErrorLed(false) => {
                require!(
                    self.halted.is_none(),
                    FindingKind::ErrorLed,
                    "the LED went dark before a reconnect"
                );
                self.led_lit = false;
            }
            BoardEvent::Requested | BoardEvent::BusStarted(_) | BoardEvent::Published(_) => {
                require!(
                    self.halted.is_none(),
                    FindingKind::NotHalted,
                    "the device worked while halted"
                );
            }
            BoardEvent::Refused(SensorFault::OutOfRange | SensorFault::Bus)
            | BoardEvent::Reported(Event::Lost(_, Loss::Stale | Loss::Failed)) => {
                self.error_due = true;
            }
            BoardEvent::Injected(reading) => {
                self.injected += 1;
                self.messages.measured(at_ms, reading)?;
            }
            _ => {}
        }
        if let Some((measured_ms, reading)) = self.requests.observe(at_ms, seen)? {
            self.messages.measured(measured_ms, reading)?;
        }
        self.messages.observe(at_ms, seen)
    }

    /// The rules that hold between passes. `pass_ms` is when this one began.
    pub(crate) fn end_pass(
        &self,
        pass_ms: u64,
        status: &DeviceStatus<'_>,
    ) -> Result<(), Violation> {
        let DeviceStatus { state, counters, queued, valid } = *status;
        require!(
            !self.error_due,
            FindingKind::ErrorIgnored,
            "a fault did not put the device in ERROR"
        );
        let halted = Some(state).filter(|state| state.is_halted());
        require!(
            halted == self.halted,
            FindingKind::NotHalted,
            "the device is in {state} after the pass"
        );
        require!(
            !(valid && state.is_halted()),
            FindingKind::StillValid,
            "a reading is valid in {state}"
        );
        require!(
            !self.led_lit || state.is_halted(),
            FindingKind::ErrorLed,
            "the LED is lit in {state}"
        );
        self.requests.end_pass(pass_ms)?;
        self.messages.end_pass(counters, queued)?;
        if self.scenario.config.period_ms.is_some() {
            let ticks = pass_ms / self.scenario.period_ms() + 1;
            let read = counters.offered - self.injected;
            let unread =
                counters.missed() - counters.missed_by(Miss::Deadline) + counters.ticks_off;
            let counted =
                read + unread + u64::from(matches!(state, State::Measure | State::Recover));
            require!(
                counted == ticks,
                FindingKind::Unaccounted,
                "{counted} of {ticks} ticks are counted"
            );
        }
        Ok(())
    }

    fn abandon_work(&mut self) {
        self.requests = Requests::new(self.scenario);
        self.messages.expect_cancel();
    }
}
