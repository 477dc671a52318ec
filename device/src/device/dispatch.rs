//! From the queue to the bus, the history and the UART.

use core::task::Poll;

use embedded_hal::digital::OutputPin;

use super::Device;
use crate::{
    Console, Event, Fault, Frame, Loss, Message, OutputFull, RetryRule, Sensor, Slots, Transmitter,
    Turn,
};

impl<S: Sensor, T: Transmitter, P: OutputPin, C: Console, Q: Slots, R: RetryRule>
    Device<S, T, P, C, Q, R>
{
    /// Ends the transfer under way if it can, then starts at most one more.
    pub(super) fn dispatch(&mut self) {
        self.await_transfer();
        if self.state.is_halted()
            || self.on_bus.is_some()
            || self.hal.transmitter.is_busy(self.clock_ms())
        {
            return;
        }
        match self.backlog.take(self.now_ms) {
            Some(Turn::Fresh(message)) => self.start_transfer(message),
            Some(Turn::Stale(message)) => self.fail(Fault::Stale, Some((message, Loss::Stale))),
            None => {}
        }
    }

    fn start_transfer(&mut self, message: Message) {
        self.emit(Event::Taken(message));
        let frame = Frame::encode(message.into());
        let now_ms = self.clock_ms();
        let selected = self.hal.chip_select.set_low().or(Err(Fault::ChipSelect));
        match selected.and_then(|()| self.hal.transmitter.start(now_ms, &frame).map_err(Fault::Bus))
        {
            Ok(()) => {
                self.on_bus = Some((message, frame));
                self.await_transfer();
            }
            Err(fault) => self.fail_transfer(message, fault),
        }
    }

    fn await_transfer(&mut self) {
        let Some((message, frame)) = self.on_bus else { return };
        let Poll::Ready(written) = self.hal.transmitter.poll(self.clock_ms()) else { return };
        self.on_bus = None;
        match written.map_err(Fault::Bus).and_then(whole).and_then(|()| self.publish(frame)) {
            Ok(()) => self.emit(Event::Sent(message)),
            Err(fault) => self.fail_transfer(message, fault),
        }
    }

    fn publish(&mut self, frame: Frame) -> Result<(), Fault> {
        self.hal.chip_select.set_high().or(Err(Fault::ChipSelect))?;
        self.history.store(frame);
        self.hal.console.publish(&frame).map_err(|OutputFull| Fault::OutputFull).and_then(whole)
    }

    fn fail_transfer(&mut self, message: Message, fault: Fault) {
        self.abort_transfer();
        self.fail(fault, Some((message, Loss::Failed)));
    }

    pub(super) fn abort_transfer(&mut self) {
        self.hal.transmitter.abort();
        // Nothing is sent again before a reconnect, which drives the pin and reports its failure.
        let _ = self.hal.chip_select.set_high();
    }
}

fn whole(written: usize) -> Result<(), Fault> {
    if written == Frame::LEN { Ok(()) } else { Err(Fault::WrongLength) }
}
