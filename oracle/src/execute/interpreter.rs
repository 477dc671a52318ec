use std::panic::{self, AssertUnwindSafe};

use super::borrowed::{Borrowed, Borrows};
use super::{Borrow, ErasedHandle, Handles, Outcome, ScenarioRun};
use crate::script::{Lane, Op, Step, Wait};
use crate::{ItemId, ItemKind, Ledger};

/// A future that wakes itself at every poll is polled this often, and then taken to be asleep.
const MAX_SETTLING_ROUNDS: usize = 64;

/// Executes one lane.
pub(super) struct Interpreter<'a> {
    run: ScenarioRun<'a>,
    lane: Lane,
    pub(super) handles: &'a mut Handles,
    borrowed: &'a mut Borrows,
    next_item: ItemId,
}

impl<'a> Interpreter<'a> {
    /// The caller drops `borrowed` before `handles`, and uses no handle that is borrowed.
    pub(super) fn new(
        run: ScenarioRun<'a>,
        lane: Lane,
        handles: &'a mut Handles,
        borrowed: &'a mut Borrows,
    ) -> Self {
        let next_item = handles.first_item(lane);
        Self { run, lane, handles, borrowed, next_item }
    }

    pub(super) fn execute(mut self) {
        for (times, steps) in self.run.script.blocks(self.lane) {
            for lap in 1..=times {
                // After an item's panic the queue's state is unknown; all that is left is to drop it.
                for &step in steps.iter().take_while(|_| !Ledger::has_panicked()) {
                    self.step(step);
                }
                self.run.hooks.lap(lap, times);
            }
        }
        for handle in self.borrowed.handles() {
            if self.borrowed.of(handle).is_some()
                && self.run.script.releases_after(self.lane, handle)
            {
                self.step(handle.does(Op::Release));
            }
        }
    }

    pub(super) fn step(&mut self, step: Step) {
        let item = if self.run.script.item == ItemKind::ZeroSized {
            ItemId::BLANK
        } else {
            self.next_item
        };
        self.next_item.0 += step.op.items();
        if step.op.borrows() {
            self.borrowed.make_room();
        }
        match (step.op, self.borrowed.of(step.handle)) {
            (Op::Settle, _) => self.settle(),
            (Op::CountAlive, _) if self.borrowed.0.iter().any(Option::is_some) => {}
            (Op::CountAlive, _) => {
                self.record(step, item, |_| Outcome::Count(Ledger::alive_with_identity()));
            }
            (Op::Poll | Op::PollNewWaker, Some(borrowed)) if borrowed.can_be_polled() => {
                self.poll(step)
            }
            (Op::Commit, Some(Borrowed { borrow: Borrow::Permit(_), .. }))
            | (Op::Release, Some(_)) => {
                self.record(step, item, |interpreter| {
                    match interpreter
                        .borrowed
                        .slot(step.handle)
                        .take()
                        .map(|borrowed| borrowed.borrow)
                    {
                        Some(Borrow::Permit(fill)) if step.op == Op::Commit => fill(item),
                        Some(Borrow::Guard(release)) => {
                            if !release() {
                                return Outcome::Item(ItemId::TORN);
                            }
                        }
                        borrow => drop(borrow),
                    }
                    Outcome::Done
                });
            }
            (Op::Poll | Op::PollNewWaker | Op::Commit | Op::Release, _) | (_, Some(_)) => {}
            (_, None) if self.handles.slot(step.handle).is_none() => {}
            (_, None) => self.record(step, item, |interpreter| interpreter.call(step, item)),
        }
    }

    /// Makes a call on a handle that exists and is not borrowed.
    fn call(&mut self, Step { handle, op, variant }: Step, item: ItemId) -> Outcome {
        let hooks = self.run.hooks;
        if op == Op::Drop {
            drop(self.handles.slot(handle).take());
            return Outcome::Done;
        }
        let erased: &mut dyn ErasedHandle =
            self.handles.slot(handle).as_deref_mut().expect("the handle exists");
        erased.select(variant);
        if let Some(start) = op.awaited() {
            let (_, Some(Borrow::Poller(mut poller))) = erased.lend(start, item) else {
                unreachable!("starting a future lends a future")
            };
            return hooks.block_on(&mut poller);
        }
        match op {
            Op::Push(Wait::Brief) | Op::Pop(Wait::Brief) => {
                let began = hooks.clock();
                match erased.call(op, item) {
                    Outcome::TimedOut if Some(hooks.clock() - began) < Wait::Brief.timeout() => {
                        Outcome::TimedOutEarly
                    }
                    outcome => outcome,
                }
            }
            _ if op.borrows() => {
                let (outcome, borrow) = erased.lend(op, item);
                // SAFETY: the handle is boxed, so it does not move; `step` and `lend` leave it alone
                // while `borrowed` holds the borrow; and `borrowed` is dropped before the handles.
                let borrow = unsafe {
                    std::mem::transmute::<Option<Borrow<'_>>, Option<Borrow<'static>>>(borrow)
                };
                *self.borrowed.slot(handle) = borrow.map(|borrow| Borrowed::new(op, borrow));
                outcome
            }
            Op::Push(Wait::No) | Op::Pop(Wait::No) | Op::Len | Op::IsEmpty | Op::IsFull => {
                let first = erased.call(op, item);
                if !matches!(
                    first,
                    Outcome::Full | Outcome::Empty | Outcome::Count(_) | Outcome::Flag(_)
                ) {
                    return first;
                }
                let mut later = (1..hooks.max_retries()).map(|_| erased.call(op, item));
                later.find(|answer| *answer != first).unwrap_or(first)
            }
            _ => erased.call(op, item),
        }
    }

    fn poll(&mut self, step: Step) {
        self.record(step, ItemId::BLANK, |interpreter| {
            let slot = interpreter.borrowed.slot(step.handle);
            let mut borrowed = slot.take().expect("there is a future to poll");
            let (outcome, goes_on) =
                borrowed.poll(step.op == Op::PollNewWaker, interpreter.lane.is_racing());
            *slot = goes_on.then_some(borrowed);
            outcome
        });
    }

    /// Does what an executor would: polls whatever has been woken, until nothing has.
    fn settle(&mut self) {
        for _ in 0..MAX_SETTLING_ROUNDS {
            let mut is_quiet = true;
            for handle in self.borrowed.handles() {
                if self.borrowed.of(handle).is_some_and(Borrowed::is_woken) {
                    self.poll(handle.does(Op::Poll));
                    is_quiet = false;
                }
            }
            if is_quiet {
                break;
            }
        }
        for handle in self.borrowed.handles() {
            if self.borrowed.of(handle).is_some_and(Borrowed::is_waiting) {
                self.record(handle.does(Op::Settle), ItemId::BLANK, |_| Outcome::Asleep);
            }
        }
    }

    pub(super) fn record(
        &mut self,
        step: Step,
        item: ItemId,
        call: impl FnOnce(&mut Self) -> Outcome,
    ) {
        let ScenarioRun { log, hooks, .. } = self.run;
        let (lane, now) = (self.lane, hooks.display_time());
        log.open(lane, &step, item, now);
        hooks.enter(step.op);
        let mut outcome =
            panic::catch_unwind(AssertUnwindSafe(|| call(self))).unwrap_or_else(|payload| {
                if Ledger::has_panicked() {
                    Outcome::Unwound
                } else {
                    panic::resume_unwind(payload)
                }
            });
        let stamps = hooks.leave(&mut outcome);
        log.complete(lane, outcome, stamps);
    }
}
