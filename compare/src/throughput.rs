use evidence::{Check, Row};
use serde_json::{Map, json};

use crate::ranking::{self, Better, Rank};
use crate::session::{Repeats, Session, figures};
use crate::{Amount, Transfer, Workload, workers};

pub(crate) fn measure(session: &mut Session) {
    let plan = session.plan;
    let amount = Amount { items: u64::MAX, time: plan.repeat_time };
    for &shape in &plan.shapes {
        let summary = "Items moved as fast as each queue allows, every one accounted for";
        let mut check = Check::new(summary).named(format!("compare/throughput/{shape}"));
        let (threads, cores) = (shape.producers + shape.consumers, workers::cores());
        if threads > cores {
            check.note(format!("{threads} threads took turns on the machine's cores ({cores})"));
        }
        for workload in plan.workloads().filter(|workload| workload.shape == shape) {
            let what = workload.to_string();
            let entrants = session.entrants(shape, workload.capacity);
            let all = session.interleave(&mut check, &what, entrants, |queue| {
                queue.transfer(workload, amount).map(|transfer| (transfer, transfer.account))
            });
            let ranks = ranking::rank(&figures(&all, Transfer::items_per_s), Better::Higher);
            session.rows.extend(all.iter().map(|repeats| row(workload, repeats, &ranks)));
            if !ranks.is_empty() {
                check.exhibit(ranking::chart(what.clone(), "M items/s", 1e6, &ranks));
            }
            session.crown(what, &ranks);
        }
        session.add(check);
    }
}

/// A queue that failed has no rank, and so no speed.
fn row(workload: Workload, repeats: &Repeats<Transfer>, ranks: &[Rank]) -> Row {
    let Workload { shape, capacity, item_bytes } = workload;
    let name = repeats.contestant.name;
    let rank = ranks.iter().find(|rank| rank.name == name);
    let speeds: Vec<f64> = repeats.results.iter().map(Transfer::items_per_s).collect();
    let details = [
        ("standing", json!(rank.map_or("failed", |rank| rank.standing.word()))),
        ("spread_items_per_s", json!(rank.map(|rank| rank.spread))),
        ("repeats_items_per_s", json!(speeds)),
    ];
    Row {
        queue: name.to_owned(),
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
