use evidence::{Check, Row};
use serde_json::{Map, json};

use crate::ranking::{self, Better, Rank};
use crate::rounds::{Repeats, title};
use crate::session::Session;
use crate::{Amount, Mode, Transfer, Workload, workers};

/// Up to this capacity, the round trip between the cores limits a queue more than its calls do.
const SMALL_CAPACITY: usize = 64;

pub(crate) fn measure(session: &mut Session) {
    let plan = session.plan;
    for &shape in &plan.shapes {
        let summary = "Items moved as fast as each queue allows, every one accounted for";
        let mut check = Check::new(summary).named(format!("compare/throughput/{shape}"));
        for workload in plan.workloads().filter(|workload| workload.shape == shape) {
            measure_one(session, &mut check, workload);
        }
        session.add(check);
    }
}

fn measure_one(session: &mut Session, check: &mut Check, workload: Workload) {
    let Workload { shape, capacity, .. } = workload;
    let (what, amount) =
        (title(workload, shape), Amount { items: u64::MAX, time: session.plan.repeat_time });
    let all = session.interleave(check, &what, (shape, capacity), |queue| {
        queue.transfer(workload, amount).map(|run| (run, run.account, run.conditions))
    });
    let ranks = all.rank(Transfer::items_per_s, Better::Higher);
    let mut chart = ranking::chart(what.clone(), "M items/s", 1e6, &ranks);
    for repeats in &all.queues {
        let name = repeats.contestant.name;
        let place = ranks.iter().position(|rank| rank.name == name);
        let share = place.and_then(|_| share_of_limit(capacity, &repeats.results));
        if let Some(bar) = place.map(|place| &mut chart.bars[place]) {
            let allocates = shape.mode == Mode::Batch && repeats.contestant.batches_allocate;
            let remarks = [
                bar.remark.take(),
                share.map(|share| format!("{:.0}% of the round-trip limit", 100.0 * share)),
                allocates.then(|| "with a Vec for each batch".to_owned()),
            ];
            let remarks: Vec<String> = remarks.into_iter().flatten().collect();
            bar.remark = (!remarks.is_empty()).then(|| remarks.join(", "));
        }
        session.rows.push(row(workload, repeats, place.map(|place| &ranks[place]), share));
    }
    if !ranks.is_empty() {
        check.exhibit(chart);
    }
    session.crown(what, &ranks);
}

/// A slot is free again only after one round trip, so at most `capacity` items pass in that time.
fn share_of_limit(capacity: usize, repeats: &[Transfer]) -> Option<f64> {
    let shares = repeats.iter().filter_map(|run| {
        Some(run.items_per_s() * run.conditions.round_trip_ns? * 1e-9 / capacity as f64)
    });
    ranking::median(shares).filter(|_| capacity <= SMALL_CAPACITY)
}

/// A queue that failed, or was measured on a busy machine, has no rank and so no speed.
fn row(
    workload: Workload,
    repeats: &Repeats<Transfer>,
    rank: Option<&Rank>,
    share_of_limit: Option<f64>,
) -> Row {
    let Workload { shape, capacity, item_bytes } = workload;
    let speeds: Vec<f64> = repeats.results.iter().map(Transfer::items_per_s).collect();
    let unranked = if repeats.is_sound { "disturbed" } else { "failed" };
    let trips = repeats.results.iter().filter_map(|run| run.conditions.round_trip_ns);
    let details = [
        ("standing", json!(rank.map_or(unranked, |rank| rank.standing.word()))),
        ("spread_items_per_s", json!(rank.map(|rank| rank.spread))),
        ("repeats_items_per_s", json!(speeds)),
        ("more_threads_than_cores", json!(shape.threads() > workers::cores())),
        ("core_round_trip_ns", json!(rank.and_then(|_| ranking::median(trips)))),
        ("share_of_limit", json!(share_of_limit)),
    ];
    Row {
        queue: repeats.contestant.name.to_owned(),
        mode: shape.mode.to_string(),
        producers: shape.producers,
        consumers: shape.consumers,
        capacity,
        item_bytes,
        items_per_s: rank.map_or(0.0, |rank| rank.median),
        lost: repeats.results.iter().map(|transfer| transfer.account.lost).sum(),
        details: Map::from_iter(details.map(|(key, value)| (key.to_owned(), value))),
    }
}
