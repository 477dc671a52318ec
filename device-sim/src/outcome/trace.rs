use std::io::{self, Write};
use std::ops::ControlFlow;

use device::{Event, Message};

use crate::board::BoardEvent;
use crate::harness::{Harness, Record};
use crate::scenario::{Keyword, Scenario};

/// The first line of a trace.
pub const TRACE_HEADER: &str = "time_ms,event,seq,age_ms,count,depth,detail";

/// Runs a scenario, and writes all that the device does as CSV while it happens.
pub fn write_trace(scenario: &Scenario, to: impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(to);
    let mut written = csv.write_record(TRACE_HEADER.split(','));
    // A violation ends the trace where it ends the simulation, which reports it.
    let _ = Harness::new(scenario, None).run(|harness| {
        let mut rows = harness.records.iter().filter_map(|record| row(scenario, record));
        if written.is_ok() {
            written = rows.try_for_each(|row| csv.serialize(row));
        }
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    written?;
    csv.flush()
}

type Row = (u64, &'static str, Option<u32>, Option<u64>, u64, usize, String);

fn row(scenario: &Scenario, &Record { at_ms, seen, depth }: &Record) -> Option<Row> {
    let plain = |name, count, detail| (at_ms, name, None, None, count, depth, detail);
    let about = |name, message: Message| {
        let age_ms = scenario.age_ms(message, at_ms);
        (at_ms, name, Some(message.seq), Some(age_ms), 1, depth, String::new())
    };
    Some(match seen {
        BoardEvent::Fault(window) => plain("fault", 1, window.kind.name().to_owned()),
        BoardEvent::Reported(Event::Commanded(command)) => plain("command", 1, command.to_string()),
        BoardEvent::Reported(Event::Faulted(fault)) => plain("error", 1, fault.to_string()),
        BoardEvent::Reported(Event::Entered(state)) => plain("state", 1, state.to_string()),
        BoardEvent::Reported(Event::Offered(message)) => about("offered", message),
        BoardEvent::Reported(Event::Taken(message)) => about("taken", message),
        BoardEvent::Reported(Event::Sent(message)) => about("sent", message),
        BoardEvent::Reported(Event::Lost(message, cause)) => about(cause.name(), message),
        BoardEvent::Reported(Event::Missed(miss, ticks)) => {
            plain("missed", ticks, miss.to_string())
        }
        BoardEvent::Reported(Event::Off(ticks)) => plain("ticks_off", ticks, String::new()),
        _ => return None,
    })
}
