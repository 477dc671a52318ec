//! The sensor and the transmitter on embedded-hal's buses.

mod i2c;
mod spi;

pub use i2c::{I2cChip, I2cSensor};
pub use spi::SpiTransmitter;
