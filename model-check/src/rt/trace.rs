use std::panic::Location;
use std::sync::atomic::Ordering;

use evidence::Span;
use queue::primitives::Change;

use super::atomics::Update;
use super::cells::Access;
use super::clock::Time;
use super::failure::thread_name;
use super::state::State;

/// Where in the checked code a step is.
#[derive(Clone, Copy)]
pub(crate) enum Site {
    Source(&'static Location<'static>),
    /// In drop glue, which has no line of its own.
    Drop,
    /// In the executor or the clock.
    Executor,
}

/// A step. Objects are numbered in the order of their making.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum What {
    Load { id: usize, order: Ordering, value: u64, is_stale: bool },
    Update { id: usize, update: Update, order: Ordering, old: u64, new: Option<u64> },
    Fence(Ordering),
    Cell(usize, Access),
    Lock(usize),
    LockIsHeld(usize),
    Unlock(usize),
    Wait(usize),
    WakeSpuriously,
    TimeOut,
    NotifyOne(usize, Option<usize>),
    NotifyAll(usize),
    Park,
    Unpark(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    thread: usize,
    time: Time,
    what: What,
    site: Site,
    is_racing: bool,
}

impl Site {
    #[track_caller]
    pub(crate) fn caller() -> Self {
        Self::Source(Location::caller())
    }

    pub(super) fn describe(self) -> Option<String> {
        match self {
            Self::Source(location) => Some(format!("{}:{}", location.file(), location.line())),
            Self::Drop | Self::Executor => None,
        }
    }
}

impl State {
    /// Starts a new event of the current thread, and notes it for the trace.
    pub(super) fn record(&mut self, what: What, site: Site) -> Time {
        let time = self.tick();
        self.trace.push(Event { thread: self.me, time, what, site, is_racing: self.unjoined > 0 });
        time
    }

    /// The steps that raced, or the last of very many, and those at the `marked` times.
    pub(super) fn spans(&self, marked: &[Time]) -> Vec<Span> {
        const SHOWN: usize = 120;
        let racing: Vec<Time> =
            self.trace.iter().filter(|event| event.is_racing).map(|event| event.time).collect();
        let first = racing.get(racing.len().saturating_sub(SHOWN)).copied().unwrap_or(0);
        let shown = self
            .trace
            .iter()
            .filter(|event| event.is_racing && event.time >= first || marked.contains(&event.time));
        shown
            .map(|event| Span {
                detail: event.site.describe(),
                marked: marked.contains(&event.time),
                ..Span::new(
                    event.thread,
                    event.time.into(),
                    Some(event.time.into()),
                    event.what.label(),
                )
            })
            .collect()
    }
}

/// Large values are mostly addresses or packed fields, which read better in hexadecimal.
fn number(value: u64) -> String {
    if value < 1 << 16 { value.to_string() } else { format!("{value:#x}") }
}

impl What {
    fn label(self) -> String {
        match self {
            Self::Load { id, order, value, is_stale } => {
                format!(
                    "a{id}.load({order:?}) -> {}{}",
                    number(value),
                    if is_stale { ", stale" } else { "" }
                )
            }
            Self::Update { id, update, order, old, new } => {
                let old = number(old);
                match update {
                    Update::Store(value) => format!("a{id}.store({}, {order:?})", number(value)),
                    Update::Modify(Change::Swap, value) => {
                        format!("a{id}.swap({}, {order:?}) -> {old}", number(value))
                    }
                    Update::Modify(change, operand) => {
                        let change = format!("{change:?}").to_lowercase();
                        format!("a{id}.fetch_{change}({}, {order:?}) -> {old}", number(operand))
                    }
                    Update::Exchange { current, new: wanted, .. } => {
                        let result =
                            if new.is_some() { "ok".to_owned() } else { format!("fails, {old}") };
                        format!(
                            "a{id}.cas({}, {}, {order:?}) -> {result}",
                            number(current),
                            number(wanted)
                        )
                    }
                }
            }
            Self::Fence(order) => format!("fence({order:?})"),
            Self::Cell(id, access) => format!("{access} cell {id}"),
            Self::Lock(id) => format!("lock m{id}"),
            Self::LockIsHeld(id) => format!("wait for m{id}"),
            Self::Unlock(id) => format!("unlock m{id}"),
            Self::Wait(id) => format!("sleep on cv{id}"),
            Self::WakeSpuriously => "wait, and wake spuriously".to_owned(),
            Self::TimeOut => "the wait times out".to_owned(),
            Self::NotifyOne(id, Some(thread)) => {
                format!("cv{id}.notify_one() wakes {}", thread_name(thread))
            }
            Self::NotifyOne(id, None) => format!("cv{id}.notify_one() wakes nobody"),
            Self::NotifyAll(id) => format!("cv{id}.notify_all()"),
            Self::Park => "sleep".to_owned(),
            Self::Unpark(thread) => format!("wake {}", thread_name(thread)),
        }
    }
}
