//! Recordings of real threads on the real queues.

use std::sync::Barrier;
use std::thread;

use history::{Budget, History, Judgement, Op, Recorder, Relaxation, Request, ThreadLog, judge};
use queue::{Overflow, Queue, ring};

use crate::scale;

/// How the threads of a run call the queue.
#[derive(Clone, Copy, Debug)]
enum Style {
    Blocking,
    Trying,
    Mixed,
}

impl Style {
    fn blocks(self, rng: &mut fastrand::Rng) -> bool {
        match self {
            Self::Blocking => true,
            Self::Trying => false,
            Self::Mixed => rng.bool(),
        }
    }
}

/// Makes a call, and now and then gives up the core in the middle of it.
fn call(
    log: &mut ThreadLog,
    rng: &mut fastrand::Rng,
    request: Request,
    run: impl FnOnce() -> Op,
) -> Op {
    let (before, after) = (rng.u16(..500) == 0, rng.u16(..500) == 0);
    let op = log.call(request, || {
        before.then(thread::yield_now);
        let op = run();
        after.then(thread::yield_now);
        op
    });
    if matches!(op, Op::Full(_) | Op::Empty) && rng.u8(..4) == 0 {
        thread::yield_now();
    }
    op
}

fn record_queue(
    threads: (u64, u64),
    capacity: usize,
    overflow: Overflow,
    style: Style,
    items: u64,
) -> History {
    let (producers, consumers) = threads;
    let queue = &Queue::with_overflow(capacity, overflow);
    let recorder = &Recorder::new(Some(capacity), overflow);
    let produce = |producer| {
        let (mut log, rng) = (recorder.thread(), &mut fastrand::Rng::with_seed(producer));
        for value in (0..items / producers).map(|number| producer << 32 | number) {
            let push = if style.blocks(rng) { Queue::push } else { Queue::try_push };
            let attempt = || Op::of_push(value, push(queue, value));
            while call(&mut log, rng, Request::Push(value), attempt) == Op::Full(value) {}
        }
    };
    let consume = |consumer: u64| {
        let (mut log, rng) = (recorder.thread(), &mut fastrand::Rng::with_seed(!consumer));
        loop {
            let pop = if style.blocks(rng) { Queue::pop } else { Queue::try_pop };
            if call(&mut log, rng, Request::Pop, || Op::of_pop(pop(queue))) == Op::PopClosed {
                break;
            }
        }
    };
    thread::scope(|all| {
        (0..consumers).for_each(|consumer| _ = all.spawn(move || consume(consumer)));
        thread::scope(|pushing| {
            (0..producers).for_each(|producer| _ = pushing.spawn(move || produce(producer)));
        });
        recorder.thread().close(|| queue.close());
    });
    recorder.history()
}

fn assert_linearizable(history: &History, run: &str) {
    let judgement = judge(history, Relaxation::STRICT, Budget::of(evidence::Profile::Quick));
    if judgement != Judgement::Linearizable {
        let path = format!("{}/unexplained.jsonl", env!("CARGO_TARGET_TMPDIR"));
        history.write(std::fs::File::create(&path).unwrap()).unwrap();
        panic!("{run}: {judgement:?}; the history is in {path}");
    }
}

#[test]
fn runs_of_the_mutex_queue_are_linearizable() {
    let runs = [
        (Overflow::Wait, Style::Blocking),
        (Overflow::Wait, Style::Trying),
        (Overflow::Wait, Style::Mixed),
        (Overflow::Latest, Style::Mixed),
    ];
    for (capacity, items) in [(1, 100), (16, 1000), (1024, 10_000)] {
        for threads in [(4, 4), (4, 1), (1, 4)] {
            for (overflow, style) in runs {
                let history = record_queue(threads, capacity, overflow, style, items * scale());
                let run =
                    format!("{threads:?} threads, capacity {capacity}, {overflow:?}, {style:?}");
                assert_linearizable(&history, &run);
            }
        }
    }
}

#[test]
fn runs_of_the_ring_are_linearizable() {
    for (capacity, items) in [(1, 100), (16, 1000), (1024, 10_000)] {
        let (mut producer, mut consumer) = ring::bounded(capacity);
        let recorder = &Recorder::new(Some(capacity), Overflow::DropNew);
        thread::scope(|threads| {
            threads.spawn(move || {
                let (mut log, rng) = (recorder.thread(), &mut fastrand::Rng::with_seed(1));
                for value in 0..items * scale() {
                    let mut push = || Op::of_push(value, producer.try_push(value).map(|()| None));
                    while call(&mut log, rng, Request::Push(value), &mut push) == Op::Full(value) {}
                }
                log.close(|| drop(producer));
            });
            let (mut log, rng) = (recorder.thread(), &mut fastrand::Rng::with_seed(2));
            let mut pop = || Op::of_pop(consumer.try_pop());
            while call(&mut log, rng, Request::Pop, &mut pop) != Op::PopClosed {}
        });
        assert_linearizable(&recorder.history(), &format!("ring, capacity {capacity}"));
    }
}

#[test]
fn a_call_under_way_is_recorded_as_pending() {
    let recorder = Recorder::new(None, Overflow::Wait);
    let gate = Barrier::new(2);
    let ops = || recorder.history().calls().iter().map(|call| call.op).collect::<Vec<_>>();
    thread::scope(|threads| {
        threads.spawn(|| {
            recorder.thread().call(Request::Push(7), || {
                gate.wait();
                gate.wait();
                Op::Pushed(7)
            })
        });
        gate.wait();
        let during = ops();
        gate.wait();
        assert_eq!(during, [Op::Pending(Request::Push(7))]);
    });
    assert_eq!(ops(), [Op::Pushed(7)]);
}

#[test]
fn a_log_goes_on_after_a_call_panics() {
    let recorder = Recorder::new(None, Overflow::Wait);
    let mut log = recorder.thread();
    let push = || log.call(Request::Push(7), || std::panic::resume_unwind(Box::new(())));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(push)).is_err());
    log.call(Request::Pop, || Op::Popped(7));
    let history = recorder.history();
    let calls: Vec<_> = history.calls().iter().map(|call| (call.thread, call.op)).collect();
    assert_eq!(calls, [(0, Op::Pending(Request::Push(7))), (1, Op::Popped(7))]);
}

#[test]
fn a_history_taken_in_mid_run_is_linearizable() {
    let queue = &Queue::new(4);
    let recorder = &Recorder::new(Some(4), Overflow::Wait);
    let histories: Vec<History> = thread::scope(|threads| {
        threads.spawn(|| {
            let mut log = recorder.thread();
            for value in 0..1000 {
                log.call(Request::Push(value), || Op::of_push(value, queue.push(value)));
            }
        });
        let mut log = recorder.thread();
        let pop = |number| {
            log.call(Request::Pop, || Op::of_pop(queue.pop()));
            (number % 100 == 0).then(|| recorder.history())
        };
        (0..1000).filter_map(pop).collect()
    });
    histories.iter().for_each(|history| assert_linearizable(history, "mid-run"));
}
