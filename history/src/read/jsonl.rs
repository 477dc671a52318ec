//! qverify's JSON Lines, for every object. Those of a queue go to [`History::parse`].

use std::io::BufRead;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::verb::Verb;
use super::{Lines, ReadError, Recorded, agreed};
use crate::fifo::jsonl::{Scalar, check_version, object as parse, time};
use crate::object::{Action, Object, ObjectHistory, Origin, Value};
use crate::{History, Malformed};

/// A header or a call.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a call in braces")]
struct Fields<'a> {
    #[serde(borrow)]
    thread: Scalar<'a>,
    op: Scalar<'a>,
    result: Scalar<'a>,
    key: Scalar<'a>,
    value: Scalar<'a>,
    expected: Scalar<'a>,
    start: Scalar<'a>,
    end: Scalar<'a>,
    object: Scalar<'a>,
    capacity: Scalar<'a>,
    version: Scalar<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Yes,
    No,
    Pending,
}

pub(super) fn read(
    lines: Lines<impl BufRead>,
    asked: Option<Object>,
) -> Result<Recorded, ReadError> {
    // A queue's header may have any other keys, so one that these fields do not fit is a queue's.
    let first: Fields = parse(lines.current()).unwrap_or_default();
    let object = match &first.object {
        Scalar::Text(name) => match name.parse() {
            Ok(own) => agreed(own, asked),
            Err(_) if first.capacity != Scalar::Absent => Ok(asked.unwrap_or(Object::Queue)),
            Err(fault) => Err(fault),
        },
        _ => Ok(asked.unwrap_or(Object::Queue)),
    };
    let object = object.map_err(|message| lines.refuse(message))?;
    if object == Object::Queue {
        let text = lines.into_text()?;
        return History::parse(&text).map(Recorded::Fifo).map_err(|fault| {
            let line = fault.line(&text).map(|line| line as u32);
            ReadError { line, ..ReadError::of_file(fault.message) }.quoting(&text, 1)
        });
    }

    let (mut history, mut calls) = (ObjectHistory::new(object), Vec::new());
    let header_line = lines.number();
    lines.each(|line, number| {
        let fields: Fields = parse(line)?;
        match (&fields.op, number == header_line) {
            (Scalar::Absent, true) if fields.capacity.is_missing() => {
                check_version(&fields.version)
            }
            (Scalar::Absent, true) => {
                Err(format!("only a queue can have a capacity, not {object}"))
            }
            (Scalar::Absent, _) if fields.object != Scalar::Absent => {
                Err("a second header; give each history a file of its own".to_owned())
            }
            _ => add(&mut history, &fields, number).map(|call| calls.push(call)),
        }
    })?;
    match overlap(calls) {
        Some(fault) => {
            Err(ReadError { line: fault.line(), ..ReadError::of_file(fault.to_string()) })
        }
        None => Ok(Recorded::Object(history)),
    }
}

/// A call's start, end, line and thread.
type Placed = (u64, u64, u32, Value);

fn overlap(mut calls: Vec<Placed>) -> Option<Malformed> {
    calls.sort();
    let mut latest = FxHashMap::default();
    calls.into_iter().find_map(|(start, end, line, thread)| {
        match latest.insert(thread, (end, line))? {
            (u64::MAX, previous) => Some(Malformed::AfterPending { line, previous }),
            (end, previous) => (start < end).then_some(Malformed::Overlap { line, previous }),
        }
    })
}

fn add(history: &mut ObjectHistory, fields: &Fields, line: u32) -> Result<Placed, String> {
    let object = history.object();
    let Scalar::Text(op) = &fields.op else { return Err(fields.op.refuse("op", "a string")) };
    let verb = Verb::named(object, op.trim_ascii())?;
    let answer = answer(verb, &fields.result)?;
    let is_yes = answer == Answer::Yes;

    let holds_nil = matches!(object, Object::Register | Object::KeyValue);
    let mut value = |field: &str, scalar: &Scalar| match scalar {
        Scalar::Whole(number) => Ok(history.number(*number)),
        Scalar::Negative(number) => Ok(history.number(*number)),
        Scalar::Text(text) => Ok(history.text(text)),
        Scalar::Null if holds_nil && matches!(field, "value" | "expected") => Ok(Value::NIL),
        _ => Err(scalar.refuse(field, "a whole number of up to 64 bits, or a string")),
    };
    let thread = value("thread", &fields.thread)?;
    let has_key =
        object == Object::KeyValue || (object == Object::Register && !fields.key.is_missing());
    let key = has_key.then(|| value("key", &fields.key)).transpose()?;
    let mut own = || value("value", &fields.value);
    let action = match verb {
        Verb::Push => Action::Push(own()?),
        Verb::Pop => Action::Pop(is_yes.then(own).transpose()?),
        Verb::Peek => Action::Peek(is_yes.then(own).transpose()?),
        Verb::Insert => Action::Insert(own()?, Some(is_yes)),
        Verb::Remove => Action::Remove(own()?, Some(is_yes)),
        Verb::Contains => Action::Contains(own()?, is_yes),
        Verb::Read => Action::Read(is_yes.then(own).transpose()?.unwrap_or(Value::NIL)),
        Verb::Write => Action::Write(own()?),
        Verb::Append => Action::Append(own()?),
        Verb::Cas => {
            let (new, expected) = (own()?, value("expected", &fields.expected)?);
            Action::Cas(history.pair(expected, new), is_yes)
        }
        Verb::Drain | Verb::Members => {
            return Err(format!("`{op}` is read only in Jepsen's formats"));
        }
    };
    let start = time("start", &fields.start)?;
    let end = match answer {
        Answer::Pending if fields.end.is_missing() => None,
        Answer::Pending => {
            return Err("a pending call never returned, so it has no `end`".to_owned());
        }
        _ => Some(time("end", &fields.end)?),
    };
    history.add(Origin { line, thread: Some(thread), key }, action, start, end)?;
    Ok((start, end.unwrap_or(u64::MAX), line, thread))
}

fn answer(verb: Verb, result: &Scalar) -> Result<Answer, String> {
    let (yes, no) = match verb {
        Verb::Pop | Verb::Peek => ("ok", "empty"),
        Verb::Insert => ("ok", "present"),
        Verb::Remove => ("ok", "absent"),
        Verb::Contains => ("present", "absent"),
        Verb::Cas => ("ok", "mismatch"),
        _ => return result.word("result", &[("ok", Answer::Yes), ("pending", Answer::Pending)]),
    };
    match result {
        Scalar::Bool(is_yes) => Ok(if *is_yes { Answer::Yes } else { Answer::No }),
        _ => result
            .word("result", &[(yes, Answer::Yes), (no, Answer::No), ("pending", Answer::Pending)]),
    }
}
