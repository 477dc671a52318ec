use std::sync::atomic::Ordering;

use evidence::Span;
use queue::primitives::Change;

use super::atomics::Update;
use super::cells::{Access, AccessRecord};
use super::clock::Time;
use super::failure::thread_name;
use super::site::{Site, Sources};
use super::state::State;

/// A step. Objects are numbered in the order of their making.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum What {
    Load { id: usize, order: Ordering, value: u64, is_stale: bool },
    Update { id: usize, update: Update, order: Ordering, old: u64, new: Option<u64> },
    Fence(Ordering),
    Cell(usize, Access),
    Memory(Access),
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

impl State {
    /// Starts a new event of the current thread, and notes it for the trace.
    pub(super) fn record(&mut self, what: What, site: Site) -> Time {
        let time = self.tick();
        self.trace.push(Event { thread: self.me, time, what, site, is_racing: self.unjoined > 0 });
        time
    }

    /// Puts an access in the trace, unless it is there. Most are too many to be worth noting.
    pub(super) fn show(&mut self, AccessRecord { thread, time, access, site }: AccessRecord) {
        if let Err(place) = self.trace.binary_search_by_key(&time, |event| event.time) {
            self.trace.insert(
                place,
                Event {
                    thread,
                    time,
                    what: What::Memory(access),
                    site,
                    is_racing: self.unjoined > 0,
                },
            );
        }
    }

    /// Where the threads of a race did meet in between, but with orderings too weak to count: the
    /// first write after the earlier access that the later one's thread went on to read.
    pub(super) fn weak_link(&self, earlier: AccessRecord, later: AccessRecord) -> String {
        let between =
            || self.trace.iter().filter(|event| (earlier.time..later.time).contains(&event.time));
        let link = between().filter(|event| event.thread == earlier.thread).find_map(|write| {
            let What::Update { id, order: release, new: Some(written), .. } = write.what else {
                return None;
            };
            between().filter(|read| read.thread == later.thread && read.time > write.time).find_map(
                |read| match read.what {
                    What::Load { id: own, order, value, .. }
                    | What::Update { id: own, order, old: value, .. }
                        if (own, value) == (id, written) =>
                    {
                        Some((release, write.site.describe()?, order, read.site.describe()?))
                    }
                    _ => None,
                },
            )
        });
        link.map_or_else(String::new, |(release, write, acquire, read)| {
            format!(
                "; in between, the {release:?} write at {write} is read with {acquire:?} at {read}"
            )
        })
    }

    /// The steps that raced, or the last of very many, and those at the `marked` times.
    pub(super) fn spans(&self, marked: &[Time]) -> Vec<Span> {
        const SHOWN: usize = 120;
        let racing: Vec<Time> =
            self.trace.iter().filter(|event| event.is_racing).map(|event| event.time).collect();
        let last = &racing[racing.len().saturating_sub(SHOWN)..];
        let is_shown = |event: &&Event| last.contains(&event.time) || marked.contains(&event.time);
        let shown = self.trace.iter().filter(is_shown);
        let mut sources = Sources::default();
        shown
            .map(|event| Span {
                detail: event.site.describe(),
                source: sources.line(event.site),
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

/// Addresses differ from run to run, and would make the same trace look different.
fn number(value: u64) -> String {
    const ADDRESSES: std::ops::Range<u64> = 1 << 44..1 << 47;
    match value {
        _ if ADDRESSES.contains(&value) => "an address".to_owned(),
        ..=0xffff => value.to_string(),
        _ => format!("{value:#x}"),
    }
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
            Self::Memory(access) => access.to_string(),
            Self::Lock(id) => format!("lock m{id}"),
            Self::LockIsHeld(id) => format!("m{id} is locked"),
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
