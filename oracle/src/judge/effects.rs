//! Turns calls into effects: single steps of the model, each of which happens at one instant
//! between its start and its end. A future is one effect from its first poll to its last.

use crate::execute::{Call, Outcome};
use crate::script::{Op, Side, Wait};
use crate::{Contract, ItemId, Script};

#[derive(Clone, Debug)]
pub(super) enum Action<'a> {
    Push {
        item: ItemId,
        wait: Wait,
        outcome: &'a Outcome,
    },
    Overwrite {
        item: ItemId,
        outcome: &'a Outcome,
    },
    Pop {
        wait: Wait,
        outcome: Outcome,
    },
    /// Takes the oldest item, whichever it is.
    Discard,
    /// A batch stopped because there was less room than this.
    ShortOfRoom(usize),
    /// A batch stopped because there were fewer items than this.
    ShortOfItems(usize),
    Clear,
    Iterate(&'a [ItemId]),
    Len(usize),
    IsEmpty(bool),
    IsFull(bool),
    Close,
    Drop(Side),
    Reserve(&'a Outcome),
    Commit(ItemId),
    ReleasePermit,
    Hold(&'a Outcome),
    ReleaseGuard,
    /// A future of this side cannot go on.
    Asleep(Side),
    /// This many items have not been dropped.
    Alive(usize),
    /// A result that is left to another search.
    Unjudged,
    /// No correct queue does this.
    Impossible,
}

impl Action<'_> {
    /// Whether it reports on the queue and leaves it as it was.
    pub(super) fn only_looks(&self) -> bool {
        let is_refusal = |outcome: &Outcome| {
            matches!(outcome, Outcome::Full | Outcome::Empty | Outcome::Closed | Outcome::TimedOut)
        };
        match self {
            Self::Push { outcome, .. }
            | Self::Overwrite { outcome, .. }
            | Self::Reserve(outcome)
            | Self::Hold(outcome) => is_refusal(outcome),
            Self::Pop { outcome, .. } => is_refusal(outcome),
            Self::ShortOfRoom(_)
            | Self::ShortOfItems(_)
            | Self::Iterate(_)
            | Self::Len(_)
            | Self::IsEmpty(_)
            | Self::IsFull(_) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Effect<'a> {
    pub(super) action: Action<'a>,
    /// The indices of the calls with which it starts and ends.
    pub(super) first_call: usize,
    pub(super) last_call: usize,
    /// The index of the call that is blamed if it cannot happen.
    pub(super) call: usize,
    /// A cancelled future may or may not have had its effect.
    pub(super) is_optional: bool,
    /// For a future, its side.
    pub(super) waits_as: Option<Side>,
    /// The effect that must have happened first: the previous one of a batch.
    pub(super) after: Option<usize>,
    /// The effect that must not have happened yet: that of the future which is asleep.
    pub(super) before: Option<usize>,
}

/// What borrows a handle at some point of the run.
#[derive(Clone, Copy)]
struct Borrow {
    op: Op,
    item: ItemId,
    /// The effect of a future that has been polled and is not yet ready.
    effect: Option<usize>,
}

pub(super) fn effects<'a>(contract: &Contract, calls: &'a [Call]) -> Vec<Effect<'a>> {
    let mut effects: Vec<Effect<'a>> = Vec::with_capacity(calls.len());
    let mut borrows: [Option<Borrow>; 2 * Script::MAX_HANDLES] = Default::default();
    for (index, call) in calls.iter().enumerate() {
        let Call { item, ref outcome, .. } = *call;
        let side = call.handle.side();
        let effect = |action| Effect {
            action,
            first_call: index,
            last_call: index,
            call: index,
            is_optional: false,
            waits_as: None,
            after: None,
            before: None,
        };
        let slot = &mut borrows[call.handle.index()];
        match (call.op, slot.as_mut()) {
            (Op::Poll | Op::PollNewWaker, Some(borrow)) => {
                let waiting = *borrow.effect.get_or_insert_with(|| {
                    effects.push(Effect { waits_as: Some(side), ..effect(Action::Impossible) });
                    effects.len() - 1
                });
                (effects[waiting].last_call, effects[waiting].call) = (index, index);
                if *outcome != Outcome::Pending {
                    // The future's own effect is the first step; those of a batch follow it.
                    let (future, mut previous) = (effects[waiting].clone(), None);
                    actions(borrow.op.as_awaited(), call, borrow.item, &mut |action| {
                        let step = Effect { action, after: previous, ..future.clone() };
                        if previous.is_none() {
                            (effects[waiting], previous) = (step, Some(waiting));
                        } else {
                            previous = Some(effects.len());
                            effects.push(Effect { waits_as: None, ..step });
                        }
                    });
                    borrow.effect = None;
                }
            }
            (Op::Settle, Some(borrow)) => {
                effects.push(Effect { before: borrow.effect, ..effect(Action::Asleep(side)) })
            }
            (Op::Release, Some(&mut Borrow { effect: Some(waiting), item, .. })) => {
                let action = match side {
                    Side::Producer => {
                        Action::Push { item, wait: Wait::Await, outcome: &Outcome::Done }
                    }
                    Side::Consumer if contract.cancel_may_lose => Action::Discard,
                    Side::Consumer => Action::Impossible,
                };
                effects[waiting] = Effect {
                    action,
                    last_call: index,
                    is_optional: true,
                    ..effects[waiting].clone()
                };
            }
            (Op::Release, Some(Borrow { op: Op::Reserve, .. })) => {
                effects.push(effect(Action::ReleasePermit))
            }
            (Op::Release, Some(Borrow { op: Op::Hold, .. })) => {
                effects.push(effect(Action::ReleaseGuard))
            }
            _ => {
                if call.op.borrows() {
                    *slot = Some(Borrow { op: call.op, item, effect: None });
                }
                let first = effects.len();
                let waits_as = call.op.awaited().map(|_| side);
                actions(call.op, call, item, &mut |action| {
                    let moved = effects.len() - first;
                    let after = (moved > 0).then(|| effects.len() - 1);
                    // A batch may measure first and move later, while the other side goes on.
                    let is_racing = call.lane.is_racing();
                    effects.push(match action {
                        Action::ShortOfRoom(rest) if is_racing => {
                            effect(Action::ShortOfRoom(moved + rest))
                        }
                        Action::ShortOfItems(rest) if is_racing => {
                            effect(Action::ShortOfItems(moved + rest))
                        }
                        action => Effect { after, waits_as, ..effect(action) },
                    });
                });
            }
        }
    }
    effects
}

/// The steps, in their order, of `op` on `item`, which gave the outcome of `call`.
fn actions<'a>(op: Op, call: &'a Call, item: ItemId, emit: &mut dyn FnMut(Action<'a>)) {
    let outcome = &call.outcome;
    match (op, outcome) {
        (Op::Push(wait), _) => emit(Action::Push { item, wait, outcome }),
        (Op::Pop(wait), _) => emit(Action::Pop { wait, outcome: outcome.clone() }),
        (Op::Overwrite, _) => emit(Action::Overwrite { item, outcome }),
        (Op::PushBatch { items, spare }, &Outcome::Count(moved)) if moved <= items.into() => {
            for offset in 0..moved {
                emit(Action::Push {
                    item: call.nth_item(offset),
                    wait: Wait::No,
                    outcome: &Outcome::Done,
                });
            }
            if moved < items.into() {
                emit(Action::ShortOfRoom(usize::from(items) + usize::from(spare) - moved));
            }
        }
        (Op::PushAll(items), &Outcome::Count(moved)) if moved <= items.into() => {
            for offset in 0..usize::from(items).min(moved + 1) {
                let outcome = if offset < moved { &Outcome::Done } else { &Outcome::Closed };
                emit(Action::Push { item: call.nth_item(offset), wait: Wait::Block, outcome });
            }
        }
        (Op::PopBatch(most) | Op::PopInto { most, .. }, Outcome::Items(items))
            if items.len() <= most.into() =>
        {
            items.iter().for_each(|&item| {
                emit(Action::Pop { wait: Wait::No, outcome: Outcome::Item(item) })
            });
            // One that waits may stop at any item after the first.
            if items.len() < most.into() && !op.is_endless() {
                emit(Action::ShortOfItems(usize::from(most) - items.len()));
            }
        }
        (Op::PopInto { wait, .. }, Outcome::Closed) => {
            emit(Action::Pop { wait, outcome: Outcome::Closed });
        }
        (Op::CountAlive, &Outcome::Count(alive)) => emit(Action::Alive(alive)),
        (Op::Discard(most), &Outcome::Count(moved)) if moved <= most.into() => {
            (0..moved).for_each(|_| emit(Action::Discard));
            if moved < most.into() {
                emit(Action::ShortOfItems(usize::from(most) - moved));
            }
        }
        (Op::Clear, _) => emit(Action::Clear),
        (Op::Iterate, Outcome::Items(items)) => emit(Action::Iterate(items)),
        (Op::Len, &Outcome::Count(len)) => emit(Action::Len(len)),
        (Op::IsEmpty, &Outcome::Flag(is_empty)) => emit(Action::IsEmpty(is_empty)),
        (Op::IsFull, &Outcome::Flag(is_full)) => emit(Action::IsFull(is_full)),
        (Op::Close, _) => emit(Action::Close),
        (Op::Drop, _) => emit(Action::Drop(call.handle.side())),
        (Op::Reserve, _) => emit(Action::Reserve(outcome)),
        (Op::Commit, _) => emit(Action::Commit(item)),
        (Op::Hold, _) => emit(Action::Hold(outcome)),
        (Op::Offset(_), Outcome::Done) => {}
        (Op::Create | Op::Clone | Op::Release, _) => {}
        _ if op.starts_future() => {}
        _ => emit(Action::Impossible),
    }
}
