use core::task::Poll;

use embedded_hal::spi::SpiBus;

use crate::{BusFault, Frame, Transmitter};

/// A [`Transmitter`] on an SPI bus.
///
/// `SpiBus::write` may return while bytes are still going out, and the only way to learn that they
/// have gone is `flush`, which blocks. So the flush is put off until the frame has had its time.
#[derive(Debug)]
pub struct SpiTransmitter<B> {
    bus: B,
    transfer_ms: u32,
    started_ms: Option<u32>,
}

impl<B: SpiBus> SpiTransmitter<B> {
    /// A transmitter on a bus that takes `transfer_ms` for a frame. With 0 it flushes at once.
    pub fn new(bus: B, transfer_ms: u32) -> Self {
        Self { bus, transfer_ms, started_ms: None }
    }

    /// Gives the bus back.
    pub fn into_bus(self) -> B {
        self.bus
    }
}

impl<B: SpiBus> Transmitter for SpiTransmitter<B> {
    fn is_busy(&mut self, _now_ms: u32) -> bool {
        self.started_ms.is_some()
    }

    fn start(&mut self, now_ms: u32, frame: &Frame) -> Result<(), BusFault> {
        // Set first: a write that fails may have left bytes for `abort` to flush.
        self.started_ms = Some(now_ms);
        self.bus.write(frame.bytes()).map_err(|_| BusFault::Other)
    }

    fn poll(&mut self, now_ms: u32) -> Poll<Result<usize, BusFault>> {
        match self.started_ms.take_if(|started| now_ms.wrapping_sub(*started) >= self.transfer_ms) {
            Some(_) => Poll::Ready(self.bus.flush().map(|()| Frame::LEN).or(Err(BusFault::Other))),
            None => Poll::Pending,
        }
    }

    fn abort(&mut self) {
        if self.started_ms.take().is_some() {
            // `SpiBus` cannot cut a transfer short. The frame is already counted as lost, so a
            // failure here changes nothing.
            let _ = self.bus.flush();
        }
    }
}
