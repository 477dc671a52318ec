//! The verdict on all runs of a system, with a run that shows a loss and the cures for it.

use evidence::{Check, Finding, FindingKind, InputError, Verdict};
use serde_json::{Value, json};

use super::bounds::Range;
use super::losses::MOST_FINDINGS;
use super::show;
use crate::Limits;
use crate::story::list;
use crate::system::allowance::Allowances;
use crate::system::analysis::Analysis;
use crate::system::cure::{Change, cures, roomy};
use crate::system::figures::Figure;
use crate::system::machine::OnTime;
use crate::system::model::{Cause, System};
use crate::system::plan::Plan;
use crate::system::script::Script;
use crate::system::tally::Tally;

/// The most arrivals that are simulated to test a limit on a count.
const MOST_COUNTED_ARRIVALS: f64 = 1e7;

impl System {
    /// Bounds the responses, misses in a row, depths and ages of every run, and judges them by the
    /// system's limits.
    ///
    /// # Errors
    ///
    /// The system has something that the analysis does not cover.
    pub fn check(&self, limits: &Limits) -> Result<Check, InputError> {
        let plan = Plan::new(self);
        plan.check_analysable()?;
        let analysis = Analysis::of(&plan, limits);
        let phasing = if plan.arrivals().any(|own| own.offset.is_some()) {
            "at the given offsets"
        } else {
            "for every phasing"
        };
        let mut check = Check::new(format!("{}, {phasing}", plan.summary()));
        analysis.judge(&mut check);
        let needs = analysis.needs(limits);
        if check.verdict != Verdict::Pass && !analysis.is_proved() {
            let depths: Vec<i64> = needs.iter().map(|need| need.upper).collect();
            let cures = cures(&analysis, &depths, limits);
            if cures.is_empty() {
                check.note("No capacity, batch size, priority order or cut was found that is proved to cure it.");
            }
            let fixes = cures.iter().map(|changes| self.offer(changes, &mut check)).collect();
            check.details.insert("fixes".to_owned(), Value::Array(fixes));
        }
        if plan.last_offset() > 0 && !analysis.is_explored {
            check.note("Not every schedule at these offsets could be followed, so the bounds are those for every phasing.");
        }
        if self.rows.iter().any(|row| row.blocking > 0) {
            check.note(
                "A row's `blocking` is added to the blocking that the table's own rows cause.",
            );
        }
        analysis.tabulate(&needs, &mut check);
        Ok(check)
    }

    /// Puts a cure in words, and returns it as JSON.
    fn offer(&self, changes: &[Change], check: &mut Check) -> Value {
        let (mut words, mut json) = (Vec::new(), serde_json::Map::new());
        let mut add = |key: &str, item: Value| {
            json.entry(key)
                .or_insert(json!([]))
                .as_array_mut()
                .into_iter()
                .for_each(|items| items.push(item.clone()));
        };
        for change in changes {
            words.push(match *change {
                Change::Capacity { queue, to } => {
                    let queue = &self.queues[queue];
                    add(
                        "capacities",
                        json!({"queue": queue.name, "from": queue.capacity, "to": to}),
                    );
                    format!("give {} a capacity of {to} (now {})", queue.name, queue.capacity)
                }
                Change::Batch { row, to } => {
                    let row = &self.rows[row];
                    add("batches", json!({"task": row.name, "from": row.batch, "to": to}));
                    format!("give {} a batch of {to} (now {})", row.name, row.batch)
                }
                Change::Order(ref rows) => {
                    let names: Vec<&str> = rows.iter().map(|&row| &*self.rows[row].name).collect();
                    names.iter().for_each(|name| add("priority_order", json!(name)));
                    format!(
                        "give the priorities in this order, most urgent first: {}",
                        names.join(", ")
                    )
                }
                Change::Cut { row, from, to } => {
                    let row = &self.rows[row];
                    let what = if from == row.cost {
                        row.name.clone()
                    } else {
                        format!("the longest part of {}", row.name)
                    };
                    add(
                        "cuts",
                        json!({"task": row.name, "what": what, "from_ns": from, "to_ns": to}),
                    );
                    format!("cut {what} (now {}) to {}", show(from), show(to))
                }
            });
        }
        check.note(format!("Fix, checked: {}.", words.join("; and ")));
        Value::Object(json)
    }
}

impl Analysis<'_> {
    fn judge(&self, check: &mut Check) {
        let system = self.plan.system;
        let late = self.broken().filter(|figure| matches!(figure, Figure::Streak(_))).count();
        check.count("tasks", system.rows.len() as u64).count("late_tasks", late as u64);
        check.count("queues", system.queues.len() as u64);
        for (core, load) in self.overloaded_cores() {
            let name = if system.cores[core].bit_time.is_some() {
                "the bus".to_owned()
            } else {
                format!("core {}", system.cores[core].name)
            };
            let need = if load < 1.0005 {
                "just over 100".to_owned()
            } else {
                format!("{:.1}", 100.0 * load)
            };
            check.fail(Finding::new(
                FindingKind::Overload,
                format!("The rows need {need}% of {name}, so the backlog grows for ever."),
            ));
        }
        let mut broken: Vec<Figure> = self.broken().collect();
        broken.sort_by_key(|figure| self.reached.scripts[figure].end);
        for (number, &figure) in broken.iter().take(MOST_FINDINGS).enumerate() {
            self.replay(figure, number == 0, check);
        }
        self.judge_counts(check);
        let doubtful = list(self.doubtful().map(|figure| self.risk(figure)));
        if !doubtful.is_empty() {
            check.inconclusive(format!(
                "No bound rules it out that {doubtful}, and no schedule was found that shows it."
            ));
        }
    }

    /// The cores on which rows that never skip, and may not miss, need more time than there is.
    fn overloaded_cores(&self) -> impl Iterator<Item = (usize, f64)> {
        let is_limited = self.plan.system.allowed.count(Cause::Missed) == 0;
        let load = |&row: &usize| {
            let planned = &self.plan.rows[row];
            let arrivals = planned.row.arrivals.as_ref().filter(|_| !planned.row.skips);
            arrivals.map_or(0.0, |arrivals| arrivals.pattern.rate() * planned.cost as f64)
        };
        let loads = self.plan.ranked.iter().map(move |rows| rows.iter().map(load).sum::<f64>());
        loads.enumerate().filter(move |&(_, load)| is_limited && load > 1.0 + 1e-12)
    }

    /// Runs the script that took a figure past its limit through the simulator, and reports that.
    fn replay(&self, figure: Figure, is_first: bool, check: &mut Check) {
        let script = &self.reached.scripts[&figure];
        let system = script.system(self.plan.system);
        let plan = Plan::new(&system);
        let tally = Tally::of(&plan, script.end, script.player(&plan));
        let opening =
            format!("In the first {} of a run {}", show(script.end), script.manner(self.plan));
        let key = match (figure, figure.cause(self.plan)) {
            (Figure::Streak(at) | Figure::Depth(at) | Figure::Stale(at), Some((cause, most)))
                if figure.limit(self.plan) == most =>
            {
                Some((cause, at))
            }
            _ => None,
        };
        let finding = key.and_then(|key| tally.finding(key, &opening)).unwrap_or_else(|| {
            let value = self.reached.values[figure];
            let is_time = matches!(figure, Figure::Age(_) | Figure::QueuedAge(_));
            let value = if is_time { show(value) } else { value.to_string() };
            Finding::new(
                FindingKind::Limit,
                format!("{opening}, {}: it reaches {value}.", self.risk(figure)),
            )
        });
        check.fail(finding);
        if is_first {
            let struck = Cause::ALL.into_iter().filter(|&cause| tally.total(cause) > 0);
            struck.for_each(|cause| _ = check.count(cause.name(), tally.total(cause)));
        }
    }

    /// A limit on a count holds for all runs only if the cause cannot strike at all.
    fn judge_counts(&self, check: &mut Check) {
        let (plan, system) = (self.plan, self.plan.system);
        let can_strike = |cause| {
            let shows = |figure: Figure| {
                figure
                    .cause(plan)
                    .is_some_and(|(own, most)| own == cause && self.upper[figure] > most)
            };
            Figure::all(plan).any(shows)
        };
        let is_counted =
            |&cause: &Cause| ![0, Allowances::ANY].contains(&system.allowed.count(cause));
        let open: Vec<Cause> =
            Cause::ALL.into_iter().filter(is_counted).filter(|&cause| can_strike(cause)).collect();
        let duration = system.duration.filter(|_| !open.is_empty() && check.findings.is_empty());
        if let Some(duration) = duration.filter(|_| !system.is_random()) {
            let end = duration.min(self.reached.time_for(MOST_COUNTED_ARRIVALS));
            let findings = Tally::of(plan, end, OnTime)
                .findings(&format!("In the first {} of a run on time", show(end)));
            findings.into_iter().for_each(|finding| _ = check.fail(finding));
        }
        for name in open.into_iter().map(Cause::name) {
            check.inconclusive(format!(
                "`{name}` may be above 0, and no bound is given on its count. `qverify simulate` counts it, and `{name} = \"any\"` allows it."
            ));
        }
    }

    /// What it means for a figure to pass its limit.
    fn risk(&self, figure: Figure) -> String {
        let (system, limit) = (self.plan.system, figure.limit(self.plan));
        match figure {
            Figure::Response(row) | Figure::Streak(row) if limit == 0 => {
                format!("{} misses a deadline", system.rows[row].name)
            }
            Figure::Response(row) | Figure::Streak(row) => {
                format!("{} misses more than {limit} in a row", system.rows[row].name)
            }
            Figure::Depth(queue) => {
                format!("{} needs room for more than {limit}", system.queues[queue].name)
            }
            Figure::Stale(queue) => {
                format!("a message goes stale in {}", system.queues[queue].name)
            }
            Figure::QueuedAge(queue) => {
                format!("a message in {} is over {} old", system.queues[queue].name, show(limit))
            }
            Figure::Age(chain) => {
                format!(
                    "a message from {} takes over {}",
                    self.plan.chain_name(self.plan.chains[chain]),
                    show(limit)
                )
            }
        }
    }

    /// For each queue its depth or, if it can fill up, the depth that it would reach with room.
    fn needs(&self, limits: &Limits) -> Vec<Range> {
        let need = |analysis: &Analysis<'_>, queue| analysis.range(Figure::Depth(queue));
        let queues = &self.plan.system.queues;
        let mut needs: Vec<Range> = (0..queues.len()).map(|queue| need(self, queue)).collect();
        let full: Vec<usize> =
            (0..queues.len()).filter(|&at| needs[at].upper > queues[at].capacity as i64).collect();
        if !full.is_empty() {
            let system = roomy(self.plan.system);
            let plan = Plan::new(&system);
            let depths: Vec<Figure> = full.iter().copied().map(Figure::Depth).collect();
            let analysis = Analysis::for_figures(&plan, limits, &depths);
            for queue in full {
                // Other queues' losses may be what lets this one fill.
                let (tight, roomy) = (needs[queue], need(&analysis, queue));
                let fills = tight.reached > queues[queue].capacity as i64;
                needs[queue] = Range {
                    upper: roomy.upper.max(tight.upper),
                    reached: if fills { roomy.reached.max(tight.reached) } else { tight.reached },
                };
            }
        }
        needs
    }

    /// The bounds of those depths.
    pub(in crate::system) fn most_needed(
        &self,
        limits: &Limits,
    ) -> impl Iterator<Item = i64> + use<> {
        self.needs(limits).into_iter().map(|need| need.upper)
    }
}

impl Script {
    /// How the run differs from one on time, to follow "a run".
    fn manner(&self, plan: &Plan<'_>) -> String {
        let rows = plan.system.rows.iter().zip(&self.parts);
        let player = self.player(plan);
        let phases = rows.clone().enumerate().filter_map(|(index, (row, _))| {
            let phase = crate::system::machine::Choices::phase(&player, index);
            row.arrivals
                .as_ref()
                .filter(|own| own.offset.is_none())
                .map(|_| format!("{} at {}", row.name, show(phase)))
        });
        let is_delayed =
            rows.clone().any(|(row, _)| row.arrivals.as_ref().is_some_and(|own| own.jitter > 0));
        let is_short = self.noise.is_some()
            || !self.savings.is_empty()
            || self.parts.iter().any(|part| part.short_from.is_some());
        let phases = list(phases);
        let ways = [
            (!phases.is_empty()).then(|| format!("that starts {phases}")),
            is_delayed.then(|| "in which releases are late by their jitter".to_owned()),
            is_short.then(|| "in which some jobs end early".to_owned()),
        ];
        let ways: Vec<String> = ways.into_iter().flatten().collect();
        if ways.is_empty() { "at the longest costs".to_owned() } else { ways.join(", and ") }
    }
}
