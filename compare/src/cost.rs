//! What a queue costs when it moves nothing: memory, and the processor time of a waiting thread.

use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use evidence::{Check, Table};
use serde_json::json;

use crate::ends::Call;
use crate::receipts::{Account, END, Receipts, first_id};
use crate::session::Session;
use crate::workers::{self, Breakdown, Job};
use crate::{Contestant, Mode, Shape};

/// A thread is left waiting for this many repeats' time.
const IDLE_REPEATS: u32 = 5;

pub(crate) fn measure(session: &mut Session) {
    (session.step)("memory and idling");
    let plan = session.plan;
    // The smallest is full soonest.
    let capacity = plan.capacities.iter().copied().min().unwrap_or(1);
    let summary = "The share of a core that a waiting thread uses, and the heap of a full queue";
    let mut check = Check::new(summary).named("compare/cost");
    let columns = ["queue", "waits by", "pop on empty", "push on full"];
    let mut idling = Table::new("Processor time while idle", &columns);
    let mut memory = Table::new("Heap bytes per slot, fixed costs included", &["queue"]);
    let sizes =
        || plan.item_bytes.iter().flat_map(|&b| plan.capacities.iter().map(move |&c| (c, b)));
    memory.columns.extend(sizes().map(|(capacity, bytes)| format!("{capacity} x {bytes} B")));
    let mut details = Vec::new();

    for queue in session.entrants(Shape::pair(Mode::Try), capacity) {
        let idled = idle(queue, capacity, plan.repeat_time * IDLE_REPEATS);
        let account = idled.map(|(_, account)| account);
        let (true, Ok(([push, pop], _))) =
            (session.judge(&mut check, "idling", queue, account), idled)
        else {
            continue;
        };
        let way = if queue.waiting_mode() == Mode::Blocking { "blocking" } else { "polling" };
        let [on_empty, on_full] = [pop, push].map(|share| {
            share.map_or("did not wait".to_owned(), |it| format!("{:.1}%", it * 100.0))
        });
        idling.rows.push(vec![queue.name.to_owned(), way.to_owned(), on_empty, on_full]);

        let (mut cells, mut heap) = (vec![queue.name.to_owned()], Vec::new());
        for (capacity, item_bytes) in sizes() {
            let fits = queue.supports(Shape::pair(Mode::Try), capacity);
            let bytes = fits.then(|| queue.bytes_when_full(capacity, item_bytes)).flatten();
            let per_slot = bytes.map(|bytes| bytes as f64 / capacity as f64);
            cells.push(per_slot.map_or("-".to_owned(), |bytes| format!("{bytes:.1}")));
            heap.push(
                json!({"capacity": capacity, "item_bytes": item_bytes, "bytes_per_slot": per_slot}),
            );
        }
        memory.rows.push(cells);
        details.push(
            json!({"queue": queue.name, "idle_pop_cpu": pop, "idle_push_cpu": push, "heap": heap}),
        );
    }
    check.exhibit(idling).exhibit(memory).details.insert("queues".to_owned(), details.into());
    session.add(check);
}

/// The share of a core that a push uses while the queue stays full, and a pop while it stays empty.
fn idle(
    queue: &Contestant,
    capacity: usize,
    time: Duration,
) -> Result<([Option<f64>; 2], Account), Breakdown> {
    let mode = queue.waiting_mode();
    let (mut sender, mut receiver) = (queue.open)(capacity);
    // The producer first keeps the consumer waiting for an item; the consumer then keeps the
    // producer waiting for room.
    let producer: Job<(Option<f64>, Receipts)> = Box::new(move |signals| {
        let mut send = |id| sender.send(Call::Push(mode), id, signals);
        thread::sleep(time);
        // One for the consumer, and enough to fill the queue.
        for number in 0..=capacity as u64 {
            send(first_id(0) + number);
        }
        let (_, share) = busy_share(time, || send(END));
        (share, Receipts::default())
    });
    let consumer: Job<_> = Box::new(move |signals| {
        let mut taken = Receipts::default();
        let (mut next, share) = busy_share(time, || receiver.receive(mode, signals));
        thread::sleep(time);
        while let Some(id) = next.filter(|&id| id != END) {
            taken.record(id);
            next = receiver.receive(mode, signals);
        }
        (share, taken)
    });
    let (mut results, _) = workers::run(vec![producer, consumer], time * 2)?;
    let ((pop, taken), (push, _)) = (results.remove(1), results.remove(0));
    Ok(([push, pop], Account::settle(&[capacity as u64 + 1], &[taken], &[])))
}

/// What `call` returns, and the share of its time for which the thread was on a core. There is none if
/// it did not wait for most of `time`, as when its thread got a core too late.
fn busy_share<R>(time: Duration, call: impl FnOnce() -> R) -> (R, Option<f64>) {
    let (wall, processor) = (Instant::now(), ThreadTime::now());
    let result = call();
    let (used, waited) = (processor.elapsed(), wall.elapsed());
    (result, (waited > time / 2).then(|| used.div_duration_f64(waited)))
}
