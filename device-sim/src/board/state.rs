use device::{Answer, BusFault, Command, Event, Frame, Reading, SensorFault};

use super::operator::Operator;
use super::schedule::{Schedule, Window};
use crate::scenario::{FaultKind, NEVER, Scenario};

/// Something that happened on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BoardEvent {
    /// What the device says that it did. Everything else is the board's own observation.
    Reported(Event),
    Fault(Window),
    Pressed(Command),
    Requested,
    Answered(Answer),
    Refused(SensorFault),
    RequestAborted,
    /// A script gave the device a reading.
    Injected(Reading),
    Selected(bool),
    BusStarted(Frame),
    /// The transfer ended; true if the whole frame crossed.
    BusEnded(bool),
    Published(Frame),
    UartRefused,
    ErrorLed(bool),
}

/// An operation under way, whose outcome was settled when it began.
pub(super) struct Pending<T> {
    pub(super) due_us: u64,
    pub(super) outcome: T,
}

/// The state that the parts of the virtual HAL share.
pub(crate) struct BoardState<'a> {
    pub(crate) scenario: &'a Scenario,
    /// Finer than the device's clock, since a frame can cross a bus in well under a millisecond.
    now_us: u64,
    pub(super) schedule: Schedule,
    pub(super) operator: Operator,
    pub(super) request: Option<Pending<Result<Answer, SensorFault>>>,
    pub(super) transfer: Option<Pending<Result<usize, BusFault>>>,
    pub(super) readings: u64,
    /// What has happened since the rig last took it, and when, in ms.
    pub(crate) log: Vec<(u64, BoardEvent)>,
}

impl<'a> BoardState<'a> {
    pub(crate) fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            now_us: 0,
            schedule: Schedule::new(scenario),
            operator: Operator::default(),
            request: None,
            transfer: None,
            readings: 0,
            log: Vec::new(),
        }
    }

    pub(crate) fn now_us(&self) -> u64 {
        self.now_us
    }

    pub(crate) fn now_ms(&self) -> u64 {
        self.now_us / 1000
    }

    /// The wrapping clock that the device sees.
    pub(crate) fn clock_ms(&self) -> u32 {
        self.scenario.stamp_ms(self.now_ms()) as u32
    }

    pub(crate) fn advance(&mut self, to_us: u64) {
        self.now_us = to_us;
        let now_ms = self.now_ms().min(self.scenario.duration_ms - 1);
        while let Some(window) = self.schedule.open_next(now_ms) {
            self.operator.open(window);
            self.log.push((window.start_ms, BoardEvent::Fault(window)));
        }
        self.operator.advance(now_ms);
    }

    pub(crate) fn press(&mut self, command: Command) {
        self.operator.pressed = Some(command);
    }

    /// Logs the command that awaits the coming pass, so that one which is ignored is noticed.
    pub(crate) fn begin_pass(&mut self) {
        if let Some(command) = self.operator.pressed {
            self.note(BoardEvent::Pressed(command));
        }
    }

    pub(crate) fn has_fault(&self, kind: FaultKind) -> bool {
        self.schedule.active(kind, self.now_ms()).next().is_some()
    }

    #[inline]
    pub(crate) fn note(&mut self, seen: BoardEvent) {
        self.log.push((self.now_ms(), seen));
    }

    /// When a fault next begins or ends.
    pub(crate) fn next_fault_change_us(&self) -> u64 {
        self.schedule.next_change_ms() * 1000
    }

    /// When the board next has news for a device that holds `backlog` messages.
    pub(crate) fn next_event_us(&self, backlog: usize) -> u64 {
        let can_send =
            backlog > 0 && self.transfer.is_none() && !self.has_fault(FaultKind::BusStall);
        if can_send || self.operator.pressed.is_some() {
            return self.now_us;
        }
        let request_us = self.request.as_ref().map_or(NEVER * 1000, |request| request.due_us);
        let transfer_us = self.transfer.as_ref().map_or(NEVER * 1000, |transfer| transfer.due_us);
        let operator_us = self.operator.next_action_ms() * 1000;
        request_us.min(transfer_us).min(operator_us).min(self.next_fault_change_us())
    }
}
