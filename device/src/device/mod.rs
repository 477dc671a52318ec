//! The loop: its state here, and its four stages in the files beside this one.

mod button;
mod collect;
mod dispatch;
mod timer;

use embedded_hal::digital::OutputPin;

use crate::{
    Backlog, Config, Console, Counters, DefaultSlots, Event, Fault, Frame, Hal, History, Message,
    Reading, RetryRule, Sensor, Slots, State, Transmitter, WithinBudget,
};
use collect::Job;

/// The device takes no readings until it is reconnected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halted;

/// One loop that owns the HAL and all state.
///
/// Like its [`Hal`], it stays on its thread, whatever its parts. This compiles:
///
/// ```
/// fn lend(device: &device::Device<(), (), (), ()>) {
///     (|| drop(device))();
/// }
/// ```
///
/// Lending it to another thread does not:
///
/// ```compile_fail,E0277
/// fn lend(device: &device::Device<(), (), (), ()>) {
///     std::thread::scope(|threads| drop(threads.spawn(|| drop(device))));
/// }
/// ```
///
/// Nor does moving it there:
///
/// ```compile_fail,E0277
/// fn give(device: device::Device<(), (), (), ()>) {
///     std::thread::spawn(move || drop(device));
/// }
/// ```
#[derive(Debug)]
pub struct Device<S, T, P, C, Q = DefaultSlots, R = WithinBudget> {
    hal: Hal<S, T, P, C>,
    config: Config,
    rule: R,
    backlog: Backlog<Q>,
    history: History,
    counters: Counters,
    /// The board's clock in the low 32 bits, and its wraps above them.
    now_ms: u64,
    next_tick_ms: u64,
    state: State,
    /// Present in MEASURE and RECOVER.
    job: Option<Job>,
    /// Present while chip select is low.
    on_bus: Option<(Message, Frame)>,
    next_seq: u32,
    valid: Option<Reading>,
    fault: Option<Fault>,
}

impl<S: Sensor, T: Transmitter, P: OutputPin, C: Console> Device<S, T, P, C> {
    /// A device with a queue of 16, whose first tick is at `now_ms`.
    pub fn new(hal: Hal<S, T, P, C>, config: Config, now_ms: u32) -> Self {
        Self::with_parts(hal, config, now_ms, DefaultSlots::new(), WithinBudget)
    }
}

impl<S: Sensor, T: Transmitter, P: OutputPin, C: Console, Q: Slots, R: RetryRule>
    Device<S, T, P, C, Q, R>
{
    /// As [`new`](Device::new), with other empty `slots`, such as an `InlineRing` of another size.
    pub fn with_parts(
        hal: Hal<S, T, P, C>,
        config: Config,
        now_ms: u32,
        slots: Q,
        rule: R,
    ) -> Self {
        let mut device = Self {
            hal,
            config,
            rule,
            backlog: Backlog::new(slots, &config),
            history: History::default(),
            counters: Counters::default(),
            now_ms: now_ms.into(),
            next_tick_ms: now_ms.into(),
            state: State::Idle,
            job: None,
            on_bus: None,
            next_seq: 0,
            valid: None,
            fault: None,
        };
        device.resume();
        device
    }

    /// One pass of the loop: button, timer, collect, dispatch.
    pub fn step(&mut self, now_ms: u32) {
        self.keep_time(now_ms);
        let since_last_pass = self.state;
        self.button();
        let tick_ms = self.timer(since_last_pass);
        self.collect(tick_ms);
        self.dispatch();
    }

    /// Offers a reading that was measured at `now_ms` by other means than the timer and sensor.
    pub fn inject(&mut self, now_ms: u32, reading: Reading) -> Result<(), Halted> {
        self.keep_time(now_ms);
        if self.state.is_halted() {
            return Err(Halted);
        }
        self.offer(self.now_ms, reading);
        Ok(())
    }

    /// Looks at the clock without running a pass. A loop that may be left out for 2^31 ms, nearly
    /// 25 days, calls this meanwhile.
    pub fn keep_time(&mut self, now_ms: u32) {
        // A negative distance is a clock value read before the last one, not a leap of 49 days.
        let ahead_ms = now_ms.wrapping_sub(self.clock_ms()).cast_signed();
        self.now_ms += u64::try_from(ahead_ms).unwrap_or(0);
    }

    /// How long after the last pass the loop next has something to do of its own accord: a tick,
    /// a timeout or the end of a rest. Firmware may sleep that long, if a button, the sensor and a
    /// transmitter that is free for a [`queued`](Self::queued) message all wake it.
    pub fn idle_for_ms(&self) -> Option<u64> {
        let tick_ms = self.config.period_ms.map(|_| self.next_tick_ms);
        let job_ms = self.job.map(|job| job.due_ms(self.state, &self.config.retry));
        Some(tick_ms.into_iter().chain(job_ms).min()?.saturating_sub(self.now_ms))
    }

    /// Where the loop stands.
    pub fn state(&self) -> State {
        self.state
    }

    /// What became of every tick and reading so far.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// Messages in the queue or on the bus.
    pub fn queued(&self) -> usize {
        self.backlog.depth() + usize::from(self.on_bus.is_some())
    }

    /// The latest reading, unless a command or ERROR has come since.
    pub fn valid(&self) -> Option<Reading> {
        self.valid
    }

    /// Why the error LED is lit.
    pub fn fault(&self) -> Option<Fault> {
        self.fault
    }

    /// The last frames that crossed the bus.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Stops the device, and gives back its hardware with the bus idle and chip select released.
    pub fn into_hal(mut self) -> Hal<S, T, P, C> {
        self.halt(State::Stopped);
        self.hal
    }

    /// The board's clock.
    fn clock_ms(&self) -> u32 {
        self.now_ms as u32
    }

    fn enter(&mut self, state: State) {
        if self.state != state {
            self.state = state;
            self.emit(Event::Entered(state));
        }
    }

    fn emit(&mut self, event: Event) {
        self.counters.record(event);
        self.hal.console.observe(event);
    }
}
