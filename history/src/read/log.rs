//! Jepsen's log and its `history.txt`: lines that end in `PROCESS :TYPE :F VALUE [ERROR]`.

use std::io::BufRead;

use clojure_reader::edn::{self, Edn};

use super::jepsen::{self, Event, Kind};
use super::{Lines, ReadError, ReadOptions};
use crate::object::ObjectHistory;

const UNKNOWN: &str = "this is in no format that qverify reads. A history is JSON Lines that begin \
     with a header such as {\"capacity\": null}, Jepsen's EDN or log, or fastlin's text";

pub(super) fn read(
    lines: Lines<impl BufRead>,
    options: ReadOptions,
) -> Result<ObjectHistory, ReadError> {
    let unknown = lines.refuse(UNKNOWN.to_owned());
    let text = lines.into_text()?;
    let mut events = Vec::new();
    for (number, line) in (1..).zip(text.split_terminator('\n')) {
        let event = event(line.trim_ascii_end(), number);
        events.extend(
            event.map_err(|message| ReadError::on_line(number, message).quoting(line, number))?,
        );
    }
    if events.is_empty() {
        return Err(unknown);
    }
    jepsen::history(&events, options).map_err(|fault| fault.quoting(&text, 1))
}

fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_ascii_start())
}

/// The event on a line, unless it is the nemesis's or other output.
fn event(line: &str, number: u32) -> Result<Option<Event<'_>>, String> {
    if line.contains('\r') && line.contains(":invoke") {
        return Err("lines must end in LF or CRLF, not in CR alone".to_owned());
    }
    // Braces before the event would make it part of some map that was printed.
    let Some(colon) = line
        .match_indices([':', '{'])
        .map(|(at, _)| at)
        .find(|&at| line[at..].starts_with('{') || at == 0 || line[..at].ends_with([' ', '\t']))
    else {
        return Ok(None);
    };
    let mut before = line[..colon].split_ascii_whitespace().rev();
    let (kind, rest) = word(&line[colon..]);
    let (function, rest) = word(rest);
    let (Some(Ok(process)), Some(kind)) = (before.next().map(str::parse), kind.strip_prefix(':'))
    else {
        return Ok(None);
    };
    let is_from_jepsen =
        before.next().is_none_or(|logger| logger == "-" || logger.starts_with("jepsen."));
    let (kind, function) = match (Kind::named(kind), function.strip_prefix(':')) {
        (Ok(kind), Some(function)) => (kind, function.into()),
        _ if !is_from_jepsen => return Ok(None),
        (Err(fault), _) => return Err(fault),
        (_, None) => return Err("this event has no function, such as :read".to_owned()),
    };
    let (value, error) = match edn::read(rest) {
        Ok((value, error)) => (value, error.trim_ascii()),
        Err(_) if matches!(kind, Kind::Fail | Kind::Info) => (Edn::Nil, rest),
        Err(_) if rest.is_empty() => {
            return Err("this event has no value; it is cut off".to_owned());
        }
        Err(cause) => return Err(super::edn::describe(&cause)),
    };
    let error = (!error.is_empty()).then(|| error.into());
    Ok(Some(Event {
        line: number,
        process: Edn::Int(process),
        kind,
        function,
        key: None,
        value,
        error,
    }))
}
