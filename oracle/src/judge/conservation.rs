//! Rules about the identities of items, which hold whatever the stamps are worth.

use evidence::FindingKind;
use rustc_hash::FxHashMap;

use super::Violation;
use crate::execute::{Call, Outcome};
use crate::script::{Lane, Op};
use crate::{Audit, Contract, ItemId, ItemKind, Script};

/// What became of one identity: indices of calls.
#[derive(Clone, Copy, Default)]
struct Fate {
    offered: Option<usize>,
    is_refused: bool,
    taken: Option<usize>,
}

fn broken(kind: FindingKind, message: String, calls: &[usize]) -> Result<(), Violation> {
    Err(Violation::new(kind, message, calls))
}

/// The items that a call took out of the queue.
fn taken(call: &Call) -> &[ItemId] {
    match &call.outcome {
        _ if matches!(call.op, Op::Offset(_)) => &[],
        Outcome::Item(item) | Outcome::Evicted(item) => std::slice::from_ref(item),
        Outcome::Items(items) if call.op != Op::Iterate => items,
        _ => &[],
    }
}

fn is_poll(call: &Call) -> bool {
    matches!(call.op, Op::Poll | Op::PollNewWaker)
}

pub(super) fn identities(
    script: &Script,
    contract: &Contract,
    calls: &[Call],
) -> Result<(), Violation> {
    closed_is_final(calls)?;
    if let Some(index) = calls.iter().position(|call| call.outcome == Outcome::WrongBuffer) {
        return broken(FindingKind::WrongBatch, calls[index].to_string(), &[index]);
    }
    if script.item == ItemKind::ZeroSized {
        return Ok(());
    }
    let mut fates = vec![Fate::default(); script.items() as usize + 1];
    for (index, call) in calls.iter().enumerate() {
        for offset in 0..call.op.items() as usize {
            let is_refused = match call.outcome {
                Outcome::Count(accepted) => offset >= accepted,
                Outcome::Done | Outcome::Evicted(_) => false,
                _ => true,
            };
            fates[call.nth_item(offset).0 as usize] =
                Fate { offered: Some(index), is_refused, taken: None };
        }
    }
    // For each pair of taking and pushing lanes, the last item that passed between them.
    let mut latest = FxHashMap::<(Lane, Lane), ItemId>::default();
    for (index, call) in calls.iter().enumerate() {
        for &item in taken(call) {
            if item == ItemId::TORN {
                let message = match call.op {
                    Op::Release => format!("the item under {}'s guard changed", call.handle),
                    _ => format!("{} gave bytes that are no whole item", call.invocation()),
                };
                return broken(FindingKind::Torn, message, &[index]);
            }
            let fate = fates.get(item.0 as usize).copied().unwrap_or_default();
            let Some(push) = fate.offered.filter(|_| !fate.is_refused) else {
                let message = format!("{call}, but the queue never accepted such an item");
                return broken(
                    FindingKind::NeverPushed,
                    message,
                    &fate.offered.into_iter().chain([index]).collect::<Vec<_>>(),
                );
            };
            if let Some(first) = fates[item.0 as usize].taken.replace(index) {
                return broken(
                    FindingKind::Duplicated,
                    format!("item {item} came out twice"),
                    &[first, index],
                );
            }
            // Futures overlap other calls of their own lane, which leaves their order to the search.
            if !is_poll(call) && calls[push].op != Op::StartPush {
                let earlier = latest.insert((call.lane, calls[push].lane), item);
                if let Some(newer) = earlier.filter(|&earlier| earlier > item) {
                    return broken(
                        FindingKind::Reordered,
                        format!("item {newer} came out before item {item}, which was pushed first"),
                        &[index],
                    );
                }
            }
        }
    }
    nothing_is_lost(contract, calls, &fates)
}

/// After a thread has been told "closed", neither it nor the last lane gets an item.
fn closed_is_final(calls: &[Call]) -> Result<(), Violation> {
    let pops = calls.iter().enumerate().filter(|(_, call)| matches!(call.op, Op::Pop(_)));
    let mut told: Option<usize> = None;
    for (index, call) in pops {
        let follows = |closed: &usize| calls[*closed].lane == call.lane || call.lane == Lane::After;
        match (&call.outcome, told.filter(follows)) {
            (Outcome::Closed, None) => told = Some(index),
            (Outcome::Item(item), Some(closed)) => {
                let message = format!("{}, though item {item} was still to come", calls[closed]);
                return broken(FindingKind::FalseClosed, message, &[closed, index]);
            }
            _ => {}
        }
    }
    Ok(())
}

/// When the last lane finds the queue empty, all that was accepted before has come out.
fn nothing_is_lost(contract: &Contract, calls: &[Call], fates: &[Fate]) -> Result<(), Violation> {
    let may_drop = |call: &Call| {
        call.op.borrows()
            || matches!(call.op, Op::Clear | Op::Discard(_))
            || call.op == Op::Close && contract.close_discards
    };
    let found_empty = |call: &Call| {
        call.lane == Lane::After
            && matches!((call.op, &call.outcome), (Op::Pop(_), Outcome::Empty | Outcome::Closed))
    };
    let Some(empty) = calls.iter().position(found_empty).filter(|_| !calls.iter().any(may_drop))
    else {
        return Ok(());
    };
    for (item, fate) in
        fates.iter().enumerate().filter(|(_, fate)| !fate.is_refused && fate.taken.is_none())
    {
        if let Some(push) = fate.offered.filter(|&push| push < empty) {
            return broken(
                FindingKind::Lost,
                format!("item {item} was accepted and never came out"),
                &[push, empty],
            );
        }
    }
    Ok(())
}

/// Once every handle is gone, each item has been dropped exactly once.
pub(super) fn drops(calls: &[Call], audit: Audit, may_leak: bool) -> Result<(), Violation> {
    let describe = |item: ItemId| {
        let gave =
            |call: &Call| (0..call.op.items() as usize).any(|offset| call.nth_item(offset) == item);
        let push = calls.iter().position(gave).filter(|_| item != ItemId::BLANK);
        let name = if item == ItemId::BLANK {
            "a zero-sized or default item".to_owned()
        } else {
            format!("item {item}")
        };
        (name, [push.unwrap_or(calls.len() - 1)])
    };
    if let Some((item, at)) = audit.first_dropped_twice.map(describe) {
        return broken(FindingKind::DroppedTwice, format!("{item} was dropped twice"), &at);
    }
    if audit.torn_drops > 0 {
        return broken(
            FindingKind::Torn,
            "the queue dropped memory that held no item".to_owned(),
            &[calls.len() - 1],
        );
    }
    match audit.first_leaked.map(describe) {
        Some((item, at)) if !may_leak => broken(
            FindingKind::Leaked,
            format!("{item} was never dropped, though every handle was"),
            &at,
        ),
        _ => Ok(()),
    }
}
