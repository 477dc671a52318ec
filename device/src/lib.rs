//! A single-loop sensor device over embedded-hal that accounts for every reading.
//!
//! ```
//! use device::{Config, Console, Device, Hal, I2cChip, I2cSensor, SpiTransmitter};
//! use embedded_hal::{digital::OutputPin, i2c::I2c, spi::SpiBus};
//!
//! fn firmware(
//!     i2c: impl I2c,
//!     spi: impl SpiBus,
//!     chip_select: impl OutputPin,
//!     console: impl Console,
//!     millis: impl Fn() -> u32,
//! ) -> ! {
//!     let chip = I2cChip {
//!         address: 0x48,
//!         command: &[0x00],
//!         conversion_ms: 10,
//!         convert: |raw| (raw < 4096).then(|| i32::from(raw) * 40 - 40_000),
//!     };
//!     let hal = Hal::new(I2cSensor::new(i2c, chip), SpiTransmitter::new(spi, 1), chip_select, console);
//!     let mut device = Device::new(hal, Config::default(), millis());
//!     loop {
//!         device.step(millis());
//!     }
//! }
//! ```
//!
//! # Guarantees
//!
//! - Every reading offered is sent, still queued, or counted under exactly one [`Loss`].
//! - Readings leave in order, with the time at which they were measured.
//! - No reading starts on the bus once it is stale, and none outlives a stop, detach or ERROR.
//! - Chip select is low only while a frame is on the bus.
//! - The loop neither waits nor allocates, and needs no `std`.
//!
//! # Limits
//!
//! The clock is a wrapping `u32` of milliseconds, which the loop must see at least once in every
//! 2^31 ms. Age is tested when a message leaves the queue, so time on the bus comes on top.
//! embedded-hal's calls block: [`I2cSensor`] and [`SpiTransmitter`] never wait for a conversion,
//! but take as long as the board's driver takes to move their few bytes.

#![no_std]
#![forbid(unsafe_code)]

mod backlog;
mod config;
mod counters;
mod device;
mod embedded;
mod event;
mod frame;
mod hal;
mod history;
mod message;
mod retry;

pub use backlog::{Backlog, DefaultSlots, Policy, Slots, Turn};
pub use config::Config;
pub use counters::Counters;
pub use device::{Device, Halted};
pub use embedded::{I2cChip, I2cSensor, SpiTransmitter};
pub use event::{Command, Event, Fault, Loss, Miss, State};
pub use frame::{Frame, FrameError, Payload};
pub use hal::{Answer, BusFault, Console, Hal, OutputFull, Sensor, SensorFault, Transmitter};
pub use history::History;
pub use message::{Message, Reading};
pub use retry::{Decision, RetryBudget, RetryRule, WithinBudget, retry_decide};
