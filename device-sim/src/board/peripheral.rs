//! The device's traits, answered from the board.

use std::{cell::RefCell, convert::Infallible, rc::Rc, task::Poll};

use device::{
    Answer, BusFault, Command, Console, Event, Frame, OutputFull, Reading, Sensor, SensorFault,
    Transmitter,
};
use embedded_hal::digital::{ErrorType, OutputPin};

use super::state::{BoardEvent, BoardState, Pending};
use crate::scenario::{FaultKind, TransmitMode};

/// Any part of the virtual HAL.
#[derive(Clone)]
pub(crate) struct Peripheral<'a>(pub(crate) Rc<RefCell<BoardState<'a>>>);

/// Readings differ from their neighbours, so that one cannot pass for another.
fn nth_reading(n: u64) -> Reading {
    let raw = (n * 37 % 4096) as u16;
    Reading { temp_mc: i32::from(raw) * 40 - 40_000, raw }
}

impl Sensor for Peripheral<'_> {
    fn start(&mut self, _now_ms: u32) -> Result<(), SensorFault> {
        let board = &mut *self.0.borrow_mut();
        board.note(BoardEvent::Requested);
        board.request = None;
        if board.has_fault(FaultKind::Nack) {
            board.note(BoardEvent::Refused(SensorFault::Nack));
            return Err(SensorFault::Nack);
        }
        if board.has_fault(FaultKind::SilentSensor) {
            return Ok(());
        }
        let slow = board.schedule.active(FaultKind::SlowSensor, board.now_ms());
        let response_ms = slow.map(|fault| fault.response_ms).max();
        let response_ms = response_ms.unwrap_or(board.scenario.sensor_response_ms);
        board.readings += 1;
        let in_time = response_ms <= board.scenario.config.retry.timeout_ms;
        let outcome = if in_time && board.has_fault(FaultKind::AdcRange) {
            Err(SensorFault::OutOfRange)
        } else {
            Ok(Answer { reading: nth_reading(board.readings), response_ms })
        };
        let due_us = (board.now_ms() + u64::from(response_ms)) * 1000;
        board.request = Some(Pending { due_us, outcome });
        Ok(())
    }

    fn poll(&mut self, _now_ms: u32) -> Poll<Result<Answer, SensorFault>> {
        let board = &mut *self.0.borrow_mut();
        let now_us = board.now_us();
        let Some(request) = board.request.take_if(|request| request.due_us <= now_us) else {
            return Poll::Pending;
        };
        board.note(request.outcome.map_or_else(BoardEvent::Refused, BoardEvent::Answered));
        Poll::Ready(request.outcome)
    }

    fn abort(&mut self) {
        let board = &mut *self.0.borrow_mut();
        board.request = None;
        board.note(BoardEvent::RequestAborted);
    }
}

impl Transmitter for Peripheral<'_> {
    fn is_busy(&mut self, _now_ms: u32) -> bool {
        self.0.borrow().has_fault(FaultKind::BusStall)
    }

    fn start(&mut self, _now_ms: u32, frame: &Frame) -> Result<(), BusFault> {
        let board = &mut *self.0.borrow_mut();
        board.note(BoardEvent::BusStarted(*frame));
        let outcome = if board.has_fault(FaultKind::BusTimeout) {
            Err(BusFault::Timeout)
        } else {
            Ok(Frame::LEN - usize::from(board.has_fault(FaultKind::ShortWrite)))
        };
        let due_us = board.now_us() + board.scenario.transmit_us;
        let end_us = board.scenario.duration_ms * 1000;
        // A frame that is on its way at the end of the run stays so.
        board.transfer = Some(Pending { due_us: due_us + u64::from(due_us == end_us), outcome });
        if board.scenario.transmit_mode == TransmitMode::Blocking {
            board.advance(due_us.min(end_us));
        }
        Ok(())
    }

    fn poll(&mut self, _now_ms: u32) -> Poll<Result<usize, BusFault>> {
        let board = &mut *self.0.borrow_mut();
        let now_us = board.now_us();
        let Some(transfer) = board.transfer.take_if(|transfer| transfer.due_us <= now_us) else {
            return Poll::Pending;
        };
        board.note(BoardEvent::BusEnded(transfer.outcome == Ok(Frame::LEN)));
        Poll::Ready(transfer.outcome)
    }

    fn abort(&mut self) {
        let board = &mut *self.0.borrow_mut();
        if board.transfer.take().is_some() {
            board.note(BoardEvent::BusEnded(false));
        }
    }
}

impl ErrorType for Peripheral<'_> {
    type Error = Infallible;
}

impl OutputPin for Peripheral<'_> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0.borrow_mut().note(BoardEvent::Selected(true));
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0.borrow_mut().note(BoardEvent::Selected(false));
        Ok(())
    }
}

impl Console for Peripheral<'_> {
    fn command(&mut self) -> Option<Command> {
        self.0.borrow_mut().operator.pressed.take()
    }

    fn publish(&mut self, frame: &Frame) -> Result<usize, OutputFull> {
        let board = &mut *self.0.borrow_mut();
        let full = board.has_fault(FaultKind::UartFull);
        board.note(if full { BoardEvent::UartRefused } else { BoardEvent::Published(*frame) });
        if full { Err(OutputFull) } else { Ok(Frame::LEN) }
    }

    fn set_error_led(&mut self, lit: bool) {
        let board = &mut *self.0.borrow_mut();
        board.note(BoardEvent::ErrorLed(lit));
        if let Some(delay_ms) = board.scenario.reconnect_after_ms.filter(|_| lit) {
            board.operator.repair_at(board.now_ms() + delay_ms);
        }
    }

    #[inline]
    fn observe(&mut self, event: Event) {
        self.0.borrow_mut().note(BoardEvent::Reported(event));
    }
}
