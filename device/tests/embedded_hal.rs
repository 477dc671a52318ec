//! The loop on the ready-made sensor and transmitter, over mocks of embedded-hal's buses.

use std::{cell::RefCell, rc::Rc};

use device::{
    BusFault, Command, Config, Console, Device, Fault, Frame, FrameError, Hal, History, I2cChip,
    I2cSensor, Loss, OutputFull, Payload, Reading, SensorFault, SpiTransmitter, State,
};
use embedded_hal::{digital, i2c, spi};

#[derive(Default)]
struct Board {
    calls: Vec<&'static str>,
    /// The call that fails.
    broken: Option<&'static str>,
    i2c_error: Option<i2c::ErrorKind>,
    raw: u16,
    command: Option<Command>,
    published: Vec<Payload>,
    led: bool,
}

#[derive(Clone, Default)]
struct Mock(Rc<RefCell<Board>>);

impl Mock {
    fn call<E>(&self, name: &'static str, error: E) -> Result<(), E> {
        let mut board = self.0.borrow_mut();
        board.calls.push(name);
        if board.broken == Some(name) { Err(error) } else { Ok(()) }
    }

    fn calls(&self) -> Vec<&'static str> {
        std::mem::take(&mut self.0.borrow_mut().calls)
    }
}

impl i2c::ErrorType for Mock {
    type Error = i2c::ErrorKind;
}

impl i2c::I2c for Mock {
    fn transaction(&mut self, at: u8, ops: &mut [i2c::Operation<'_>]) -> Result<(), Self::Error> {
        let mut board = self.0.borrow_mut();
        match (at, ops) {
            (0x48, [i2c::Operation::Write([0x01])]) => board.calls.push("convert"),
            (0x48, [i2c::Operation::Read(bytes)]) => {
                bytes.copy_from_slice(&board.raw.to_be_bytes());
                board.calls.push("read");
            }
            other => panic!("unexpected I2C transaction {other:?}"),
        }
        board.i2c_error.map_or(Ok(()), Err)
    }
}

impl spi::ErrorType for Mock {
    type Error = spi::ErrorKind;
}

impl spi::SpiBus for Mock {
    fn write(&mut self, words: &[u8]) -> Result<(), Self::Error> {
        Frame::decode(words).unwrap();
        self.call("write", spi::ErrorKind::Other)
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        self.call("flush", spi::ErrorKind::Other)
    }

    fn read(&mut self, _: &mut [u8]) -> Result<(), Self::Error> {
        unreachable!("the device only writes")
    }

    fn transfer(&mut self, _: &mut [u8], _: &[u8]) -> Result<(), Self::Error> {
        unreachable!("the device only writes")
    }

    fn transfer_in_place(&mut self, _: &mut [u8]) -> Result<(), Self::Error> {
        unreachable!("the device only writes")
    }
}

impl digital::ErrorType for Mock {
    type Error = digital::ErrorKind;
}

impl digital::OutputPin for Mock {
    fn set_low(&mut self) -> Result<(), Self::Error> {
        self.call("select", digital::ErrorKind::Other)
    }

    fn set_high(&mut self) -> Result<(), Self::Error> {
        self.call("release", digital::ErrorKind::Other)
    }
}

impl Console for Mock {
    fn command(&mut self) -> Option<Command> {
        self.0.borrow_mut().command.take()
    }

    fn publish(&mut self, frame: &Frame) -> Result<usize, OutputFull> {
        self.call("publish", OutputFull)?;
        self.0.borrow_mut().published.push(Frame::decode(frame.bytes()).unwrap());
        Ok(Frame::LEN)
    }

    fn set_error_led(&mut self, lit: bool) {
        self.0.borrow_mut().led = lit;
    }
}

type Firmware = Device<I2cSensor<Mock>, SpiTransmitter<Mock>, Mock, Mock>;

/// A conversion takes 5 ms, and a transfer 2 ms.
fn firmware(config: Config, now_ms: u32) -> (Firmware, Mock) {
    let mock = Mock::default();
    let convert = |raw| (raw < 4096).then(|| i32::from(raw) * 10);
    let chip = I2cChip { address: 0x48, command: &[0x01], conversion_ms: 5, convert };
    let sensor = I2cSensor::new(mock.clone(), chip);
    let hal = Hal::new(sensor, SpiTransmitter::new(mock.clone(), 2), mock.clone(), mock.clone());
    let device = Device::new(hal, config, now_ms);
    assert_eq!(mock.calls(), ["release"]);
    (device, mock)
}

#[test]
fn a_reading_crosses_both_buses_without_a_wait_even_as_the_clock_wraps() {
    for start in [0, u32::MAX - 3, u32::MAX - 6] {
        let (mut device, mock) = firmware(Config::default(), start);
        mock.0.borrow_mut().raw = 0x0102;
        let passes: Vec<String> = (0..9)
            .map(|ms| {
                device.step(start.wrapping_add(ms));
                mock.calls().join(" ")
            })
            .collect();
        let expected =
            ["convert", "", "", "", "", "", "read select write", "", "flush release publish"];
        assert_eq!(passes, expected);
        let payload = Payload { time_ms: start.wrapping_add(5), temp_mc: 2580 };
        assert_eq!(mock.0.borrow().published, [payload]);
        assert_eq!(device.valid(), Some(Reading { temp_mc: 2580, raw: 0x0102 }));
        assert_eq!(device.idle_for_ms(), Some(92));
    }
}

#[test]
fn any_failure_of_a_transfer_counts_once_and_releases_chip_select() {
    for (broken, fault) in [
        ("select", Fault::ChipSelect),
        ("write", Fault::Bus(BusFault::Other)),
        ("flush", Fault::Bus(BusFault::Other)),
        ("release", Fault::ChipSelect),
        ("publish", Fault::OutputFull),
    ] {
        let (mut device, mock) = firmware(Config::default(), 0);
        mock.0.borrow_mut().broken = Some(broken);
        (0..300).for_each(|ms| device.step(ms));
        assert_eq!(mock.calls().last(), Some(&"release"), "{broken}");
        assert_eq!((device.fault(), device.valid()), (Some(fault), None));
        assert_eq!((device.counters().offered, device.counters().lost(Loss::Failed)), (1, 1));
        assert!(mock.0.borrow().led);
    }
}

#[test]
fn only_a_nack_of_the_i2c_errors_is_retried() {
    let nack = i2c::ErrorKind::NoAcknowledge(i2c::NoAcknowledgeSource::Address);
    for (error, raw, requests, fault) in [
        (Some(nack), 0, 3, Fault::Exhausted),
        (Some(i2c::ErrorKind::ArbitrationLoss), 0, 1, Fault::Sensor(SensorFault::Bus)),
        (None, 4096, 1, Fault::Sensor(SensorFault::OutOfRange)),
    ] {
        let (mut device, mock) = firmware(Config::default(), 0);
        mock.0.borrow_mut().i2c_error = error;
        mock.0.borrow_mut().raw = raw;
        (0..1000).for_each(|ms| device.step(ms));
        assert_eq!(mock.calls().iter().filter(|call| **call == "convert").count(), requests);
        assert_eq!(device.fault(), Some(fault));
    }
}

#[test]
fn a_stop_flushes_the_bus_before_it_releases_chip_select() {
    let (mut device, mock) = firmware(Config::default(), 0);
    (0..=6).for_each(|ms| device.step(ms));
    mock.calls();
    mock.0.borrow_mut().command = Some(Command::Stop);
    device.step(7);
    assert_eq!(mock.calls(), ["flush", "release"]);
    assert_eq!((device.state(), device.counters().lost(Loss::Cancel)), (State::Stopped, 1));
    assert!(device.inject(8, Reading::default()).is_err());
}

#[test]
fn a_clock_value_from_before_the_last_one_is_no_leap_forward() {
    let (mut device, _) = firmware(Config::default(), 0);
    device.inject(1, Reading::default()).unwrap();
    [0, 3].into_iter().for_each(|ms| device.step(ms));
    assert_eq!((device.counters().sent, device.counters().missed()), (1, 0));
}

#[test]
fn the_history_keeps_the_latest_frames_in_order() {
    let (mut device, _) = firmware(Config::default(), 0);
    (0..2000).for_each(|ms| device.step(ms));
    let times = device.history().iter().map(|frame| Frame::decode(frame.bytes()).unwrap().time_ms);
    assert!(times.eq((20 - History::CAPACITY as u32..20).map(|tick| tick * 100 + 5)));
}

#[test]
fn the_decoder_names_what_is_wrong() {
    let frame = Frame::encode(Payload { time_ms: u32::MAX, temp_mc: -40_000 });
    assert_eq!(Frame::decode(&frame.bytes()[..12]), Err(FrameError::Size(12)));
    for (index, error) in [
        (0, FrameError::Start(7)),
        (1, FrameError::Version(7)),
        (2, FrameError::Length(7)),
        (5, FrameError::Crc),
    ] {
        let mut bytes = *frame.bytes();
        bytes[index] = 7;
        assert_eq!(Frame::decode(&bytes), Err(error));
    }
}
