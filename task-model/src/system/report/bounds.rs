//! The tables of bounds.

use evidence::{Check, Table, Verdict};
use serde_json::{Value, json};

use super::show;
use crate::system::analysis::Analysis;
use crate::system::arrivals::UNBOUNDED;
use crate::system::figures::Figure;
use crate::system::model::MAX_CAPACITY;

/// A figure between what a run has reached and what none can pass.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) upper: i64,
    pub(super) reached: i64,
}

impl Range {
    pub(super) fn bound(self) -> Option<i64> {
        (self.upper < UNBOUNDED / 2).then_some(self.upper)
    }

    pub(super) fn is_exact(self) -> bool {
        self.upper == self.reached
    }

    pub(super) fn cell(self, show: impl Fn(i64) -> String) -> String {
        match self.bound() {
            Some(bound) if self.is_exact() => format!("{}, exact", show(bound)),
            Some(bound) => format!("{}, bound; {} seen", show(bound), show(self.reached)),
            None => format!("no bound; {} seen", show(self.reached)),
        }
    }
}

impl Analysis<'_> {
    pub(super) fn range(&self, figure: Figure) -> Range {
        Range { upper: self.upper[figure], reached: self.reached.values[figure] }
    }

    /// Whether a figure stays at or below `most`.
    fn verdict(&self, figure: Figure, most: i64) -> Verdict {
        match self.range(figure) {
            range if range.reached > most => Verdict::Fail,
            range if range.upper > most => Verdict::Inconclusive,
            _ => Verdict::Pass,
        }
    }

    pub(super) fn tabulate(&self, needs: &[Range], check: &mut Check) {
        let tables =
            [self.row_table(check), self.queue_table(needs, check), self.chain_table(check)];
        check
            .exhibits
            .extend(tables.into_iter().filter(|table| !table.rows.is_empty()).map(Into::into));
    }

    fn row_table(&self, check: &mut Check) -> Table {
        let (plan, system) = (self.plan, self.plan.system);
        let columns = [
            "task",
            "core",
            "period",
            "cost",
            "deadline",
            "worst response",
            "missed in a row",
            "answer",
        ];
        let (mut table, mut rows) = (Table::new("Responses", &columns), Vec::new());
        for (index, planned) in plan.rows.iter().enumerate() {
            let row = planned.row;
            let [response, streak] =
                [Figure::Response(index), Figure::Streak(index)].map(|figure| self.range(figure));
            let verdict = self.verdict(Figure::Streak(index), 0);
            let answer = match verdict {
                _ if row.deadline.is_none() => "no deadline",
                Verdict::Pass => "on time",
                Verdict::Inconclusive => "may be late",
                Verdict::Fail => "late",
            };
            let period = match (&row.arrivals, row.takes) {
                (Some(own), _) if own.pattern.burst > 1 => {
                    format!("{} in {}", own.pattern.burst, show(own.pattern.period))
                }
                (Some(own), _) => show(own.pattern.period),
                (None, queue) => {
                    format!("on {}", queue.map_or("", |queue| &system.queues[queue].name))
                }
            };
            table.rows.push(vec![
                row.name.clone(),
                system.cores[row.core].name.clone(),
                period,
                show(planned.full_cost()),
                row.deadline.map_or("-".to_owned(), show),
                response.cell(show),
                if streak.upper == 0 {
                    "0".to_owned()
                } else {
                    streak.cell(|count| count.to_string())
                },
                answer.to_owned(),
            ]);
            table.mark_last_if(row.deadline.is_some() && verdict == Verdict::Fail);
            let chains = (0..plan.chains.len()).filter(|&chain| plan.chains[chain].sink == index);
            let age = chains.map(|chain| self.range(Figure::Age(chain))).reduce(|a, b| Range {
                upper: a.upper.max(b.upper),
                reached: a.reached.max(b.reached),
            });
            rows.push(json!({
                "name": row.name, "verdict": verdict,
                "worst_response_ns": response.bound(), "exact": response.is_exact(), "reached_ns": response.reached,
                "deadline_ns": row.deadline, "slack_ns": row.deadline.zip(response.bound()).map(|(due, worst)| due - worst),
                "most_in_a_row": streak.bound(), "most_in_a_row_exact": streak.is_exact(), "most_in_a_row_reached": streak.reached,
                "worst_age_ns": age.and_then(Range::bound), "worst_age_exact": age.map(Range::is_exact),
            }));
        }
        if system.cores.len() == 1 {
            table.rows.iter_mut().chain([&mut table.columns]).for_each(|cells| _ = cells.remove(1));
        }
        check.details.insert("tasks".to_owned(), Value::Array(rows));
        table
    }

    fn queue_table(&self, needs: &[Range], check: &mut Check) -> Table {
        let columns = ["queue", "capacity", "room needed", "answer"];
        let (mut table, mut queues) = (Table::new("Depths", &columns), Vec::new());
        for (index, (queue, need)) in self.plan.system.queues.iter().zip(needs).enumerate() {
            let need = Range {
                upper: if need.upper > MAX_CAPACITY as i64 { UNBOUNDED } else { need.upper },
                ..*need
            };
            let full = self.verdict(Figure::Depth(index), queue.capacity as i64);
            let stale = self.verdict(Figure::Stale(index), 0);
            let overflow = queue.when_full.cause();
            let risks =
                [(full, overflow.map_or("a sender waits", |cause| cause.name())), (stale, "stale")];
            let risks = risks.into_iter().filter_map(|(verdict, what)| match verdict {
                Verdict::Pass => None,
                Verdict::Inconclusive => Some(format!("perhaps {what}")),
                Verdict::Fail => Some(what.to_owned()),
            });
            let answer = risks
                .reduce(|first, second| format!("{first}, {second}"))
                .unwrap_or("loses nothing".to_owned());
            table.rows.push(vec![
                queue.name.clone(),
                queue.capacity.to_string(),
                need.cell(|depth| depth.to_string()),
                answer,
            ]);
            queues.push(json!({
                "name": queue.name, "verdict": overflow.map_or(stale, |_| full.max(stale)), "capacity": queue.capacity,
                "peak_depth": need.bound(), "exact": need.is_exact(), "reached": need.reached,
            }));
        }
        check.details.insert("queues".to_owned(), Value::Array(queues));
        table
    }

    fn chain_table(&self, check: &mut Check) -> Table {
        let (mut table, mut chains) =
            (Table::new("From source to sink", &["chain", "worst age"]), Vec::new());
        for (index, &chain) in self.plan.chains.iter().enumerate() {
            let (age, rows) = (self.range(Figure::Age(index)), &self.plan.system.rows);
            table.rows.push(vec![self.plan.chain_name(chain), age.cell(show)]);
            chains.push(json!({
                "source": rows[chain.source].name, "sink": rows[chain.sink].name,
                "worst_age_ns": age.bound(), "exact": age.is_exact(), "reached_ns": age.reached,
            }));
        }
        check.details.insert("chains".to_owned(), Value::Array(chains));
        table
    }
}
