//! What each overflow policy does with a consumer that is half as fast as its producer.

use std::time::Duration;

use evidence::{Check, Table, grouped, measured};
use serde_json::json;

use crate::ends::Call;
use crate::load::Window;
use crate::paced::{Paced, PacedLoad};
use crate::rounds::{busy, title};
use crate::session::Session;
use crate::{Mode, Shape};

/// Items are offered for this many repeats' time.
const OFFERING_REPEATS: u32 = 10;

const COLUMNS: [&str; 8] =
    ["policy", "offered", "delivered", "drop_new", "drop_old", "age p50", "age p99", "oldest"];

pub(crate) fn measure(session: &mut Session) {
    let plan = session.plan;
    for &capacity in &plan.capacities {
        let what = title(format!("overload, capacity {capacity}"), Shape::pair(Mode::Try));
        (session.step)(&what);
        let id = format!("compare/overload/capacity-{capacity}");
        // The policy decides what is lost and the queue hardly matters, so one stands for all.
        let entrants = session.entrants(Shape::pair(Mode::Try), capacity);
        let Some(queue) = entrants.into_iter().min_by_key(|queue| queue.open_latest.is_none())
        else {
            session.add(Check::new(what).named(id));
            continue;
        };
        let (rate, name) = (grouped(plan.rate_per_s.into()), queue.name);
        let summary = format!(
            "{rate} items a second through {name} to a consumer that takes half as many; an \
             item's age counts from when it was due"
        );
        let mut check = Check::new(summary).named(id);
        let mode = queue.waiting_mode();
        let waiting = PacedLoad {
            capacity,
            items: plan.items_in(plan.repeat_time * OFFERING_REPEATS),
            interval: plan.interval(),
            service: plan.interval() * 2,
            push: Call::Push(mode),
            drops_new: false,
            pop: mode,
        };
        let dropping = PacedLoad { push: Call::Push(Mode::Try), drops_new: true, ..waiting };
        let policies = [
            ("wait", Some(queue.open), waiting),
            ("drop-new", Some(queue.open), dropping),
            ("latest", queue.open_latest, PacedLoad { push: Call::Overwrite, ..waiting }),
        ];
        let mut table = Table::new(&what, &COLUMNS);
        let mut details = Vec::new();
        for (policy, open, pace) in policies {
            let Some(open) = open else {
                check.note(format!("{name} cannot evict, so it has no policy {policy}"));
                continue;
            };
            let run = loop {
                let (window, run) = (Window::open(2), pace.run(open));
                let (time, had_cores) = window.close();
                if had_cores || !run.as_ref().is_ok_and(|run| run.account.is_faultless()) {
                    break run;
                }
                if !session.spend(time) {
                    check.inconclusive(busy(&format!("{what}, {policy}")));
                    break run;
                }
            };
            let account = run.as_ref().map(|run| run.account).map_err(|fault| *fault);
            check.count("offered", pace.items.into());
            let (true, Ok(run)) = (session.judge(&mut check, &what, queue, account), run) else {
                break;
            };
            let Paced { account, drop_new, drop_old, ages_ns, .. } = run;
            check.count("drop_new", drop_new).count("drop_old", drop_old);
            let counts = [pace.items.into(), account.delivered, drop_new, drop_old];
            let ages = [0.5, 0.99, 1.0].map(|share| ages_ns.value_at_quantile(share));
            let mut row = vec![policy.to_owned()];
            row.extend(counts.map(grouped));
            row.extend(ages.map(|age_ns| measured(Duration::from_nanos(age_ns))));
            table.rows.push(row);
            details.push(json!({
                "policy": policy, "offered": pace.items, "delivered": account.delivered,
                "drop_new": drop_new, "drop_old": drop_old,
                "age_p50_ns": ages[0], "age_p99_ns": ages[1], "age_max_ns": ages[2],
            }));
        }
        check.exhibit(table).details.insert("policies".to_owned(), details.into());
        session.add(check);
    }
}
