//! A run in the Trace Event Format, which Perfetto opens.

use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};

use super::draws::Draws;
use super::machine::{Machine, Message, Observer};
use super::model::{Cause, System};
use super::plan::Plan;
use super::report::show;
use crate::Time;

/// What every trace begins with.
pub const TRACE_HEADER: &str = r#"{"otherData":{"writer":"qverify"},"traceEvents":["#;

/// A trace ends after about this many events, which is some 100 MB.
const MOST_EVENTS: usize = 1_000_000;

impl System {
    /// Writes the run with this seed: a process for each core, a track for each row, and a counter
    /// for each queue. The trace stops after a million events, and then this returns a note that
    /// says so.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_trace(
        &self,
        duration: Time,
        seed: u64,
        out: impl Write,
    ) -> io::Result<Option<String>> {
        let plan = Plan::new(self);
        let running = vec![None; self.cores.len()];
        let mut trace = Trace { system: self, events: Vec::new(), running };
        trace.name_tracks();
        let mut draws = Draws { plan: &plan, seed };
        let mut machine = Machine::new(&plan, &draws);
        let (mut out, mut written) = (BufWriter::new(out), 0);
        out.write_all(TRACE_HEADER.as_bytes())?;
        loop {
            let now = machine.next_end().min(machine.next_release()).min(duration);
            let is_over = now == duration || written >= MOST_EVENTS;
            if is_over {
                (0..self.cores.len()).for_each(|core| trace.switched(now, core, None, None));
            } else {
                machine.step(now, machine.ending_at(now), &mut draws, &mut trace);
            }
            for event in trace.events.drain(..) {
                write!(out, "{}\n{event}", if written == 0 { "" } else { "," })?;
                written += 1;
            }
            if is_over {
                out.write_all(b"\n]}\n").and_then(|()| out.flush())?;
                let note = format!("The trace covers the first {}, a million events.", show(now));
                return Ok((now < duration).then_some(note));
            }
        }
    }
}

struct Trace<'a> {
    system: &'a System,
    /// Those of the latest instant.
    events: Vec<Value>,
    /// For each core, the row that runs and since when.
    running: Vec<Option<(usize, Time)>>,
}

fn microseconds(time: Time) -> f64 {
    time as f64 / 1000.0
}

impl Trace<'_> {
    /// Cores come first among the ids, then the process of the queues, then the rows.
    fn queues_id(&self) -> usize {
        self.system.cores.len() + 1
    }

    fn on_track(&mut self, row: usize, mut event: Value) {
        event["pid"] = (self.system.rows[row].core + 1).into();
        event["tid"] = (self.queues_id() + 1 + row).into();
        self.events.push(event);
    }

    fn name_tracks(&mut self) {
        let system = self.system;
        let cores = system.cores.iter().map(|core| format!("core {}", core.name));
        for (id, name) in (1..).zip(cores.chain(["queues".to_owned()])) {
            self.events.push(
                json!({"ph": "M", "name": "process_name", "pid": id, "args": {"name": name}}),
            );
        }
        for (index, row) in system.rows.iter().enumerate() {
            self.on_track(
                index,
                json!({"ph": "M", "name": "thread_name", "args": {"name": row.name}}),
            );
        }
    }

    fn on_queues(&mut self, now: Time, mut event: Value) {
        event["ts"] = microseconds(now).into();
        event["pid"] = self.queues_id().into();
        self.events.push(event);
    }

    fn end_turn(&mut self, now: Time, core: usize) {
        if let Some((row, since)) = self.running[core].take() {
            let (name, ts) = (&self.system.rows[row].name, microseconds(since));
            self.on_track(
                row,
                json!({"ph": "X", "name": name, "ts": ts, "dur": microseconds(now - since)}),
            );
        }
    }
}

impl Observer for Trace<'_> {
    fn switched(&mut self, now: Time, core: usize, running: Option<usize>, _task: Option<usize>) {
        self.end_turn(now, core);
        self.running[core] = running.map(|row| (row, now));
    }

    fn missed(&mut self, _now: Time, row: usize, arrival: Time, due: Time, skipped: bool) {
        let name = if skipped { "skipped" } else { "missed" };
        let args = json!({"arrival_ns": arrival});
        self.on_track(
            row,
            json!({"ph": "i", "s": "t", "name": name, "ts": microseconds(due), "args": args}),
        );
    }

    fn offered(&mut self, now: Time, queue: usize, depth: usize) {
        let name = &self.system.queues[queue].name;
        self.on_queues(now, json!({"ph": "C", "name": name, "args": {"depth": depth}}));
    }

    fn taken(&mut self, now: Time, queue: usize, _count: usize, depth: usize) {
        self.offered(now, queue, depth);
    }

    fn lost(&mut self, now: Time, queue: usize, cause: Cause, message: Message) {
        let name = format!("{} in {}", cause.name(), self.system.queues[queue].name);
        let args =
            json!({"birth_ns": message.birth, "source": self.system.rows[message.source].name});
        self.on_queues(now, json!({"ph": "i", "s": "p", "name": name, "args": args}));
    }
}
