use core::{marker::PhantomData, task::Poll};

use crate::{Command, Event, Frame, Reading};

/// A sensor's response to one request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    /// What it measured.
    pub reading: Reading,
    /// How long after the request it did so, which may be well before it is polled.
    pub response_ms: u32,
}

/// Why a request gave no reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SensorFault {
    /// The sensor did not acknowledge. This alone is retried.
    Nack,
    /// The ADC value is no temperature.
    OutOfRange,
    /// Any other failure of the sensor's bus.
    Bus,
}

/// A sensor that is asked, and polled for its answer. No method may wait.
pub trait Sensor {
    /// Starts a measurement.
    fn start(&mut self, now_ms: u32) -> Result<(), SensorFault>;
    /// The outcome of the measurement under way.
    fn poll(&mut self, now_ms: u32) -> Poll<Result<Answer, SensorFault>>;
    /// Forgets any measurement under way, so that its answer is never given for a later one.
    fn abort(&mut self);
}

/// Why a frame did not cross the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BusFault {
    /// The transfer did not end in the time that the driver allows.
    Timeout,
    /// Any other failure.
    Other,
}

/// A bus that is given one frame at a time, and polled for the end. No method may wait. The loop
/// holds chip select low from before `start` until after the end or the `abort`.
pub trait Transmitter {
    /// Whether it cannot take a frame now. That is no failure: messages stay queued.
    fn is_busy(&mut self, now_ms: u32) -> bool;
    /// Starts to send a frame.
    fn start(&mut self, now_ms: u32, frame: &Frame) -> Result<(), BusFault>;
    /// The outcome of the transfer under way: how many bytes were written.
    fn poll(&mut self, now_ms: u32) -> Poll<Result<usize, BusFault>>;
    /// Ends any transfer under way, and leaves the bus idle.
    fn abort(&mut self);
}

/// The UART had no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputFull;

/// The buttons, the UART and the error LED. No method may wait.
pub trait Console {
    /// The latest command since the last call, if any.
    fn command(&mut self) -> Option<Command>;
    /// Hands a frame to the UART, and returns how many bytes it took.
    fn publish(&mut self, frame: &Frame) -> Result<usize, OutputFull>;
    /// Lights or darkens the error LED.
    fn set_error_led(&mut self, lit: bool);
    /// Hears of everything that the loop does, for a log.
    fn observe(&mut self, _event: Event) {}
}

/// The hardware that one loop owns.
///
/// Whatever its parts, it stays on its thread. This compiles:
///
/// ```
/// let hal = device::Hal::new((), (), (), ());
/// (|| drop(hal))();
/// ```
///
/// Lending it to another thread does not:
///
/// ```compile_fail,E0277
/// let hal = device::Hal::new((), (), (), ());
/// std::thread::scope(|threads| drop(threads.spawn(|| drop(&hal))));
/// ```
///
/// Nor does putting it behind a lock:
///
/// ```compile_fail,E0277
/// let hal = std::sync::Mutex::new(device::Hal::new((), (), (), ()));
/// std::thread::scope(|threads| drop(threads.spawn(|| drop(hal.lock()))));
/// ```
#[derive(Debug)]
pub struct Hal<S, T, P, C> {
    pub(crate) sensor: S,
    pub(crate) transmitter: T,
    pub(crate) chip_select: P,
    pub(crate) console: C,
    one_thread: PhantomData<*const ()>,
}

impl<S, T, P, C> Hal<S, T, P, C> {
    /// Gathers the parts. `chip_select` is an embedded-hal `OutputPin`, active when low.
    pub fn new(sensor: S, transmitter: T, chip_select: P, console: C) -> Self {
        Self { sensor, transmitter, chip_select, console, one_thread: PhantomData }
    }

    /// Gives the parts back.
    pub fn into_parts(self) -> (S, T, P, C) {
        (self.sensor, self.transmitter, self.chip_select, self.console)
    }
}
