//! The device's traits, answered from the world.

use std::{cell::RefCell, convert::Infallible, rc::Rc, task::Poll};

use device::{
    Answer, BusFault, Command, Console, Event, Frame, OutputFull, Reading, Sensor, SensorFault,
    Transmitter,
};
use embedded_hal::digital::{ErrorType, OutputPin};

use super::world::{Pending, Seen, World};
use crate::pipeline::scenario::{FaultKind, TransmitMode};

/// Any part of the virtual HAL.
#[derive(Clone)]
pub(crate) struct Port<'a>(pub(crate) Rc<RefCell<World<'a>>>);

/// Readings differ from their neighbours, so that one cannot pass for another.
fn nth_reading(n: u64) -> Reading {
    let raw = (n * 37 % 4096) as u16;
    Reading { temp_mc: i32::from(raw) * 40 - 40_000, raw }
}

impl Sensor for Port<'_> {
    fn start(&mut self, _now_ms: u32) -> Result<(), SensorFault> {
        let world = &mut *self.0.borrow_mut();
        world.note(Seen::Requested);
        world.request = None;
        if world.suffers(FaultKind::Nack) {
            world.note(Seen::Refused(SensorFault::Nack));
            return Err(SensorFault::Nack);
        }
        if world.suffers(FaultKind::SilentSensor) {
            return Ok(());
        }
        let slow = world.schedule.striking(FaultKind::SlowSensor, world.now_ms());
        let response_ms = slow.map(|fault| fault.response_ms).max();
        let response_ms = response_ms.unwrap_or(world.scenario.sensor_response_ms);
        world.readings += 1;
        let in_time = response_ms <= world.scenario.config.retry.timeout_ms;
        let outcome = if in_time && world.suffers(FaultKind::AdcRange) {
            Err(SensorFault::OutOfRange)
        } else {
            Ok(Answer { reading: nth_reading(world.readings), response_ms })
        };
        let due_us = (world.now_ms() + u64::from(response_ms)) * 1000;
        world.request = Some(Pending { due_us, outcome });
        Ok(())
    }

    fn poll(&mut self, _now_ms: u32) -> Poll<Result<Answer, SensorFault>> {
        let world = &mut *self.0.borrow_mut();
        let now_us = world.now_us();
        let Some(request) = world.request.take_if(|request| request.due_us <= now_us) else {
            return Poll::Pending;
        };
        world.note(request.outcome.map_or_else(Seen::Refused, Seen::Answered));
        Poll::Ready(request.outcome)
    }

    fn abort(&mut self) {
        let world = &mut *self.0.borrow_mut();
        world.request = None;
        world.note(Seen::RequestAborted);
    }
}

impl Transmitter for Port<'_> {
    fn is_busy(&mut self, _now_ms: u32) -> bool {
        self.0.borrow().suffers(FaultKind::BusStall)
    }

    fn start(&mut self, _now_ms: u32, frame: &Frame) -> Result<(), BusFault> {
        let world = &mut *self.0.borrow_mut();
        world.note(Seen::BusStarted(*frame));
        let outcome = if world.suffers(FaultKind::BusTimeout) {
            Err(BusFault::Timeout)
        } else {
            Ok(Frame::LEN - usize::from(world.suffers(FaultKind::ShortWrite)))
        };
        let due_us = world.now_us() + world.scenario.transmit_us;
        let end_us = world.scenario.duration_ms * 1000;
        // A frame that is on its way at the end of the run stays so.
        world.transfer = Some(Pending { due_us: due_us + u64::from(due_us == end_us), outcome });
        if world.scenario.transmit_mode == TransmitMode::Blocking {
            world.advance(due_us.min(end_us));
        }
        Ok(())
    }

    fn poll(&mut self, _now_ms: u32) -> Poll<Result<usize, BusFault>> {
        let world = &mut *self.0.borrow_mut();
        let now_us = world.now_us();
        let Some(transfer) = world.transfer.take_if(|transfer| transfer.due_us <= now_us) else {
            return Poll::Pending;
        };
        world.note(Seen::BusEnded(transfer.outcome == Ok(Frame::LEN)));
        Poll::Ready(transfer.outcome)
    }

    fn abort(&mut self) {
        let world = &mut *self.0.borrow_mut();
        if world.transfer.take().is_some() {
            world.note(Seen::BusEnded(false));
        }
    }
}

impl ErrorType for Port<'_> {
    type Error = Infallible;
}

impl OutputPin for Port<'_> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0.borrow_mut().note(Seen::Selected(true));
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0.borrow_mut().note(Seen::Selected(false));
        Ok(())
    }
}

impl Console for Port<'_> {
    fn command(&mut self) -> Option<Command> {
        self.0.borrow_mut().operator.pressed.take()
    }

    fn publish(&mut self, frame: &Frame) -> Result<usize, OutputFull> {
        let world = &mut *self.0.borrow_mut();
        let full = world.suffers(FaultKind::UartFull);
        world.note(if full { Seen::UartRefused } else { Seen::Published(*frame) });
        if full { Err(OutputFull) } else { Ok(Frame::LEN) }
    }

    fn set_error_led(&mut self, lit: bool) {
        let world = &mut *self.0.borrow_mut();
        world.note(Seen::ErrorLed(lit));
        if let Some(delay_ms) = world.scenario.reconnect_after_ms.filter(|_| lit) {
            world.operator.repair_at(world.now_ms() + delay_ms);
        }
    }

    #[inline]
    fn observe(&mut self, event: Event) {
        self.0.borrow_mut().note(Seen::Told(event));
    }
}
