use core::fmt;

use crate::{BusFault, Message, SensorFault};

/// Where the collecting side of the loop stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// Waiting for the next tick.
    Idle,
    /// Waiting for the sensor.
    Measure,
    /// Copying a reading into the queue. No pass ends in this state.
    Transmit,
    /// Resting before the next attempt.
    Recover,
    /// Halted by [`Command::Stop`].
    Stopped,
    /// Halted by [`Command::Detach`].
    Detached,
    /// Halted by a [`Fault`].
    Error,
}

impl State {
    /// Whether nothing is measured or sent until a [`Command::Reconnect`].
    pub fn is_halted(self) -> bool {
        matches!(self, Self::Stopped | Self::Detached | Self::Error)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Idle => "IDLE",
            Self::Measure => "MEASURE",
            Self::Transmit => "TRANSMIT",
            Self::Recover => "RECOVER",
            Self::Stopped => "STOPPED",
            Self::Detached => "DETACHED",
            Self::Error => "ERROR",
        })
    }
}

/// What the operator asks for. Each one abandons the work in hand and empties the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Command {
    /// The stop button.
    Stop,
    /// The sensor or link was unplugged.
    Detach,
    /// Start afresh from the next tick. `seq` and the counters go on.
    Reconnect,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Stop => "stop",
            Self::Detach => "detach",
            Self::Reconnect => "reconnect",
        })
    }
}

/// Why the device entered ERROR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// Every attempt timed out or was not acknowledged.
    Exhausted,
    /// The sensor failed in a way that is not retried.
    Sensor(SensorFault),
    /// A message was too old when its turn came.
    Stale,
    /// The transmitter failed.
    Bus(BusFault),
    /// The chip-select pin could not be driven.
    ChipSelect,
    /// The UART had no room for a frame.
    OutputFull,
    /// The bus or the UART took more or fewer bytes than a frame has.
    WrongLength,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Exhausted => "the sensor's attempts ran out",
            Self::Sensor(SensorFault::Nack) => "the sensor did not acknowledge",
            Self::Sensor(SensorFault::OutOfRange) => "the ADC was out of range",
            Self::Sensor(SensorFault::Bus) => "the sensor's bus failed",
            Self::Stale => "a reading was stale",
            Self::Bus(BusFault::Timeout) => "the bus timed out",
            Self::Bus(BusFault::Other) => "the bus failed",
            Self::ChipSelect => "chip select failed",
            Self::OutputFull => "the UART was full",
            Self::WrongLength => "a write had the wrong length",
        })
    }
}

/// Why a message was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// Refused by a full queue.
    DropNew,
    /// Evicted to make room for a newer one.
    DropOld,
    /// Too old when its turn came.
    Stale,
    /// Queued or on the bus at a stop, detach, ERROR or reconnect.
    Cancel,
    /// Taken from the queue, but the bus or the UART failed.
    Failed,
}

impl Loss {
    /// Every cause.
    pub const ALL: [Self; 5] =
        [Self::DropNew, Self::DropOld, Self::Stale, Self::Cancel, Self::Failed];

    /// The name of its counter.
    pub fn name(self) -> &'static str {
        match self {
            Self::DropNew => "drop_new",
            Self::DropOld => "drop_old",
            Self::Stale => "stale",
            Self::Cancel => "cancel",
            Self::Failed => "failed",
        }
    }
}

/// Why a sampling tick gave no reading in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    /// The loop did not run again before the next tick.
    LoopLate,
    /// The reading before it was still being measured.
    Measuring,
    /// The device was resting in RECOVER.
    Recovering,
    /// Its measurement was under way when ERROR or a reconnect ended it.
    Abandoned,
    /// The device was in ERROR.
    InError,
    /// Its reading came, but after [`Config::deadline_ms`](crate::Config::deadline_ms).
    Deadline,
}

impl Miss {
    /// Every cause.
    pub const ALL: [Self; 6] = [
        Self::LoopLate,
        Self::Measuring,
        Self::Recovering,
        Self::Abandoned,
        Self::InError,
        Self::Deadline,
    ];
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LoopLate => "the loop was held up past the next tick",
            Self::Measuring => "the last measurement had not ended",
            Self::Recovering => "resting in RECOVER",
            Self::Abandoned => "the measurement ended without a reading",
            Self::InError => "halted in ERROR",
            Self::Deadline => "the reading came after its deadline",
        })
    }
}

/// Something that the loop did, as told to [`Console::observe`](crate::Console::observe).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It read a command. What that cancels follows.
    Commanded(Command),
    /// It met a fault. What that loses or cancels follows.
    Faulted(Fault),
    /// It changed state.
    Entered(State),
    /// It offered a reading to the queue.
    Offered(Message),
    /// It took a fresh message from the queue, to put it on the bus.
    Taken(Message),
    /// It published a message.
    Sent(Message),
    /// It gave a message up.
    Lost(Message, Loss),
    /// This many ticks gave no reading in time.
    Missed(Miss, u64),
    /// This many ticks passed while it was stopped or detached.
    Off(u64),
}

impl Event {
    /// What becomes of `ticks` that pass unserved in `state`. They are not missed while the
    /// operator has the device switched off, since no reading is expected then.
    pub fn skipped(state: State, ticks: u64) -> Self {
        match state {
            State::Idle | State::Measure | State::Transmit => Self::Missed(Miss::LoopLate, ticks),
            State::Recover => Self::Missed(Miss::Recovering, ticks),
            State::Error => Self::Missed(Miss::InError, ticks),
            State::Stopped | State::Detached => Self::Off(ticks),
        }
    }
}
