//! The plain queue that every run is compared with.

use std::collections::VecDeque;

use queue::Overflow;

use super::effects::Action;
use crate::execute::Outcome;
use crate::script::{Side, Wait};
use crate::{Contract, ItemId, Room, Script};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Model {
    pub(super) items: VecDeque<ItemId>,
    closed: bool,
    producers: usize,
    consumers: usize,
    /// Room that is reserved and not yet filled.
    permits: usize,
    /// Slots that read guards keep.
    guards: usize,
    /// Whether a queue that skips busy slots may have done so.
    may_have_skipped: bool,
    /// At a rendezvous, a push is a step that a pop must follow at once.
    pub(super) is_mid_handover: bool,
}

/// What surrounds an effect as it happens.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) contract: &'a Contract,
    pub(super) room: Room,
    /// The room that further producers may add.
    pub(super) extra_room: usize,
    /// Whether another call is under way at some point of this one.
    pub(super) is_overlapped: bool,
    /// Other push futures that wait. A fair queue may keep room for them.
    pub(super) waiting_pushes: usize,
    /// Other pop futures that wait. A fair queue may keep items for them.
    pub(super) waiting_pops: usize,
    /// How many items the script has, which bounds any length.
    pub(super) most_items: usize,
}

impl<'a> Setting<'a> {
    /// The setting of an effect that nothing overlaps.
    pub(super) fn new(script: &Script, contract: &'a Contract) -> Self {
        Self {
            contract,
            room: contract.room(script.capacity).expect("the subject admits the script"),
            extra_room: contract.extra_room(script.producers),
            is_overlapped: false,
            waiting_pushes: 0,
            waiting_pops: 0,
            most_items: script.items() as usize,
        }
    }

    /// How many items the queue must take.
    fn least_room(&self) -> usize {
        self.room.items()
    }

    /// How many it may take.
    fn capacity(&self) -> usize {
        self.least_room().saturating_add(self.extra_room)
    }

    fn is_vague(&self) -> bool {
        self.contract.approximate_len && self.is_overlapped
    }
}

impl Model {
    pub(super) fn new(script: &Script) -> Self {
        Self {
            items: VecDeque::new(),
            closed: false,
            producers: script.producers,
            consumers: script.consumers,
            permits: 0,
            guards: 0,
            may_have_skipped: false,
            is_mid_handover: false,
        }
    }

    pub(super) fn refuses_pushes(&self, contract: &Contract) -> bool {
        self.closed || contract.closes_without_consumers && self.consumers == 0
    }

    /// Whether no further item will come.
    pub(super) fn has_ended(&self, contract: &Contract) -> bool {
        self.permits == 0
            && (self.closed || contract.closes_without_producers && self.producers == 0)
    }

    /// Takes the step, or returns false if no correct queue could. It is then left as it was.
    pub(super) fn apply(&mut self, action: &Action<'_>, setting: &Setting<'_>) -> bool {
        self.may_have_skipped |=
            setting.contract.skips_busy_slots && (setting.is_overlapped || self.guards > 0);
        let is_right = self.take_step(action, setting);
        self.is_mid_handover &= !self.items.is_empty();
        is_right
    }

    fn take_step(&mut self, action: &Action<'_>, setting: &Setting<'_>) -> bool {
        let contract = setting.contract;
        let len = self.items.len();
        if self.is_mid_handover
            && !matches!(action, Action::Pop { outcome: Outcome::Item(_), .. } | Action::Discard)
        {
            return false;
        }
        // With no consumer left, a channel may have dropped its items already.
        let is_abandoned = self.consumers == 0;
        match *action {
            Action::Push { item, wait, outcome } => {
                self.push(item, wait, outcome, contract.overflow, setting)
            }
            Action::Overwrite { item, outcome } => {
                self.push(item, Wait::No, outcome, Overflow::Latest, setting)
            }
            Action::Pop { wait, ref outcome } => self.pop(wait, outcome, setting),
            Action::Discard => self.items.pop_front().is_some(),
            Action::ShortOfRoom(needed) => {
                self.refuses_pushes(contract) || self.may_lack_room(needed, setting)
            }
            Action::ShortOfItems(needed) => self.may_lack_items(needed, setting),
            Action::Iterate(seen) => self.items.iter().eq(seen),
            Action::Len(said) if setting.is_vague() || is_abandoned => {
                let most_taken =
                    if self.may_have_skipped { usize::MAX } else { setting.most_items };
                said <= setting.capacity().max(len).min(most_taken)
            }
            Action::Len(said) if self.may_have_skipped => {
                (len..=setting.capacity()).contains(&said)
            }
            Action::Len(said) => (len..=len + self.permits + self.guards).contains(&said),
            Action::IsEmpty(_) | Action::IsFull(_) if setting.is_vague() || is_abandoned => true,
            Action::IsEmpty(true) => len == 0,
            Action::IsEmpty(false) => len + self.permits + self.guards > 0 || self.may_have_skipped,
            Action::IsFull(true) => self.may_lack_room(1, setting),
            Action::IsFull(false) => len < setting.capacity(),
            Action::Reserve(Outcome::Done) => {
                let is_granted =
                    !self.refuses_pushes(contract) && len + self.permits < setting.capacity();
                self.permits += usize::from(is_granted);
                is_granted
            }
            Action::Reserve(refusal) => {
                self.push(ItemId::BLANK, Wait::No, refusal, Overflow::Wait, setting)
            }
            Action::Hold(outcome) => {
                let is_right = self.pop(Wait::No, outcome, setting);
                self.guards += len - self.items.len();
                is_right
            }
            Action::Asleep(Side::Producer) if setting.room == Room::Rendezvous => {
                !self.refuses_pushes(contract) && setting.waiting_pops == 0
            }
            Action::Asleep(Side::Producer) => {
                !self.refuses_pushes(contract)
                    && self.may_lack_room(
                        1,
                        &Setting { waiting_pushes: 0, is_overlapped: false, ..*setting },
                    )
            }
            Action::Asleep(Side::Consumer) => len == 0 && !self.has_ended(contract),
            Action::Alive(alive) if is_abandoned && contract.drops_items_with_consumers => {
                alive == 0
            }
            Action::Alive(alive) => alive <= len || !contract.drops_items_promptly,
            Action::Unjudged => true,
            Action::Impossible => false,
            Action::Clear
            | Action::Close
            | Action::Drop(_)
            | Action::Commit(_)
            | Action::ReleasePermit
            | Action::ReleaseGuard => {
                self.change(action, contract);
                true
            }
        }
    }

    /// Takes a step that has no result, and so cannot be wrong.
    fn change(&mut self, action: &Action<'_>, contract: &Contract) {
        match *action {
            Action::Clear => self.items.clear(),
            Action::Close => {
                self.closed = true;
                if contract.close_discards {
                    self.items.clear();
                }
            }
            Action::Drop(Side::Producer) => self.producers -= 1,
            Action::Drop(Side::Consumer) => self.consumers -= 1,
            Action::Commit(item) => {
                self.permits -= 1;
                self.items.push_back(item);
            }
            Action::ReleasePermit => self.permits -= 1,
            Action::ReleaseGuard => self.guards -= 1,
            _ => unreachable!("{action:?} has a result"),
        }
    }

    fn may_lack_room(&self, needed: usize, setting: &Setting<'_>) -> bool {
        let taken = self.items.len() + self.permits + self.guards + setting.waiting_pushes;
        taken + needed > setting.least_room()
            || setting.contract.spurious_full && setting.is_overlapped
            || self.may_have_skipped
    }

    fn may_lack_items(&self, needed: usize, setting: &Setting<'_>) -> bool {
        self.items.len() < needed + setting.waiting_pops
            || setting.contract.spurious_empty && setting.is_overlapped
    }

    fn push(
        &mut self,
        item: ItemId,
        wait: Wait,
        outcome: &Outcome,
        overflow: Overflow,
        setting: &Setting<'_>,
    ) -> bool {
        let is_spurious = setting.contract.spurious_full && setting.is_overlapped;
        let may_be_full = self.may_lack_room(1, setting)
            && (is_spurious || !self.refuses_pushes(setting.contract));
        let has_room = self.items.len() + self.permits < setting.capacity();
        match outcome {
            Outcome::Closed => return self.refuses_pushes(setting.contract),
            Outcome::Full if overflow == Overflow::DropNew => return may_be_full,
            Outcome::Full => return overflow == Overflow::Wait && wait == Wait::No && may_be_full,
            Outcome::TimedOut => {
                return overflow == Overflow::Wait && can_expire(wait) && may_be_full;
            }
            _ if self.refuses_pushes(setting.contract) => return false,
            Outcome::Done if has_room => {}
            Outcome::Done if setting.room == Room::Rendezvous && self.items.is_empty() => {
                self.is_mid_handover = true;
            }
            Outcome::Evicted(oldest)
                if overflow == Overflow::Latest
                    && may_be_full
                    && self.items.front() == Some(oldest) =>
            {
                self.items.pop_front();
            }
            _ => return false,
        }
        self.items.push_back(item);
        true
    }

    fn pop(&mut self, wait: Wait, outcome: &Outcome, setting: &Setting<'_>) -> bool {
        let is_drained = self.items.is_empty() && self.has_ended(setting.contract);
        // A push future that waits is a call under way, and may hold off the word "closed".
        let is_spurious = setting.contract.spurious_empty
            && (setting.is_overlapped || setting.waiting_pushes > 0);
        let may_be_empty = self.may_lack_items(1, setting) && (is_spurious || !is_drained);
        match outcome {
            Outcome::Item(item) => self.items.pop_front_if(|oldest| oldest == item).is_some(),
            Outcome::Closed => is_drained,
            Outcome::Empty => wait == Wait::No && may_be_empty,
            Outcome::TimedOut => can_expire(wait) && may_be_empty,
            _ => false,
        }
    }
}

fn can_expire(wait: Wait) -> bool {
    matches!(wait, Wait::Zero | Wait::Brief)
}
