use core::task::Poll;

use embedded_hal::i2c::{Error, ErrorKind, I2c};

use crate::{Answer, Reading, Sensor, SensorFault};

/// A chip that starts a conversion on a command, and is then read as two bytes, high byte first.
#[derive(Clone, Copy, Debug)]
pub struct I2cChip {
    /// Its 7-bit address.
    pub address: u8,
    /// The bytes that start a conversion.
    pub command: &'static [u8],
    /// The longest conversion on its data sheet. It must be less than the retry timeout.
    pub conversion_ms: u32,
    /// Turns an ADC value into thousandths of a degree Celsius, or `None` if it is out of range.
    pub convert: fn(u16) -> Option<i32>,
}

/// A [`Sensor`] on an I2C bus, which it leaves alone during the conversion.
///
/// A request may be made late in a millisecond, so the chip is read only once the clock has moved
/// on by more than the conversion time.
#[derive(Debug)]
pub struct I2cSensor<B> {
    bus: B,
    chip: I2cChip,
    started_ms: Option<u32>,
}

impl<B: I2c> I2cSensor<B> {
    /// The sensor `chip` on `bus`.
    pub fn new(bus: B, chip: I2cChip) -> Self {
        Self { bus, chip, started_ms: None }
    }

    /// Gives the bus back.
    pub fn into_bus(self) -> B {
        self.bus
    }

    fn read(&mut self) -> Result<Answer, SensorFault> {
        let mut bytes = [0; 2];
        self.bus.read(self.chip.address, &mut bytes).map_err(classify)?;
        let raw = u16::from_be_bytes(bytes);
        let temp_mc = (self.chip.convert)(raw).ok_or(SensorFault::OutOfRange)?;
        Ok(Answer { reading: Reading { temp_mc, raw }, response_ms: self.chip.conversion_ms })
    }
}

fn classify(error: impl Error) -> SensorFault {
    match error.kind() {
        ErrorKind::NoAcknowledge(_) => SensorFault::Nack,
        _ => SensorFault::Bus,
    }
}

impl<B: I2c> Sensor for I2cSensor<B> {
    fn start(&mut self, now_ms: u32) -> Result<(), SensorFault> {
        self.started_ms = None;
        self.bus.write(self.chip.address, self.chip.command).map_err(classify)?;
        self.started_ms = Some(now_ms);
        Ok(())
    }

    fn poll(&mut self, now_ms: u32) -> Poll<Result<Answer, SensorFault>> {
        let conversion_ms = self.chip.conversion_ms;
        match self.started_ms.take_if(|started| now_ms.wrapping_sub(*started) > conversion_ms) {
            Some(_) => Poll::Ready(self.read()),
            None => Poll::Pending,
        }
    }

    fn abort(&mut self) {
        self.started_ms = None;
    }
}
