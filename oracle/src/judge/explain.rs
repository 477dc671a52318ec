use evidence::FindingKind;

use super::Violation;
use super::effects::{Action, Effect};
use super::model::{Model, Setting};
use crate::Room;
use crate::execute::{Call, Outcome, list};

/// Names the rule that an impossible effect breaks. `model` is one state that the queue could have
/// been in just before.
pub(super) fn explain(
    calls: &[Call],
    effect: &Effect<'_>,
    model: &Model,
    setting: &Setting<'_>,
) -> Violation {
    let call = &calls[effect.call];
    let refuses_pushes = model.refuses_pushes(setting.contract);
    let has_ended = model.has_ended(setting.contract);
    let kind = match (&effect.action, &call.outcome) {
        (Action::Asleep(_), _) => FindingKind::LostWakeUp,
        (Action::Len(_) | Action::IsEmpty(_) | Action::IsFull(_), _) => FindingKind::WrongLen,
        (Action::Alive(_), _) => FindingKind::DroppedLate,
        (Action::Impossible, Outcome::Count(_) | Outcome::Items(_)) => FindingKind::WrongBatch,
        (Action::Iterate(_), _) => FindingKind::WrongIteration,
        (Action::Push { outcome: Outcome::Closed, .. }, _) | (_, Outcome::Closed) => {
            FindingKind::FalseClosed
        }
        (_, Outcome::TimedOut) if call.op.is_endless() => FindingKind::LostWakeUp,
        (_, Outcome::TimedOut | Outcome::TimedOutEarly) => FindingKind::FalseTimeout,
        (_, Outcome::Empty) if has_ended && model.items.is_empty() => FindingKind::CloseIgnored,
        (Action::Push { .. } | Action::Overwrite { .. } | Action::Reserve(_), _)
            if refuses_pushes =>
        {
            FindingKind::CloseIgnored
        }
        (Action::ShortOfRoom(_), _) | (_, Outcome::Full) => FindingKind::FalseFull,
        (Action::ShortOfItems(_), _) | (_, Outcome::Empty) => FindingKind::FalseEmpty,
        (_, Outcome::Evicted(_)) => FindingKind::WrongEviction,
        (Action::Push { .. } | Action::Overwrite { .. } | Action::Reserve(_), _) => {
            FindingKind::OverCapacity
        }
        (Action::Pop { .. } | Action::Hold(_), _) if !model.items.is_empty() => {
            FindingKind::Reordered
        }
        _ => FindingKind::NotLinearizable,
    };
    let items: Vec<_> = model.items.iter().copied().collect();
    let room = match setting.room {
        Room::Items(capacity) => format!("a queue of {capacity}"),
        Room::Rendezvous => "a rendezvous channel".to_owned(),
        Room::Unbounded => "an unbounded queue".to_owned(),
    };
    let state = if refuses_pushes || has_ended { "closed" } else { "open" };
    let message = format!(
        "{call}, which no order of the calls explains: those before it leave {room} {state} and holding {}",
        list(&items)
    );
    Violation::new(kind, message, &[effect.call])
}
