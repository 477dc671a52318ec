//! The counter analysis as evidence.

use evidence::{Check, Finding, FindingKind, Span, Table, TimeUnit, Timeline};
use serde_json::{Map, Value, json};

use super::{Group, Hazard, Safety};
use crate::{Limits, TaskTable};

/// Adds the final values of the table's counters to `check`, and fails it if an update can be lost.
pub fn check_counters(table: &TaskTable, limits: &Limits, check: &mut Check) {
    let mut counters = Vec::new();
    for group in Group::all(table) {
        let names: Vec<&str> = group.actors.iter().map(|actor| actor.name.as_str()).collect();
        let names = names.join(", ");
        match group.safety(limits) {
            Safety::Safe => check.note(format!("No interleaving of {names} loses an update.")),
            Safety::LostUpdate(hazard) => check.fail(hazard.finding(FindingKind::LostUpdate)),
            Safety::Deadlock(hazard) => check.fail(hazard.finding(FindingKind::Deadlock)),
            Safety::Unknown => check.inconclusive(format!(
                "The search for a lost update among {names} reached its limit. Lower `repeat`, or \
                 raise --max-states and --max-memory."
            )),
        };
        let Some(final_values) = group.final_values(limits) else {
            check.note(format!("The interleavings of {names} are too many to count by value."));
            continue;
        };
        for (name, values) in final_values {
            let title = format!("Final values of {name}");
            let mut exhibit = Table::new(title, &["value", "interleavings"]);
            let mut ways = Map::new();
            for (value, count) in values {
                exhibit.rows.push(vec![value.to_string(), count.to_string()]);
                ways.insert(value.to_string(), count.to_string().into());
            }
            check.exhibit(exhibit);
            counters.push(json!({ "name": name, "final_values": ways }));
        }
    }
    if !counters.is_empty() {
        check.count("counters", counters.len() as u64);
        check.details.insert("counters".to_owned(), Value::Array(counters));
    }
}

impl Hazard {
    /// This interleaving with a lane for each task.
    pub fn finding(&self, kind: FindingKind) -> Finding {
        let (mut lanes, mut spans) = (Vec::new(), Vec::new());
        for (step, event) in (0..).zip(&self.events) {
            let lane = lanes.iter().position(|name| *name == event.actor).unwrap_or_else(|| {
                lanes.push(event.actor.clone());
                lanes.len() - 1
            });
            let span = Span::new(lane, step, Some(step), &event.action);
            spans.push(Span { marked: event.at_fault, ..span });
        }
        let title = "The shortest interleaving that shows it".to_owned();
        let timeline = Timeline { title, unit: TimeUnit::Steps, lanes, spans };
        Finding::new(kind, &self.message).with_timeline(timeline)
    }
}
