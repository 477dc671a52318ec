use std::fmt;

use serde::{Deserialize, Serialize};

use crate::script::{Handle, Lane, Op, Step, Wait};
use crate::{ItemId, Pop, Push, Tracked};

/// What a call returned.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    /// It did what was asked.
    Done,
    /// It pushed, and evicted this item.
    Evicted(ItemId),
    /// It popped this item.
    Item(ItemId),
    /// It popped or saw these items.
    Items(Box<[ItemId]>),
    /// A length, or how many items a batch moved.
    Count(usize),
    /// The answer to a question.
    Flag(bool),
    /// There was no room.
    Full,
    /// Nothing was queued.
    Empty,
    /// The queue is closed.
    Closed,
    /// The time ran out.
    TimedOut,
    /// It said that the time had run out before it had.
    TimedOutEarly,
    /// It changed what the caller's buffer held, or miscounted what it appended.
    WrongBuffer,
    /// The future is not ready.
    Pending,
    /// The future is not ready, and nothing is left that would wake it.
    Asleep,
    /// An item's `Drop` panicked, as the script asked.
    Unwound,
    /// It has not returned.
    Open,
}

/// One call as it was executed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// Who made it.
    pub lane: Lane,
    /// On which handle.
    pub handle: Handle,
    /// The call.
    pub op: Op,
    /// Which of the adapter's variants of it.
    pub variant: u8,
    /// The first item that it was given, if it takes any.
    pub item: ItemId,
    /// What it returned.
    pub outcome: Outcome,
    /// The engine's stamp before it.
    pub start: u64,
    /// The engine's stamp after it.
    pub end: u64,
}

impl<T: Tracked> From<Push<T>> for Outcome {
    fn from(result: Push<T>) -> Self {
        match result {
            Push::Done => Self::Done,
            Push::Evicted(item) => Self::Evicted(item.id()),
            Push::Full => Self::Full,
            Push::Closed => Self::Closed,
            Push::TimedOut => Self::TimedOut,
        }
    }
}

impl<T: Tracked> From<Pop<T>> for Outcome {
    fn from(result: Pop<T>) -> Self {
        match result {
            Pop::Item(item) => Self::Item(item.id()),
            Pop::Empty => Self::Empty,
            Pop::Closed => Self::Closed,
            Pop::TimedOut => Self::TimedOut,
        }
    }
}

impl Call {
    /// A call that starts at `now`, and has not returned.
    pub(crate) fn open(lane: Lane, step: Step, item: ItemId, now: u64) -> Self {
        let Step { handle, op, variant } = step;
        Self { lane, handle, op, variant, item, outcome: Outcome::Open, start: now, end: now }
    }

    /// The identity of the `offset`th item that it was given.
    pub(crate) fn nth_item(&self, offset: usize) -> ItemId {
        if self.item == ItemId::BLANK { self.item } else { ItemId(self.item.0 + offset as u32) }
    }

    /// The call without its result, such as `p0.try_push(1)`.
    pub fn invocation(&self) -> String {
        let Self { handle, item, .. } = self;
        let given = || {
            let offsets = 0..self.op.items() as usize;
            list(&offsets.map(|offset| self.nth_item(offset)).collect::<Vec<_>>())
        };
        let into = |name, most, kept| format!("{name}(a buffer that holds {kept}, {most})");
        let mut call = match self.op {
            Op::Create => return "create".to_owned(),
            Op::Offset(times) => return format!("{times} times try_push and try_pop"),
            Op::Drop => return format!("drop({handle})"),
            Op::Push(wait) => waiting("push", Some(*item), wait),
            Op::Pop(wait) => waiting("pop", None, wait),
            Op::Overwrite => format!("overwrite({item})"),
            Op::PushBatch { items, spare } => {
                format!("push_batch(room {}, {})", u16::from(items) + u16::from(spare), given())
            }
            Op::PushAll(_) => format!("push_all({})", given()),
            Op::PopInto { most, kept, wait: Wait::No } => into("pop_into", most, kept),
            Op::PopInto { most, kept, wait: Wait::Await } => {
                into("pop_many_async", most, kept) + ".await"
            }
            Op::PopInto { most, kept, .. } => into("pop_many", most, kept),
            Op::StartPopInto { most, kept } => into("pop_many_async", most, kept),
            Op::CountAlive => return "count the items not yet dropped".to_owned(),
            Op::PopBatch(items) => format!("pop_batch({items})"),
            Op::Discard(items) => format!("discard({items})"),
            Op::Clear => "clear()".to_owned(),
            Op::Iterate => "iterate()".to_owned(),
            Op::Len => "len()".to_owned(),
            Op::IsEmpty => "is_empty()".to_owned(),
            Op::IsFull => "is_full()".to_owned(),
            Op::Close => "close()".to_owned(),
            Op::Clone => "clone()".to_owned(),
            Op::StartPush => format!("push_async({item})"),
            Op::StartPop => "pop_async()".to_owned(),
            Op::StartStream => "stream()".to_owned(),
            Op::Reserve => "reserve()".to_owned(),
            Op::Commit => format!("permit.push({item})"),
            Op::Hold => "hold()".to_owned(),
            Op::Poll => return format!("poll {handle}"),
            Op::PollNewWaker => return format!("poll {handle} with a new waker"),
            Op::Settle => return format!("wait for {handle}'s waker"),
            Op::Release => return format!("drop what borrows {handle}"),
        };
        if self.variant > 0 {
            call = call.replacen('(', &format!("#{}(", u16::from(self.variant) + 1), 1);
        }
        format!("{handle}.{call}")
    }
}

fn waiting(verb: &str, item: Option<ItemId>, wait: Wait) -> String {
    let timeout = wait.timeout().map(|timeout| match wait {
        Wait::Max => "MAX".to_owned(),
        _ => evidence::measured(timeout),
    });
    let arguments: Vec<String> =
        item.map(|item| item.to_string()).into_iter().chain(timeout).collect();
    let arguments = arguments.join(", ");
    match wait {
        Wait::No => format!("try_{verb}({arguments})"),
        Wait::Block => format!("{verb}({arguments})"),
        Wait::Await => format!("{verb}_async({arguments}).await"),
        Wait::Zero | Wait::Brief | Wait::Long | Wait::Max => format!("{verb}_timeout({arguments})"),
    }
}

/// The items in brackets, the middle of a long list left out.
pub(crate) fn list(items: &[ItemId]) -> String {
    let join =
        |items: &[ItemId]| items.iter().map(ItemId::to_string).collect::<Vec<_>>().join(", ");
    match items.len() {
        ..=8 => format!("[{}]", join(items)),
        count => {
            format!("[{}, ... {}] ({count} items)", join(&items[..3]), join(&items[count - 3..]))
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let always_works = !matches!(
            self.op,
            Op::Push(_) | Op::Overwrite | Op::Reserve | Op::Poll | Op::PollNewWaker
        );
        match self.outcome {
            Outcome::Done if always_works => f.write_str(&self.invocation()),
            _ => write!(f, "{} -> {}", self.invocation(), self.outcome),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done => f.write_str("ok"),
            Self::Evicted(item) => write!(f, "ok, evicted {item}"),
            Self::Item(item) => write!(f, "{item}"),
            Self::Items(items) => f.write_str(&list(items)),
            Self::Count(count) => write!(f, "{count}"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Full => f.write_str("full"),
            Self::Empty => f.write_str("empty"),
            Self::Closed => f.write_str("closed"),
            Self::TimedOut => f.write_str("timed out"),
            Self::TimedOutEarly => f.write_str("timed out early"),
            Self::WrongBuffer => f.write_str("a count that does not match the buffer"),
            Self::Pending => f.write_str("pending"),
            Self::Asleep => f.write_str("never woken"),
            Self::Unwound => f.write_str("an item's Drop panics"),
            Self::Open => f.write_str("no return"),
        }
    }
}
