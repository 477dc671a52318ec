//! Commands and faults: the ways into and out of the halted states.

use embedded_hal::digital::OutputPin;

use super::Device;
use crate::{
    Command, Console, Event, Fault, Loss, Message, Miss, RetryRule, Sensor, Slots, State,
    Transmitter,
};

impl<S: Sensor, T: Transmitter, P: OutputPin, C: Console, Q: Slots, R: RetryRule>
    Device<S, T, P, C, Q, R>
{
    pub(super) fn button(&mut self) {
        let Some(command) = self.hal.console.command() else { return };
        self.emit(Event::Commanded(command));
        match command {
            Command::Stop => self.halt(State::Stopped),
            Command::Detach => self.halt(State::Detached),
            Command::Reconnect => {
                self.abandon_work(Event::Missed(Miss::Abandoned, 1));
                self.resume();
            }
        }
    }

    /// Enters ERROR. `culprit` is the message that the fault itself lost, if any.
    pub(super) fn fail(&mut self, fault: Fault, culprit: Option<(Message, Loss)>) {
        self.emit(Event::Faulted(fault));
        if let Some((message, cause)) = culprit {
            self.emit(Event::Lost(message, cause));
        }
        self.fault = Some(fault);
        self.hal.console.set_error_led(true);
        self.halt(State::Error);
    }

    pub(super) fn halt(&mut self, state: State) {
        self.abandon_work(match state {
            State::Error => Event::Missed(Miss::Abandoned, 1),
            _ => Event::Off(1),
        });
        self.enter(state);
    }

    /// Goes to IDLE with chip select known to be released.
    pub(super) fn resume(&mut self) {
        self.fault = None;
        self.hal.console.set_error_led(false);
        self.enter(State::Idle);
        if self.hal.chip_select.set_high().is_err() {
            self.fail(Fault::ChipSelect, None);
        }
    }

    /// `unserved` is what becomes of the tick of a measurement under way.
    fn abandon_work(&mut self, unserved: Event) {
        self.valid = None;
        if self.job.take().is_some() {
            self.hal.sensor.abort();
            self.emit(unserved);
        }
        if let Some((message, _)) = self.on_bus.take() {
            self.abort_transfer();
            self.emit(Event::Lost(message, Loss::Cancel));
        }
        while let Some(message) = self.backlog.discard() {
            self.emit(Event::Lost(message, Loss::Cancel));
        }
    }
}
