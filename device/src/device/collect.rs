//! From a tick to a message in the queue. Nothing here touches the bus, the history or the UART.

use core::task::Poll;

use embedded_hal::digital::OutputPin;

use super::Device;
use crate::{
    Answer, Console, Decision, Event, Fault, Message, Miss, Reading, RetryBudget, RetryRule,
    Sensor, SensorFault, Slots, State, Transmitter,
};

/// The work of getting one tick's reading.
#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    tick_ms: u64,
    /// The number of the latest request, from 1.
    attempt: u32,
    /// When that request began, or in RECOVER when it failed.
    since_ms: u64,
}

impl Job {
    /// When its request times out, or its rest ends.
    pub(super) fn due_ms(self, state: State, budget: &RetryBudget) -> u64 {
        let wait_ms = if state == State::Recover { budget.rest_ms } else { budget.timeout_ms };
        self.since_ms + u64::from(wait_ms)
    }
}

impl<S: Sensor, T: Transmitter, P: OutputPin, C: Console, Q: Slots, R: RetryRule>
    Device<S, T, P, C, Q, R>
{
    /// The job in hand goes first, so that one which has ended does not cost the new tick.
    pub(super) fn collect(&mut self, tick_ms: Option<u64>) {
        let rested = self.state == State::Recover;
        match self.job {
            Some(job) if !rested => self.await_answer(job),
            Some(job) if self.now_ms >= job.due_ms(self.state, &self.config.retry) => {
                self.request(job.tick_ms, job.attempt.saturating_add(1));
            }
            _ => {}
        }
        let Some(tick_ms) = tick_ms else { return };
        match self.state {
            _ if rested => self.emit(Event::Missed(Miss::Recovering, 1)),
            State::Idle => self.request(tick_ms, 1),
            State::Measure => self.emit(Event::Missed(Miss::Measuring, 1)),
            state => self.emit(Event::skipped(state, 1)),
        }
    }

    fn request(&mut self, tick_ms: u64, attempt: u32) {
        let job = Job { tick_ms, attempt, since_ms: self.now_ms };
        self.job = Some(job);
        self.enter(State::Measure);
        match self.hal.sensor.start(self.clock_ms()) {
            Ok(()) => self.await_answer(job),
            Err(fault) => self.refused(job, fault),
        }
    }

    fn await_answer(&mut self, job: Job) {
        match self.hal.sensor.poll(self.clock_ms()) {
            Poll::Pending => self.judge(job, self.clock_ms(), None),
            Poll::Ready(Ok(answer)) => {
                // An answer in hand cannot be from the future, whatever the driver's clock says.
                let elapsed_ms = self.clock_ms().wrapping_sub(job.since_ms as u32);
                let response_ms = answer.response_ms.min(elapsed_ms);
                self.judge(job, self.clock_ms(), Some(Answer { response_ms, ..answer }));
            }
            Poll::Ready(Err(fault)) => self.refused(job, fault),
        }
    }

    fn refused(&mut self, job: Job, fault: SensorFault) {
        if fault == SensorFault::Nack {
            // No answer will come, so it is judged at once as if its time had run out.
            self.judge(job, job.due_ms(State::Measure, &self.config.retry) as u32, None);
        } else {
            self.fail(Fault::Sensor(fault), None);
        }
    }

    fn judge(&mut self, job: Job, at_ms: u32, answer: Option<Answer>) {
        let response_ms = answer.map(|answer| answer.response_ms);
        let started_ms = job.since_ms as u32;
        let decision =
            self.rule.decide(&self.config.retry, at_ms, started_ms, response_ms, job.attempt);
        match (decision, answer) {
            (Decision::Ready, Some(answer)) => self.confirm(job, answer),
            (Decision::Ready | Decision::Waiting, _) => {}
            (Decision::Retry, _) => {
                self.hal.sensor.abort();
                self.job = Some(Job { since_ms: self.now_ms, ..job });
                self.enter(State::Recover);
            }
            (Decision::Exhausted, _) => self.fail(Fault::Exhausted, None),
        }
    }

    fn confirm(&mut self, job: Job, answer: Answer) {
        self.job = None;
        if self.config.deadline_ms.is_some_and(|limit| self.now_ms - job.tick_ms > limit.into()) {
            self.emit(Event::Missed(Miss::Deadline, 1));
        }
        self.enter(State::Transmit);
        self.offer(job.since_ms + u64::from(answer.response_ms), answer.reading);
        self.enter(State::Idle);
    }

    pub(super) fn offer(&mut self, time_ms: u64, reading: Reading) {
        let message = Message { seq: self.next_seq, time_ms, reading };
        self.next_seq = self.next_seq.wrapping_add(1);
        self.valid = Some(reading);
        self.emit(Event::Offered(message));
        if let Some((lost, cause)) = self.backlog.offer(message) {
            self.emit(Event::Lost(lost, cause));
        }
    }
}
