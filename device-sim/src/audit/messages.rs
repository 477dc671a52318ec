//! A plain model of the queue and the bus, filled from what the sensor really measured.

use std::collections::VecDeque;

use device::{Counters, Event, Frame, Loss, Message, Policy, Reading};
use evidence::FindingKind;

use super::{Violation, require};
use crate::{board::BoardEvent, scenario::Scenario};

/// How far the message that left the queue has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SendProgress {
    Taken,
    OnBus,
    Crossed,
    Published,
    Broken,
}

pub(crate) struct Messages<'a> {
    scenario: &'a Scenario,
    /// Measured, and yet to be offered.
    measured: Option<Message>,
    /// One longer than the capacity between an offer and the loss that it causes.
    waiting: VecDeque<Message>,
    leaving: Option<(Message, SendProgress)>,
    /// How many of the oldest messages a command or ERROR has yet to cancel.
    doomed: usize,
    selected: bool,
    offered: u64,
    published: u64,
    lost: [u64; Loss::ALL.len()],
}

impl<'a> Messages<'a> {
    pub(super) fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            measured: None,
            waiting: VecDeque::new(),
            leaving: None,
            doomed: 0,
            selected: false,
            offered: 0,
            published: 0,
            lost: Default::default(),
        }
    }

    pub(crate) fn depth(&self) -> usize {
        self.waiting.len().min(self.scenario.capacity)
    }

    /// Messages in the queue or on the bus.
    pub(crate) fn queued(&self) -> usize {
        self.waiting.len() + usize::from(self.leaving.is_some())
    }

    /// Messages in the queue that can no longer be sent.
    pub(crate) fn stale_at(&self, at_ms: u64) -> usize {
        self.waiting.partition_point(|&message| self.is_stale(message, at_ms))
    }

    /// How long the first message in the queue has waited, or 0 if there is none.
    pub(crate) fn oldest_age_ms(&self, at_ms: u64) -> u64 {
        self.waiting.front().map_or(0, |&message| self.scenario.age_ms(message, at_ms))
    }

    pub(super) fn measured(&mut self, at_ms: u64, reading: Reading) -> Result<(), Violation> {
        self.expect_nothing_pending()?;
        let time_ms = self.scenario.stamp_ms(at_ms);
        self.measured = Some(Message { seq: self.offered as u32, time_ms, reading });
        Ok(())
    }

    pub(super) fn expect_cancel(&mut self) {
        self.doomed = self.queued();
    }

    #[inline]
    pub(super) fn observe(&mut self, at_ms: u64, seen: &BoardEvent) -> Result<(), Violation> {
        match *seen {
            BoardEvent::Reported(Event::Offered(message)) => {
                expect_message(message, self.measured.take())?;
                self.offered += 1;
                self.waiting.push_back(message);
            }
            BoardEvent::Reported(Event::Taken(message)) => {
                self.expect_nothing_pending()?;
                expect_message(message, self.waiting.pop_front())?;
                let (seq, age_ms) = (message.seq, self.scenario.age_ms(message, at_ms));
                let fresh = !self.is_stale(message, at_ms);
                require!(
                    fresh,
                    FindingKind::StaleSent,
                    "seq {seq} was taken at an age of {age_ms} ms"
                );
                let other = self.leaving.replace((message, SendProgress::Taken));
                require!(
                    other.is_none(),
                    FindingKind::Overlap,
                    "seq {seq} was taken with another on the bus"
                );
            }
            BoardEvent::Reported(Event::Sent(message)) => {
                let published =
                    self.leaving.take().filter(|(_, stage)| *stage == SendProgress::Published);
                expect_message(message, published.map(|(message, _)| message))?;
            }
            BoardEvent::Reported(Event::Lost(message, cause)) => {
                self.lose(at_ms, message, cause)?
            }
            BoardEvent::Selected(selected) => {
                require!(
                    !self.is_on_bus(),
                    FindingKind::ChipSelect,
                    "chip select moved during a transfer"
                );
                self.selected = selected;
            }
            BoardEvent::BusStarted(frame) => {
                require!(
                    self.selected,
                    FindingKind::ChipSelect,
                    "a transfer began without chip select"
                );
                self.carry(frame, SendProgress::Taken, SendProgress::OnBus)?;
            }
            BoardEvent::BusEnded(true) => self.reach(SendProgress::Crossed),
            BoardEvent::BusEnded(false) | BoardEvent::UartRefused => {
                self.reach(SendProgress::Broken)
            }
            BoardEvent::Published(frame) => {
                self.expect_nothing_pending()?;
                self.carry(frame, SendProgress::Crossed, SendProgress::Published)?;
                self.published += 1;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn end_pass(&self, counters: &Counters, queued: usize) -> Result<(), Violation> {
        self.expect_nothing_pending()?;
        require!(
            self.selected == self.is_on_bus(),
            FindingKind::ChipSelect,
            "chip select was not released"
        );
        require!(
            self.leaving.is_some() == self.is_on_bus(),
            FindingKind::Unaccounted,
            "a transfer ended uncounted"
        );
        let lost = Loss::ALL.map(|cause| counters.lost(cause));
        let claimed = (counters.offered, counters.sent, lost, queued);
        let seen = (self.offered, self.published, self.lost, self.queued());
        require!(
            claimed == seen,
            FindingKind::Unaccounted,
            "offered, sent, lost and queued are counted as {claimed:?}, but were {seen:?}"
        );
        Ok(())
    }

    /// Checks that the message is the one that this cause would take, and that the cause holds.
    fn lose(&mut self, at_ms: u64, message: Message, cause: Loss) -> Result<(), Violation> {
        let overflows = |policy| {
            self.waiting.len() > self.scenario.capacity && self.scenario.config.policy == policy
        };
        let (holds, victim) = match cause {
            Loss::DropNew => (overflows(Policy::DropNew), self.waiting.pop_back()),
            Loss::DropOld => (overflows(Policy::Latest), self.waiting.pop_front()),
            Loss::Stale => (self.is_stale(message, at_ms), self.waiting.pop_front()),
            Loss::Failed => match self.leaving.take() {
                Some((message, stage)) => (stage == SendProgress::Broken, Some(message)),
                None => (false, None),
            },
            Loss::Cancel => {
                let leaving = self.leaving.take().map(|(message, _)| message);
                let doomed = self.doomed;
                self.doomed = doomed.saturating_sub(1);
                (doomed > 0, leaving.or_else(|| self.waiting.pop_front()))
            }
        };
        expect_message(message, victim)?;
        require!(
            holds,
            FindingKind::WrongCause,
            "seq {} was wrongly counted {}",
            message.seq,
            cause.name()
        );
        self.lost[cause as usize] += 1;
        Ok(())
    }

    /// Checks that no offer, overflow or cancellation is still owed.
    fn expect_nothing_pending(&self) -> Result<(), Violation> {
        require!(self.measured.is_none(), FindingKind::Unaccounted, "a reading was never offered");
        let room = self.waiting.len() <= self.scenario.capacity;
        require!(
            room,
            FindingKind::Unaccounted,
            "a full queue took a message and reported no loss"
        );
        let doomed = self.doomed;
        require!(
            doomed == 0,
            FindingKind::NotCancelled,
            "a command or ERROR left {doomed} still queued"
        );
        Ok(())
    }

    fn carry(
        &mut self,
        frame: Frame,
        from: SendProgress,
        to: SendProgress,
    ) -> Result<(), Violation> {
        let due = self.leaving.filter(|(_, stage)| *stage == from);
        let (got, due) = (Frame::decode(frame.bytes()), due.map(|(message, _)| message.into()));
        require!(
            due.is_some() && got.ok() == due,
            FindingKind::WrongFrame,
            "{got:?} was sent for {due:?}"
        );
        self.reach(to);
        Ok(())
    }

    fn reach(&mut self, to: SendProgress) {
        if let Some((_, stage)) = &mut self.leaving {
            *stage = to;
        }
    }

    fn is_on_bus(&self) -> bool {
        matches!(self.leaving, Some((_, SendProgress::OnBus)))
    }

    fn is_stale(&self, message: Message, at_ms: u64) -> bool {
        self.scenario.age_ms(message, at_ms) >= self.scenario.config.freshness_ms
    }
}

fn expect_message(got: Message, due: Option<Message>) -> Result<(), Violation> {
    let seq = got.seq;
    let Some(due) = due else {
        return Err(Violation::new(
            FindingKind::Invented,
            format_args!("seq {seq} came from nowhere"),
        ));
    };
    require!(seq == due.seq, FindingKind::WrongSeq, "seq {seq} came where seq {} was due", due.seq);
    require!(
        got.time_ms == due.time_ms,
        FindingKind::Restamped,
        "seq {seq} was measured at clock {} and is stamped {}",
        due.time_ms as u32,
        got.time_ms as u32
    );
    require!(got.reading == due.reading, FindingKind::Torn, "seq {seq} holds another reading");
    Ok(())
}
