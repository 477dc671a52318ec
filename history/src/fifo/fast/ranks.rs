//! Bounds on each item's rank: an item that is the `r`-th to come is also the `r`-th to leave.
//!
//! A sweep through time raises lower bounds on the ranks and on how many pushes and pops have
//! happened by each tick. Upper bounds come from the same sweep over the mirror image, in which time
//! runs backwards and pushes and pops trade places. To make the two alike, every item that the
//! history leaves behind is imagined to pass through the queue in one last tick.

use crate::fifo::Op;
use crate::fifo::items::Items;
use crate::fifo::schedule::{NONE, Window};

/// Each round carries what it learns back by one stay in the queue.
const ROUNDS: usize = 2;

/// The first and last rank, from 1, that an item can have.
#[derive(Clone, Copy)]
pub(super) struct Ranks {
    pub(super) first: u32,
    pub(super) last: u32,
}

/// The ranks of every item, or the tick at which the counts cannot add up.
pub(super) fn bound(items: &Items) -> Result<Vec<Ranks>, u32> {
    let last_tick = items.schedule.ticks;
    let events = events(items);
    let mut forward = Sweep::new(items, events.clone());
    let mut mirror = Sweep::new(items, events.map(|event| event.mirrored(last_tick)));
    for _ in 0..ROUNDS {
        forward.sweep(&mirror)?;
        mirror.sweep(&forward).map_err(|tick| last_tick - tick)?;
    }
    let total = items.all.len() as u32;
    let ranks = forward.first.iter().zip(&mirror.first);
    Ok(ranks.map(|(&first, &from_end)| Ranks { first, last: total + 1 - from_end }).collect())
}

/// Indexes [`Sweep::counts`].
const PUSHES: usize = 0;
const POPS: usize = 1;

#[derive(Clone, Copy)]
enum Fact {
    Push(u32),
    Pop(u32),
    Full,
    Empty,
    /// The first item left as the second came, from a full queue.
    Eviction(u32, u32),
}

#[derive(Clone, Copy)]
struct Event {
    window: Window,
    fact: Fact,
}

impl Event {
    fn mirrored(self, last_tick: u32) -> Self {
        let Window { start, end } = self.window;
        let fact = match self.fact {
            Fact::Push(item) => Fact::Pop(item),
            Fact::Pop(item) => Fact::Push(item),
            Fact::Eviction(old, new) => Fact::Eviction(new, old),
            Fact::Full | Fact::Empty => self.fact,
        };
        Self { window: Window { start: last_tick - end, end: last_tick - start }, fact }
    }
}

fn events<'a>(items: &'a Items) -> impl Iterator<Item = Event> + Clone + 'a {
    let schedule = items.schedule;
    let observed = (0..).zip(&items.links).filter_map(|(slot, link)| {
        let fact = match schedule.call(slot).op {
            Op::Full(_) => Fact::Full,
            Op::Empty | Op::PopClosed => Fact::Empty,
            _ if link.gives != NONE && link.takes != NONE => Fact::Eviction(link.takes, link.gives),
            _ => return None,
        };
        Some(Event { window: schedule.window(slot), fact })
    });
    let moved = (0..).zip(&items.all).flat_map(|(id, item)| {
        let end = item.pop.end.min(schedule.ticks);
        let push = Window { start: item.push.start, end: item.push.end.min(end) };
        let pop = Window { start: item.pop.start.clamp(push.start, end), end };
        [Event { window: push, fact: Fact::Push(id) }, Event { window: pop, fact: Fact::Pop(id) }]
    });
    observed.chain(moved)
}

/// The lower bounds of one direction of time.
struct Sweep {
    capacity: u32,
    /// By the end of their windows.
    events: Vec<Event>,
    /// The least rank of each item.
    first: Vec<u32>,
    /// At each tick, the fewest pushes and pops that can have happened before it.
    counts: Vec<[u32; 2]>,
}

impl Sweep {
    fn new(items: &Items, unsorted: impl Iterator<Item = Event> + Clone) -> Self {
        let ticks = items.schedule.ticks as usize + 1;
        let mut places = vec![0_u32; ticks + 1];
        let mut counts = vec![[0; 2]; ticks + 1];
        unsorted.clone().for_each(|event| {
            let after = event.window.end as usize + 1;
            places[after] += 1;
            counts[after][PUSHES] += u32::from(matches!(event.fact, Fact::Push(_)));
            counts[after][POPS] += u32::from(matches!(event.fact, Fact::Pop(_)));
        });
        for tick in 1..=ticks {
            places[tick] += places[tick - 1];
            counts[tick] = [PUSHES, POPS].map(|kind| counts[tick][kind] + counts[tick - 1][kind]);
        }
        let blank = Event { window: Window { start: 0, end: 0 }, fact: Fact::Empty };
        let mut events = vec![blank; places[ticks] as usize];
        let mut first = vec![1; items.all.len()];
        unsorted.for_each(|event| {
            let place = &mut places[event.window.end as usize];
            events[*place as usize] = event;
            *place += 1;
            if let Fact::Pop(item) = event.fact {
                first[item as usize] = counts[event.window.start as usize][POPS] + 1;
            }
        });
        Self { capacity: items.schedule.history.limit(), events, first, counts }
    }

    /// The most pushes and pops that the mirror image can have made by the end of its `tick`.
    fn most_by(&self, tick: usize) -> [u32; 2] {
        let later = self.counts[self.counts.len() - 2 - tick];
        [POPS, PUSHES].map(|kind| self.first.len() as u32 - later[kind])
    }

    /// Raises the bounds in one pass, or returns the tick at which they cross the `mirror`'s.
    fn sweep(&mut self, mirror: &Self) -> Result<(), u32> {
        let total = self.first.len() as u32;
        let mut free = [FreeRanks::new(total), FreeRanks::new(total)];
        let mut least = [0; 2];
        let mut events = self.events.iter().peekable();
        for tick in 0..self.counts.len() as u32 - 1 {
            while let Some(event) = events.next_if(|event| event.window.end == tick) {
                let start = event.window.start as usize;
                let (kind, count) = match event.fact {
                    // Calls that have ended by now hold distinct ranks, each no less than its first.
                    Fact::Push(item) | Fact::Pop(item) => {
                        let kind = if let Fact::Push(_) = event.fact { PUSHES } else { POPS };
                        let first = &mut self.first[item as usize];
                        *first = (self.counts[start][kind] + 1).max(*first);
                        if *first + mirror.first[item as usize] > total + 1 {
                            return Err(tick);
                        }
                        (kind, free[kind].take(*first).ok_or(tick)?)
                    }
                    // One count had to reach the other's, or pass it by the capacity, in the window.
                    Fact::Full | Fact::Empty => {
                        let (kind, other, lead) = match event.fact {
                            Fact::Full => (PUSHES, POPS, self.capacity),
                            _ => (POPS, PUSHES, 0),
                        };
                        let needed = |at: usize| self.counts[at][other] + lead;
                        let mut window = start..=tick as usize;
                        let when = window.find(|&at| needed(at) <= mirror.most_by(at)[kind]);
                        (kind, needed(when.ok_or(tick)?))
                    }
                    Fact::Eviction(old, new) => {
                        let (old, new) = (old as usize, new as usize);
                        let earliest = self.counts[start][POPS] + 1;
                        let rank =
                            (self.first[old].max(earliest) + self.capacity).max(self.first[new]);
                        (self.first[old], self.first[new]) = (rank - self.capacity, rank);
                        (PUSHES, rank)
                    }
                };
                least[kind] = least[kind].max(count);
            }
            let known = &mut self.counts[tick as usize + 1];
            least = [PUSHES, POPS].map(|kind| least[kind].max(known[kind]));
            least[PUSHES] = least[PUSHES].max(least[POPS]);
            least[POPS] = least[POPS].max(least[PUSHES].saturating_sub(self.capacity));
            let most = mirror.most_by(tick as usize);
            if least[PUSHES] > most[PUSHES] || least[POPS] > most[POPS] {
                return Err(tick);
            }
            *known = least;
        }
        Ok(())
    }
}

/// The ranks not handed out yet: each entry leads to a higher one, or to itself if it is free.
struct FreeRanks(Vec<u32>);

impl FreeRanks {
    fn new(total: u32) -> Self {
        Self((0..=total + 1).collect())
    }

    /// Hands out the lowest free rank from `rank` on.
    fn take(&mut self, mut rank: u32) -> Option<u32> {
        while self.0[rank as usize] != rank {
            let skip = self.0[self.0[rank as usize] as usize];
            self.0[rank as usize] = skip;
            rank = skip;
        }
        (rank as usize + 1 < self.0.len()).then(|| {
            self.0[rank as usize] = rank + 1;
            rank
        })
    }
}
