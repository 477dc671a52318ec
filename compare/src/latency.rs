use std::time::{Duration, Instant};

use evidence::{Check, Table, grouped, measured};
use serde_json::json;

use crate::ends::{Call, Open};
use crate::paced::{self, Paced, PacedLoad};
use crate::ranking::{self, Better};
use crate::receipts::{Account, END, Receipts, first_id};
use crate::rounds::{Sample, title};
use crate::session::Session;
use crate::workers::{self, Breakdown, Job};
use crate::{Mode, Shape};

/// From a paced producer to a consumer that waits for each item.
pub(crate) fn one_way(session: &mut Session) {
    let plan = session.plan;
    let (capacity, rate) = (plan.largest_capacity(), grouped(plan.rate_per_s.into()));
    for mode in plan.modes() {
        let summary = format!(
            "From when an 8-byte item was due until it was popped, at {rate} a second and capacity \
             {capacity}; it includes one reading of the clock"
        );
        let mut check = Check::new(summary).named(format!("compare/latency/{mode}"));
        let pace = PacedLoad {
            capacity,
            items: plan.items_in(plan.repeat_time),
            interval: plan.interval(),
            service: Duration::ZERO,
            push: Call::Push(mode),
            drops_new: false,
            pop: mode,
        };
        let what = title(format!("median latency, {mode}"), Shape::pair(mode));
        let all = session.interleave(&mut check, &what, (Shape::pair(mode), capacity), |queue| {
            pace.run(queue.open)
                .map(|Paced { ages_ns, account, conditions, .. }| (ages_ns, account, conditions))
        });
        let ranks = all.rank(|ages_ns| ages_ns.value_at_quantile(0.5) as f64, Better::Lower);

        let columns = ["queue", "p50", "p99", "p99.9", "p99 of the median repeat"];
        let mut table = Table::new("Over all repeats", &columns);
        let mut details = Vec::new();
        for repeats in all.queues.iter().filter(|repeats| repeats.is_sound && !all.is_disturbed) {
            let pooled = repeats.results.iter().fold(paced::histogram(), |sum, one| sum + one);
            let [p50, p99, p999] = [0.5, 0.99, 0.999].map(|share| pooled.value_at_quantile(share));
            // One pause of the whole machine can set the pooled tail, but not this.
            let mut tails: Vec<u64> =
                repeats.results.iter().map(|ages_ns| ages_ns.value_at_quantile(0.99)).collect();
            tails.sort_unstable();
            let usual_p99 = tails[tails.len() / 2];
            let name = repeats.contestant.name;
            let times = [p50, p99, p999, usual_p99].map(Duration::from_nanos).map(measured);
            table.rows.push([name.to_owned()].into_iter().chain(times).collect());
            details.push(json!({
                "queue": name, "p50_ns": p50, "p99_ns": p99, "p99_9_ns": p999,
                "median_repeat_p99_ns": usual_p99,
            }));
        }
        if !ranks.is_empty() {
            check.exhibit(ranking::chart(what.clone(), "ns", 1.0, &ranks)).exhibit(table);
        }
        check.details.insert("queues".to_owned(), details.into());
        session.crown(what, &ranks);
        session.add(check);
    }
}

/// One item at a time through one queue, and back through another.
pub(crate) fn round_trip(session: &mut Session) {
    let (capacity, time) = (session.plan.largest_capacity(), session.plan.repeat_time);
    let summary = format!(
        "One 8-byte item there and back through two queues of capacity {capacity}, both polled"
    );
    let mut check = Check::new(summary).named("compare/round-trip");
    let shape = Shape::pair(Mode::Try);
    let what = title("round trip", shape);
    let all = session.interleave(&mut check, &what, (shape, capacity), |queue| {
        rally(queue.open, capacity, time)
    });
    let ranks = all.rank(|trips| trips.through_queues, Better::Lower);
    if !ranks.is_empty() {
        check.exhibit(ranking::chart(what.clone(), "ns", 1.0, &ranks));
        let trips = all.queues.iter().flat_map(|queue| &queue.results);
        if let Some(bare) = ranking::median(trips.filter_map(|trips| trips.between_cores)) {
            let time = measured(Duration::from_nanos(bare.round() as u64));
            check.note(format!("with no queue, a cache line goes there and back in {time}"));
            check.details.insert("core_round_trip_ns".to_owned(), bare.into());
        }
    }
    let details =
        ranks.iter().map(|rank| json!({"queue": rank.name, "round_trip_ns": rank.median}));
    check.details.insert("queues".to_owned(), details.collect());
    session.crown(what, &ranks);
    session.add(check);
}

/// The mean time of a round trip, in nanoseconds.
struct Trips {
    through_queues: f64,
    between_cores: Option<f64>,
}

fn rally(open: Open, capacity: usize, time: Duration) -> Result<Sample<Trips>, Breakdown> {
    const PUSH: Call = Call::Push(Mode::Try);
    let ((mut serve, mut far), (mut echo, mut near)) = (open(capacity), open(capacity));
    let server: Job<Option<(f64, Account)>> = Box::new(move |signals| {
        let (mut trips, mut returned) = (0, Receipts::default());
        while trips == 0 || !signals.is_time_up() {
            serve.send(PUSH, first_id(0) + trips, signals);
            trips += 1;
            let Some(id) = near.receive(Mode::Try, signals) else { break };
            returned.record(id);
        }
        let trip_ns = (Instant::now() - signals.start()).as_nanos() as f64 / trips as f64;
        serve.send(PUSH, END, signals);
        Some((trip_ns, Account::settle(&[trips], &[returned], &[])))
    });
    let wall: Job<_> = Box::new(move |signals| {
        while let Some(id) = far.receive(Mode::Try, signals).filter(|&id| id != END) {
            echo.send(PUSH, id, signals);
        }
        None
    });
    let (mut results, conditions) = workers::run(vec![server, wall], time)?;
    let (through_queues, account) = results.swap_remove(0).expect("the server has a result");
    Ok((Trips { through_queues, between_cores: conditions.round_trip_ns }, account, conditions))
}
