//! The person who presses the buttons.

use device::Command;

use super::schedule::Window;
use crate::scenario::{FaultKind, NEVER};

/// Of several commands between two passes the device reads the last. Nothing is lost by that,
/// since each command empties the queue and the last one sets the state.
#[derive(Default)]
pub(super) struct Operator {
    pub(super) pressed: Option<Command>,
    /// When a stop or detach is to end.
    resume_ms: Option<u64>,
    /// When an ERROR is to be cleared.
    repair_ms: Option<u64>,
}

impl Operator {
    pub(super) fn open(&mut self, window: Window) {
        self.advance(window.start_ms);
        let command = match window.kind {
            FaultKind::Stop => Command::Stop,
            FaultKind::Detach => Command::Detach,
            FaultKind::Reconnect => return self.reconnect(),
            _ => return,
        };
        let resume_ms = self.resume_ms.max(Some(window.end_ms));
        *self = Self { pressed: Some(command), resume_ms, repair_ms: None };
    }

    pub(super) fn advance(&mut self, now_ms: u64) {
        if self.next_action_ms() <= now_ms {
            self.reconnect();
        }
    }

    /// Plans to clear an ERROR, unless a command is about to overtake it.
    pub(super) fn repair_at(&mut self, at_ms: u64) {
        if self.pressed.is_none() {
            self.repair_ms = Some(at_ms);
        }
    }

    pub(super) fn next_action_ms(&self) -> u64 {
        self.resume_ms.or(self.repair_ms).map_or(NEVER, |at_ms| at_ms.min(NEVER))
    }

    fn reconnect(&mut self) {
        *self = Self { pressed: Some(Command::Reconnect), ..Self::default() };
    }
}
