//! A seeded simulation that moves one byte or makes one call at a time, and is cut after each.

use evidence::{Check, Finding, FindingKind, Settings, Verdict};
use fastrand::Rng;
use relay::once::{Once, Owner, Store};
use relay::{Config, Cursor, Event, Hub, Message, Policy, Reason, Start};

use super::effects;
use super::harness::{HOUR, Step, expect_balance, planted, run};
use super::wire::Wire;

const EVENTS: u64 = 4;
/// A run takes a few hundred steps, so one that passes this is going round in circles.
const STEP_LIMIT: usize = 100_000;

/// A deliberate fault in the simulated consumer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ConsumerFault {
    /// It acknowledges an event before applying it.
    AckBeforeEffect,
    /// It applies whatever arrives, with no operation store.
    NoStore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cut {
    /// Both sides learn of it at once.
    Reset,
    /// The publisher learns of it only by its timeout, after the subscriber has come back.
    HalfOpen,
    /// The consumer restarts, and knows only of the ACKs that reached the publisher.
    Crash,
}

/// Cuts the connection after every step of a run, in each of three ways.
pub(super) fn cut_everywhere(settings: Settings) -> Check {
    explore(settings, None)
}

/// The same, with a faulty consumer.
pub(super) fn planted_consumer(settings: Settings, fault: ConsumerFault) -> Check {
    let summary = match fault {
        ConsumerFault::AckBeforeEffect => "A consumer that acknowledges before it applies",
        ConsumerFault::NoStore => "A consumer that applies every resend",
    };
    planted(summary, [("simulation", explore(settings, Some(fault)))])
}

fn explore(settings: Settings, fault: Option<ConsumerFault>) -> Check {
    let summary = "After a cut at any byte or call, an event may be resent (duplicated) but takes effect once";
    run(summary, |check| {
        let mut store = effects::memory_store()?;
        let mut seeds = Rng::with_seed(settings.seed);
        let mut stream = 0;
        for window in (1..=3).cycle().take(settings.profile.pick(2, 3, 60)) {
            let seed = seeds.u64(..);
            'points: for point in 0.. {
                for cut in [Cut::Reset, Cut::HalfOpen, Cut::Crash] {
                    stream += 1;
                    let mut world = World::new(&mut store, stream, window, seed, fault)?;
                    if !world.run(point)? {
                        // The run ended before this point, so it is none of the cuts.
                        effects::take(&store)?;
                        break 'points;
                    }
                    world.cut(cut)?;
                    if world.run(STEP_LIMIT)? {
                        return Err("a run made no progress after its cut".into());
                    }
                    let place = || format!("after a {cut:?} at step {point}, window {window}");
                    world.judge(check, cut, place)?;
                    if check.verdict == Verdict::Fail {
                        return Ok(());
                    }
                }
            }
        }
        if ["duplicated", "in_doubt"].iter().any(|&count| check.counts.get(count) == Some(&0)) {
            check.inconclusive("no cut fell between an effect and its ACK");
        }
        check.headline("cuts", check.counts.get("cuts").copied().unwrap_or(0));
        Ok(())
    })
}

/// What can happen next.
#[derive(Clone, Copy)]
enum Move {
    Publish,
    ByteUp,
    ByteDown,
    Consume,
}

/// How far the consumer is with an event.
enum Work {
    Received(Event),
    HalfDone(Event),
}

struct World<'a> {
    hub: Hub,
    stream: u64,
    ack_timeout_ms: u64,
    published: u64,
    wire: Wire,
    /// The connection before the cut, if the hub still thinks it open.
    half_open: Option<Wire>,
    work: Option<Work>,
    store: &'a mut Store,
    fault: Option<ConsumerFault>,
    random: Rng,
    /// The events that the consumer tried to apply, resends included.
    tried: Vec<u64>,
    /// How many of those the store called replays.
    replayed: u64,
}

impl<'a> World<'a> {
    fn new(
        store: &'a mut Store,
        stream: u64,
        window: usize,
        seed: u64,
        fault: Option<ConsumerFault>,
    ) -> Step<Self> {
        let config = Config { window, ..Config::new(Policy::Disconnect) };
        let mut hub = Hub::new(config, stream)?;
        Ok(Self {
            wire: Wire::connect(&mut hub, Start::Beginning, 0)?,
            hub,
            stream,
            ack_timeout_ms: config.ack_timeout.as_millis() as u64,
            published: 0,
            half_open: None,
            work: None,
            store,
            fault,
            random: Rng::with_seed(seed),
            tried: Vec::new(),
            replayed: 0,
        })
    }

    /// Makes `steps` moves. Returns false if there were not so many left to make.
    fn run(&mut self, steps: usize) -> Step<bool> {
        for _ in 0..steps {
            let moves = [Move::Publish, Move::ByteUp, Move::ByteDown, Move::Consume];
            let first = self.random.usize(..moves.len());
            self.wire.send(&mut self.hub);
            let tries = moves.into_iter().cycle().skip(first).take(moves.len());
            let made = tries.map(|next| self.make(next)).find(|made| !matches!(made, Ok(false)));
            if made.transpose()?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes one move, if it is possible now.
    fn make(&mut self, next: Move) -> Step<bool> {
        match next {
            Move::Publish => {
                // Spread over the run, so that some events are replayed and some are live.
                let quiet = self.wire.up.is_empty() && self.wire.down.is_empty();
                if self.published == EVENTS || !(quiet || self.random.u8(..8) == 0) {
                    return Ok(false);
                }
                self.published = self.hub.publish(&[self.published as u8], 0)? + 1;
            }
            Move::ByteUp => match self.wire.up.pop_front() {
                Some(byte) => self.hub.handle_bytes(self.wire.id, &[byte], 0),
                None => return Ok(false),
            },
            Move::ByteDown => match self.wire.down.pop_front() {
                Some(byte) => self.wire.session.handle_bytes(&[byte]),
                None => return Ok(false),
            },
            Move::Consume => return self.consume(),
        }
        Ok(true)
    }

    fn consume(&mut self) -> Step<bool> {
        let acks_first = self.fault == Some(ConsumerFault::AckBeforeEffect);
        let (event, acks) = match self.work.take() {
            Some(Work::Received(event)) => {
                self.work = Some(Work::HalfDone(event.clone()));
                (event, acks_first)
            }
            Some(Work::HalfDone(event)) => (event, !acks_first),
            None => {
                self.work = match self.wire.session.poll_message()? {
                    Some(Message::Event(event)) => Some(Work::Received(event)),
                    Some(other) => return Err(format!("the log holds all, yet: {other:?}").into()),
                    None => None,
                };
                return Ok(self.work.is_some());
            }
        };
        if acks {
            self.wire.session.ack(event.seq)?;
        } else {
            self.apply(&event)?;
        }
        Ok(true)
    }

    fn apply(&mut self, event: &Event) -> Step {
        let item = u64::from(*event.payload.first().ok_or("an event lost its payload")?);
        self.tried.push(item);
        if self.fault == Some(ConsumerFault::NoStore) {
            return effects::apply(self.store.connection(), item);
        }
        let operation = self.wire.session.cursor().ok_or("no welcome")?.operation_id(event);
        let effect = |database: &_| effects::apply(database, item).map(|()| None);
        // An hour passes between runs, so that the store forgets them and stays small.
        let now_ms = self.stream * HOUR.as_millis() as u64;
        let outcome =
            self.store.apply(&operation, &Owner::new("consumer")?, HOUR, now_ms, effect)?;
        self.replayed += u64::from(matches!(outcome, Once::Replayed(_)));
        Ok(())
    }

    /// Loses all that is on the wire and in the consumer's hands, and connects again.
    fn cut(&mut self, cut: Cut) -> Step {
        let start = match cut {
            Cut::Reset | Cut::HalfOpen => self.wire.session.resume_point(),
            Cut::Crash => {
                let next_seq = self.hub.totals().counts.succeeded;
                Start::Resume(Cursor { stream: self.stream, next_seq })
            }
        };
        self.work = None;
        let old = std::mem::replace(&mut self.wire, Wire::connect(&mut self.hub, start, 0)?);
        match cut {
            Cut::HalfOpen => self.half_open = Some(old),
            Cut::Reset | Cut::Crash => self.hub.release(old.id, 0),
        }
        Ok(())
    }

    fn judge(mut self, check: &mut Check, cut: Cut, place: impl Fn() -> String) -> Step {
        if let Some(old) = &self.half_open {
            // The first timeout may only send a ping.
            self.hub.handle_timeout(old.id, self.ack_timeout_ms);
            self.hub.handle_timeout(old.id, 2 * self.ack_timeout_ms);
        }
        let (effects, totals) = (effects::take(self.store)?, self.hub.totals());
        let duplicated = (self.tried.len() as u64).saturating_sub(EVENTS);
        check.count("cuts", 1).count("duplicated", duplicated);
        check.count("in_doubt", totals.counts.in_doubt);
        effects::audit(check, &effects, EVENTS, &place);
        expect_balance(check, &totals);

        let reasons: &[Reason] = match cut {
            Cut::HalfOpen => &[Reason::AckTimeout, Reason::NoHello],
            Cut::Reset | Cut::Crash => &[Reason::RemoteEof],
        };
        let cuts: Vec<(Reason, u64)> = totals.cuts.iter().collect();
        let rules = [
            (effects.is_sorted(), "the effects are out of order"),
            (self.replayed == duplicated, "the store's replays are not the duplicates"),
            (duplicated <= totals.counts.in_doubt, "a duplicate was not counted as in doubt"),
            (totals.counts.unfinished() == 0, "an event is still unacknowledged"),
            (
                matches!(cuts[..], [(reason, 1)] if reasons.contains(&reason)),
                "the cut was not counted once under its own cause",
            ),
        ];
        if let Some((_, broken)) = rules.into_iter().find(|(holds, _)| !holds) {
            check.fail(Finding::new(FindingKind::Resend, format!("{broken} {}", place())));
        }
        Ok(())
    }
}
