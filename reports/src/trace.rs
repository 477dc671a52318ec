//! Timelines and time charts in the Trace Event Format, which Perfetto opens.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use evidence::{Exhibit, Report, Span, TimeChart, TimeUnit, Timeline};
use serde_json::{Value, json};

/// Every timeline and time chart of the report as one trace, with a process for each.
pub fn trace(report: &Report) -> String {
    let mut trace = Trace::default();
    for check in &report.checks {
        for finding in &check.findings {
            if let Some(timeline) = &finding.timeline {
                trace.timeline(&format!("{}: {}", check.id, finding.kind), timeline);
            }
        }
        for exhibit in &check.exhibits {
            match exhibit {
                Exhibit::Timeline(timeline) => {
                    trace.timeline(&format!("{}: {}", check.id, timeline.title), timeline);
                }
                Exhibit::TimeChart(chart) => {
                    trace.time_chart(&format!("{}: {}", check.id, chart.title), chart);
                }
                Exhibit::Table(_) | Exhibit::BarChart(_) => {}
            }
        }
    }
    crate::json::printable(&format!("{{\"traceEvents\":[\n{}\n]}}", trace.events.join(",\n")))
}

#[derive(Default)]
struct Trace {
    events: Vec<String>,
    /// Processes and threads draw on one series of ids, as they do on Linux.
    last_id: usize,
    process: usize,
}

impl Trace {
    fn push(&mut self, thread: usize, mut event: Value) {
        event["pid"] = self.process.into();
        event["tid"] = thread.into();
        self.events.push(event.to_string());
    }

    fn process(&mut self, name: &str) {
        self.last_id += 1;
        self.process = self.last_id;
        self.push(self.process, json!({"ph": "M", "name": "process_name", "args": {"name": name}}));
    }

    fn thread(&mut self, name: &str) -> usize {
        self.last_id += 1;
        self.push(self.last_id, json!({"ph": "M", "name": "thread_name", "args": {"name": name}}));
        self.last_id
    }

    fn timeline(&mut self, name: &str, timeline: &Timeline) {
        self.process(name);
        let times = timeline.spans.iter().map(|span| span.end.unwrap_or(0).max(span.start));
        let (origin, last) = (origin(timeline), times.max().unwrap_or(0).saturating_add(1));
        let end_of = |span: &Span| span.end.unwrap_or(last).max(span.start);
        let mut spans: Vec<&Span> = timeline.spans.iter().collect();
        spans.sort_by_key(|span| (span.lane, span.start, Reverse(end_of(span))));
        for lane in spans.chunk_by(|one, next| one.lane == next.lane) {
            // Slices on one track must nest, so one that straddles another's end takes a new track.
            let mut tracks: Vec<(usize, Vec<u64>)> = Vec::new();
            for span in lane {
                let end = end_of(span);
                let fitting = tracks.iter_mut().position(|(_, open)| {
                    while open.pop_if(|other| *other <= span.start).is_some() {}
                    open.last().is_none_or(|&other| end <= other)
                });
                let index = fitting.unwrap_or_else(|| {
                    tracks.push((self.thread(&timeline.lane_name(span.lane)), Vec::new()));
                    tracks.len() - 1
                });
                let (thread, open) = &mut tracks[index];
                open.push(end);
                let mut event = slice(span.start - origin, end - origin, timeline.unit);
                event["name"] =
                    format!("{}{}", if span.marked { ">> " } else { "" }, span.label).into();
                event["args"] = json!({
                    "start": span.start, "end": span.end, "marked": span.marked, "detail": span.detail,
                });
                self.push(*thread, event);
            }
        }
    }

    fn time_chart(&mut self, name: &str, chart: &TimeChart) {
        self.process(name);
        for series in &chart.series {
            for &(time, value) in &series.points {
                let time = microseconds(time, chart.unit);
                let event =
                    json!({"ph": "C", "name": series.name, "ts": time, "args": {"value": value}});
                self.push(self.process, event);
            }
        }
        let states = self.thread("state");
        for (index, (start, name)) in chart.states.iter().enumerate() {
            let end = chart.states.get(index + 1).map_or(chart.end, |(next, _)| *next);
            let mut event = slice(*start, end, chart.unit);
            event["name"] = name.as_str().into();
            self.push(states, event);
        }
        let mut threads = BTreeMap::new();
        for happened in &chart.events {
            let name = &happened.name;
            let thread = *threads.entry(name).or_insert_with(|| self.thread(name));
            let mut event = slice(happened.time, happened.time, chart.unit);
            event["name"] = name.as_str().into();
            event["args"] = json!({"count": happened.count});
            self.push(thread, event);
        }
    }
}

/// The time that becomes zero. A clock's raw readings are too large to keep their last digits as
/// microseconds in floating point, so those count from the first span.
fn origin(timeline: &Timeline) -> u64 {
    let first = timeline.spans.iter().map(|span| span.start).min().unwrap_or(0);
    if first > 1 << 40 { first } else { 0 }
}

fn slice(start: u64, end: u64, unit: TimeUnit) -> Value {
    let time = microseconds(start, unit);
    if end > start {
        json!({"ph": "X", "ts": time, "dur": microseconds(end - start, unit)})
    } else {
        json!({"ph": "i", "s": "t", "ts": time})
    }
}

/// A step or a tick is shown as a microsecond.
fn microseconds(time: u64, unit: TimeUnit) -> f64 {
    match unit {
        TimeUnit::Steps | TimeUnit::Ticks => time as f64,
        TimeUnit::Nanoseconds => time as f64 / 1000.0,
        TimeUnit::Milliseconds => time as f64 * 1000.0,
    }
}
