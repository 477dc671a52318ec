use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};

use evidence::{Finding, FindingKind, Span, TimeUnit, Timeline};
use history::{Recorder, Request, ThreadLog};
use oracle::play::{Outcome, Port};
use oracle::script::{Handle, Op, Wait};
use oracle::{Exit, ItemId, Ledger, Script, Subject, Trial};

use super::{Delivery, tally::tally};
use crate::bell::Bell;
use crate::{scripts::panicked, watchdog};

/// A call that does not wait takes this long only if it, or one that it spins on, was preempted.
const SLOW_TRY: Duration = Duration::from_millis(1);
/// A few time slices.
const REST: Duration = Duration::from_millis(10);

/// What the threads share. The counters are Relaxed: they are for the watchdog and the bells.
struct Floor {
    delivery: Delivery,
    /// Producers first, then consumers.
    posts: Vec<Post>,
    /// Whether more threads than cores make calls that do not sleep.
    may_form_convoy: bool,
    all_sent: AtomicBool,
    room: Bell,
    items: Bell,
}

#[derive(Default)]
#[repr(align(128))]
struct Post {
    moved: AtomicUsize,
    /// The item that a producer is pushing.
    item: AtomicU32,
    is_done: AtomicBool,
}

/// One thread's handle.
struct Hand<'a> {
    floor: &'a Floor,
    post: &'a Post,
    port: &'a mut dyn Port,
    log: Option<ThreadLog>,
}

/// The identities that one producer sends. Those past `messages` only tell consumers to stop.
pub(super) fn share(delivery: Delivery, producer: usize) -> Range<u32> {
    let edge = |producer: usize| {
        1 + (u64::from(delivery.messages) * producer as u64 / delivery.producers as u64) as u32
    };
    edge(producer)..edge(producer + 1)
}

pub(super) fn run(
    subject: &Subject,
    delivery: Delivery,
    recorder: Option<&Recorder>,
    exit: Exit,
) -> Trial {
    let Delivery { capacity, producers, consumers, messages, .. } = delivery;
    let posts = (0..producers + consumers).map(|_| Post::default()).collect();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let floor = Arc::new(Floor {
        delivery,
        posts,
        may_form_convoy: !delivery.blocking && producers + consumers > cores,
        all_sent: false.into(),
        room: Bell::default(),
        items: Bell::default(),
    });
    let (watched, hung) = (floor.clone(), floor.clone());
    std::panic::set_hook(Box::new(move |panic| exit(Trial::new([], panicked(panic).into()))));
    let ledger = Ledger::open(messages + consumers as u32);
    let watch = watchdog::watch(
        delivery.patience(),
        move || watched.moved(0..watched.posts.len()),
        move || exit(hung.hang()),
    );

    let mut handles = (subject.real)(&Script { producers, consumers, ..Script::new(capacity) });
    let all = (0..producers as u8)
        .map(Handle::Producer)
        .chain((0..consumers as u8).map(Handle::Consumer));
    let mut ports: Vec<Box<dyn Port>> =
        all.filter_map(|handle| handles.slot(handle).take()).collect();
    let mut hands = ports.iter_mut().zip(&floor.posts).map(|(port, post)| Hand {
        floor: &floor,
        post,
        port: &mut **port,
        log: recorder.map(Recorder::thread),
    });
    let received: Vec<Vec<ItemId>> = std::thread::scope(|threads| {
        let senders: Vec<_> = (0..producers)
            .zip(hands.by_ref())
            .map(|(index, mut hand)| {
                threads.spawn(move || {
                    hand.send(share(delivery, index));
                    hand
                })
            })
            .collect();
        let receivers: Vec<_> = hands
            .map(|mut hand| {
                threads.spawn(move || {
                    let mut received = Vec::new();
                    hand.receive(hand.wait(), &mut received);
                    (hand, received)
                })
            })
            .collect();
        let mut senders: Vec<Hand<'_>> =
            senders.into_iter().flat_map(|sender| sender.join()).collect();
        if delivery.blocking {
            senders[0].send(messages + 1..messages + 1 + consumers as u32);
        }
        // Publishes every push to the consumers' last look.
        floor.all_sent.store(true, Release);
        floor.items.ring();
        let mut receivers: Vec<_> =
            receivers.into_iter().flat_map(|receiver| receiver.join()).collect();
        // Only a call that overlaps no other is sure to find whatever is left.
        let (hand, received) = &mut receivers[0];
        hand.receive(Wait::No, received);
        receivers.into_iter().map(|(_, received)| received).collect()
    });
    drop(ports);
    drop(watch);
    tally(delivery, &received, ledger.audit())
}

impl Floor {
    fn moved(&self, posts: Range<usize>) -> usize {
        self.posts[posts].iter().map(|post| post.moved.load(Relaxed)).sum()
    }

    fn pushed(&self) -> usize {
        self.moved(0..self.delivery.producers)
    }

    fn popped(&self) -> usize {
        self.moved(self.delivery.producers..self.posts.len())
    }

    fn hang(&self) -> Trial {
        let prefix = if self.delivery.blocking { "" } else { "try_" };
        let (mut lanes, mut spans, mut stuck) = (Vec::new(), Vec::new(), Vec::new());
        for (index, post) in self.posts.iter().enumerate() {
            let (lane, call) = match index.checked_sub(self.delivery.producers) {
                None => (
                    format!("producer {index}"),
                    format!("{prefix}push({})", post.item.load(Relaxed)),
                ),
                Some(consumer) => (format!("consumer {consumer}"), format!("{prefix}pop()")),
            };
            spans.push(Span::new(index, 0, Some(1), format!("{} items", post.moved.load(Relaxed))));
            if !post.is_done.load(Relaxed) {
                stuck.push(format!("{lane} in {call}"));
                spans.push(Span { marked: true, ..Span::new(index, 2, None, call) });
            }
            lanes.push(lane);
        }
        let stuck =
            if stuck.is_empty() { "the drop of a handle".to_owned() } else { stuck.join(", ") };
        let message = format!(
            "nothing moves after {} pushes and {} pops; stuck: {stuck}",
            self.pushed(),
            self.popped()
        );
        let timeline = Timeline {
            title: format!("capacity {}", self.delivery.capacity),
            unit: TimeUnit::Steps,
            lanes,
            spans,
        };
        let mut trial =
            Trial::new([], Finding::new(FindingKind::Hang, message).with_timeline(timeline).into());
        trial.counts.insert(
            "delivered".to_owned(),
            self.popped().min(self.delivery.messages as usize) as u64,
        );
        trial
    }
}

impl Hand<'_> {
    fn wait(&self) -> Wait {
        if self.floor.delivery.blocking { Wait::Block } else { Wait::No }
    }

    /// Where calls spin on one another, a thread that is preempted in one starts a convoy: each
    /// thread spins away its time slice, and then queues up again. A rest lets the convoy drain.
    fn call(&mut self, op: Op, item: ItemId) -> Outcome {
        let start = self.floor.may_form_convoy.then(Instant::now);
        let outcome = self.logged_call(op, item);
        if start.is_some_and(|start| start.elapsed() > SLOW_TRY) {
            std::thread::sleep(REST);
        }
        outcome
    }

    fn logged_call(&mut self, op: Op, item: ItemId) -> Outcome {
        let Some(log) = &mut self.log else { return self.port.call(op, item) };
        let value = u64::from(item.0);
        let request = if matches!(op, Op::Push(_)) { Request::Push(value) } else { Request::Pop };
        let mut outcome = Outcome::Open;
        log.call(request, || {
            outcome = self.port.call(op, item);
            match (request, &outcome) {
                (Request::Push(_), Outcome::Done) => history::Op::Pushed(value),
                (Request::Push(_), Outcome::Closed) => history::Op::PushClosed(value),
                (Request::Push(_), _) => history::Op::Full(value),
                (_, Outcome::Item(item)) => history::Op::Popped(item.0.into()),
                (_, Outcome::Closed) => history::Op::PopClosed,
                _ => history::Op::Empty,
            }
        });
        outcome
    }

    fn count(&self, bell: &Bell) {
        self.post.moved.store(self.post.moved.load(Relaxed) + 1, Relaxed);
        bell.ring();
    }

    fn send(&mut self, items: Range<u32>) {
        let floor = self.floor;
        self.post.is_done.store(false, Relaxed);
        for item in items {
            self.post.item.store(item, Relaxed);
            let mut seen = None;
            while self.call(Op::Push(self.wait()), ItemId(item)) != Outcome::Done {
                floor.room.pause(|| Some(floor.popped()) != seen);
                seen = Some(floor.popped());
            }
            self.count(&floor.items);
        }
        self.post.is_done.store(true, Relaxed);
    }

    fn receive(&mut self, wait: Wait, received: &mut Vec<ItemId>) {
        let floor = self.floor;
        let messages = floor.delivery.messages;
        self.post.is_done.store(false, Relaxed);
        let mut seen = None;
        // The bound stops a queue that gives the same item for ever.
        while received.len() <= 2 * messages as usize {
            let is_last_look = floor.all_sent.load(Acquire);
            match self.call(Op::Pop(wait), ItemId::BLANK) {
                Outcome::Item(item) => {
                    self.count(&floor.room);
                    if item.0 <= messages || item == ItemId::TORN {
                        received.push(item);
                    } else if wait == Wait::Block {
                        break;
                    }
                }
                _ if is_last_look => break,
                _ => {
                    floor
                        .items
                        .pause(|| Some(floor.pushed()) != seen || floor.all_sent.load(Relaxed));
                    seen = Some(floor.pushed());
                }
            }
        }
        self.post.is_done.store(true, Relaxed);
    }
}
