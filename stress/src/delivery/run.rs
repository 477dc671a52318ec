use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::time::{Duration, Instant};

use evidence::{Finding, FindingKind, Span, TimeUnit, Timeline};
use history::{Recorder, Request, ThreadLog};
use oracle::execute::{ErasedHandle, Handles, Outcome};
use oracle::script::{Handle, Op, Wait};
use oracle::{Exit, ItemId, Ledger, Script, SearchResult, Subject};

use super::{Delivery, tally::tally};
use crate::notifier::Notifier;
use crate::{scripts::panicked, watchdog};

/// A call that does not wait takes this long only if it, or one that it spins on, was preempted.
const SLOW_TRY: Duration = Duration::from_millis(1);
/// A few time slices.
const REST: Duration = Duration::from_millis(10);

/// What the threads share. The counters are Relaxed: they are for the watchdog and the notifiers.
struct DeliveryState {
    delivery: Delivery,
    /// Producers first, then consumers.
    threads: Vec<ThreadProgress>,
    /// Whether more threads than cores make calls that do not sleep.
    may_form_convoy: bool,
    all_sent: AtomicBool,
    room: Notifier,
    items: Notifier,
}

#[derive(Default)]
#[repr(align(128))]
struct ThreadProgress {
    moved: AtomicUsize,
    /// The item that a producer is pushing.
    item: AtomicU32,
    is_done: AtomicBool,
}

/// One thread's handle.
struct DeliveryThread<'a> {
    state: &'a DeliveryState,
    progress: &'a ThreadProgress,
    erased: &'a mut dyn ErasedHandle,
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
) -> SearchResult {
    let Delivery { capacity, producers, consumers, messages, .. } = delivery;
    let threads = (0..producers + consumers).map(|_| ThreadProgress::default()).collect();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let state = Arc::new(DeliveryState {
        delivery,
        threads,
        may_form_convoy: !delivery.blocking && producers + consumers > cores,
        all_sent: false.into(),
        room: Notifier::default(),
        items: Notifier::default(),
    });
    let (watched, hung) = (state.clone(), state.clone());
    std::panic::set_hook(Box::new(move |panic| exit(SearchResult::new([], panicked(panic)))));
    let ledger = Ledger::open(messages + consumers as u32);
    let watch = watchdog::watch(
        delivery.hang_timeout(),
        move || watched.moved(0..watched.threads.len()),
        move || exit(hung.hang()),
    );

    let script = Script { producers, consumers, ..Script::new(capacity) };
    let mut handles = Handles::for_script(&script);
    (subject.real)(&script, &mut handles);
    let all = (0..producers as u8)
        .map(Handle::Producer)
        .chain((0..consumers as u8).map(Handle::Consumer));
    let mut erased_handles: Vec<Box<dyn ErasedHandle>> =
        all.filter_map(|handle| handles.slot(handle).take()).collect();
    let mut workers =
        erased_handles.iter_mut().zip(&state.threads).map(|(erased, progress)| DeliveryThread {
            state: &state,
            progress,
            erased: &mut **erased,
            log: recorder.map(Recorder::thread),
        });
    let received: Vec<Vec<ItemId>> = std::thread::scope(|threads| {
        let senders: Vec<_> = (0..producers)
            .zip(workers.by_ref())
            .map(|(index, mut thread)| {
                threads.spawn(move || {
                    thread.send(share(delivery, index));
                    thread
                })
            })
            .collect();
        let receivers: Vec<_> = workers
            .map(|mut thread| {
                threads.spawn(move || {
                    let mut received = Vec::new();
                    thread.receive(thread.wait(), &mut received);
                    (thread, received)
                })
            })
            .collect();
        let mut senders: Vec<DeliveryThread<'_>> =
            senders.into_iter().flat_map(|sender| sender.join()).collect();
        if delivery.blocking {
            senders[0].send(messages + 1..messages + 1 + consumers as u32);
        }
        // Publishes every push to the consumers' last look.
        state.all_sent.store(true, Release);
        state.items.notify();
        let mut receivers: Vec<_> =
            receivers.into_iter().flat_map(|receiver| receiver.join()).collect();
        // Only a call that overlaps no other is sure to find whatever is left.
        let (thread, received) = &mut receivers[0];
        thread.receive(Wait::No, received);
        receivers.into_iter().map(|(_, received)| received).collect()
    });
    drop(erased_handles);
    drop(watch);
    tally(delivery, &received, ledger.audit())
}

impl DeliveryState {
    fn moved(&self, threads: Range<usize>) -> usize {
        self.threads[threads].iter().map(|progress| progress.moved.load(Relaxed)).sum()
    }

    fn pushed(&self) -> usize {
        self.moved(0..self.delivery.producers)
    }

    fn popped(&self) -> usize {
        self.moved(self.delivery.producers..self.threads.len())
    }

    fn hang(&self) -> SearchResult {
        let prefix = if self.delivery.blocking { "" } else { "try_" };
        let (mut lanes, mut spans, mut stuck) = (Vec::new(), Vec::new(), Vec::new());
        for (index, progress) in self.threads.iter().enumerate() {
            let (lane, call) = match index.checked_sub(self.delivery.producers) {
                None => (
                    format!("producer {index}"),
                    format!("{prefix}push({})", progress.item.load(Relaxed)),
                ),
                Some(consumer) => (format!("consumer {consumer}"), format!("{prefix}pop()")),
            };
            spans.push(Span::new(
                index,
                0,
                Some(1),
                format!("{} items", progress.moved.load(Relaxed)),
            ));
            if !progress.is_done.load(Relaxed) {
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
        let mut result = SearchResult::new(
            [],
            Finding::new(FindingKind::Hang, message).with_timeline(timeline).into(),
        );
        result.counts.insert(
            "delivered".to_owned(),
            self.popped().min(self.delivery.messages as usize) as u64,
        );
        result
    }
}

impl DeliveryThread<'_> {
    fn wait(&self) -> Wait {
        if self.state.delivery.blocking { Wait::Block } else { Wait::No }
    }

    /// Where calls spin on one another, a thread that is preempted in one starts a convoy: each
    /// thread spins away its time slice, and then queues up again. A rest lets the convoy drain.
    fn call(&mut self, op: Op, item: ItemId) -> Outcome {
        let start = self.state.may_form_convoy.then(Instant::now);
        let outcome = self.logged_call(op, item);
        if start.is_some_and(|start| start.elapsed() > SLOW_TRY) {
            std::thread::sleep(REST);
        }
        outcome
    }

    fn logged_call(&mut self, op: Op, item: ItemId) -> Outcome {
        let Some(log) = &mut self.log else { return self.erased.call(op, item) };
        let value = u64::from(item.0);
        let request = if matches!(op, Op::Push(_)) { Request::Push(value) } else { Request::Pop };
        let mut outcome = Outcome::Open;
        log.call(request, || {
            outcome = self.erased.call(op, item);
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

    fn count(&self, notifier: &Notifier) {
        self.progress.moved.store(self.progress.moved.load(Relaxed) + 1, Relaxed);
        notifier.notify();
    }

    fn send(&mut self, items: Range<u32>) {
        let state = self.state;
        self.progress.is_done.store(false, Relaxed);
        for item in items {
            self.progress.item.store(item, Relaxed);
            let mut seen = None;
            while self.call(Op::Push(self.wait()), ItemId(item)) != Outcome::Done {
                state.room.pause(|| Some(state.popped()) != seen);
                seen = Some(state.popped());
            }
            self.count(&state.items);
        }
        self.progress.is_done.store(true, Relaxed);
    }

    fn receive(&mut self, wait: Wait, received: &mut Vec<ItemId>) {
        let state = self.state;
        let messages = state.delivery.messages;
        self.progress.is_done.store(false, Relaxed);
        let mut seen = None;
        // The bound stops a queue that gives the same item for ever.
        while received.len() <= 2 * messages as usize {
            let is_last_look = state.all_sent.load(Acquire);
            match self.call(Op::Pop(wait), ItemId::BLANK) {
                Outcome::Item(item) => {
                    self.count(&state.room);
                    if item.0 <= messages || item == ItemId::TORN {
                        received.push(item);
                    } else if wait == Wait::Block {
                        break;
                    }
                }
                _ if is_last_look => break,
                _ => {
                    state
                        .items
                        .pause(|| Some(state.pushed()) != seen || state.all_sent.load(Relaxed));
                    seen = Some(state.pushed());
                }
            }
        }
        self.progress.is_done.store(true, Relaxed);
    }
}
