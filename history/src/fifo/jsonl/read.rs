use evidence::InputError;
use queue::Overflow;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::fields::{Fields, Scalar};
use super::{VERSION, scan};
use crate::fifo::{Call, History, Op, Request};

const HEADER: &str = r#"the first line must be {"capacity": N}, or {"capacity": null} for an unbounded queue; for another object, give --object"#;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a header in braces")]
struct Header<'a> {
    #[serde(borrow)]
    capacity: Scalar<'a>,
    policy: Scalar<'a>,
    version: Scalar<'a>,
    /// Only a call has one.
    op: Scalar<'a>,
}

#[derive(Clone, Copy)]
enum OpWord {
    Push,
    Pop,
    Close,
}

#[derive(Clone, Copy, PartialEq)]
enum ResultWord {
    Ok,
    /// Full or empty.
    Refused,
    Closed,
    Pending,
}

/// Turns lines into calls.
struct Reader {
    evicts: bool,
    names: Vec<String>,
    ids: FxHashMap<String, u64>,
}

impl History {
    /// Reads a history from JSON Lines.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let lines = (1..).zip(text.lines());
        let mut lines = lines.filter(|(_, line)| !line.trim_ascii_start().is_empty());
        let refuse = |line: u32, message| InputError::on_line(text, line as usize, message);
        let Some((number, first)) = lines.next() else {
            return Err(InputError::new(format!("the file is empty; {HEADER}")));
        };
        let (capacity, overflow) = header(first).map_err(|message| refuse(number, message))?;

        let evicts = overflow == Overflow::Latest;
        let mut reader = Reader { evicts, names: Vec::new(), ids: FxHashMap::default() };
        let (mut calls, mut numbers) = (Vec::new(), Vec::new());
        for (number, line) in lines {
            let mut fields = Fields::default();
            if scan::simple_call(line, &mut fields).is_none() {
                fields = object(line).map_err(|message| refuse(number, message))?;
            }
            let call = reader.call(&fields);
            calls.push(call.map_err(|message| refuse(number, message))?);
            numbers.push(number);
        }
        Self::from_file(capacity, overflow, calls, numbers, reader.names).map_err(|fault| {
            match fault.line() {
                Some(line) => refuse(line, fault.to_string()),
                None => InputError::new(fault.to_string()),
            }
        })
    }
}

pub(crate) fn object<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, String> {
    // serde would also fill the fields from a list, by position.
    if !line.trim_ascii_start().starts_with('{') {
        return Err("each line must be one JSON object, in braces".to_owned());
    }
    serde_json::from_str(line).map_err(|cause| {
        if cause.is_eof() {
            return "this line is cut off; each JSON object must be whole on one line".to_owned();
        }
        if line.contains("}\r") {
            return "lines must end in LF or CRLF, not in CR alone".to_owned();
        }
        cause.to_string().replace(" at line 1 column ", " at column ")
    })
}

fn header(line: &str) -> Result<(Option<usize>, Overflow), String> {
    let header: Header = object(line).map_err(|cause| format!("{cause}; {HEADER}"))?;
    check_version(&header.version)?;
    let capacity = match header.capacity {
        _ if header.op != Scalar::Absent => return Err(HEADER.to_owned()),
        Scalar::Absent => return Err(HEADER.to_owned()),
        Scalar::Null => None,
        Scalar::Whole(capacity @ 1..) => Some(usize::try_from(capacity).unwrap_or(usize::MAX)),
        other => return Err(other.refuse("capacity", "a whole number from 1, or null")),
    };
    let policies =
        [("wait", Overflow::Wait), ("drop-new", Overflow::DropNew), ("latest", Overflow::Latest)];
    let overflow = match header.policy.is_missing() {
        true => Overflow::Wait,
        false => header.policy.word("policy", &policies)?,
    };
    Ok((capacity, overflow))
}

pub(crate) fn check_version(version: &Scalar) -> Result<(), String> {
    match version {
        Scalar::Absent | Scalar::Whole(VERSION) => Ok(()),
        other => Err(format!("this is format version {other}; this release reads {VERSION}")),
    }
}

impl Reader {
    fn call(&mut self, fields: &Fields) -> Result<Call, String> {
        if fields.op == Scalar::Absent && fields.capacity != Scalar::Absent {
            return Err("a second header; give each history a file of its own".to_owned());
        }
        let op = self.op(fields)?;
        let thread = self.id("thread", &fields.thread)?;
        let start = time("start", &fields.start)?;
        match op {
            Op::Pending(_) if !fields.end.is_missing() => {
                Err("a pending call never returned, so it has no `end`".to_owned())
            }
            Op::Pending(request) => Ok(Call::pending(thread, request, start)),
            _ => Ok(Call { thread, op, start, end: time("end", &fields.end)? }),
        }
    }

    fn op(&mut self, fields: &Fields) -> Result<Op, String> {
        let verbs = [("push", OpWord::Push), ("pop", OpWord::Pop), ("close", OpWord::Close)];
        let verb = fields.op.word("op", &verbs)?;
        let (ok, closed, pending) = (
            ("ok", ResultWord::Ok),
            ("closed", ResultWord::Closed),
            ("pending", ResultWord::Pending),
        );
        let answers: &[_] = match verb {
            OpWord::Push => &[ok, ("full", ResultWord::Refused), closed, pending],
            OpWord::Pop => &[ok, ("empty", ResultWord::Refused), closed, pending],
            OpWord::Close => &[ok, pending],
        };
        let answer = fields.result.word("result", answers)?;
        let mut value = || self.id("value", &fields.value);
        let op = match (verb, answer) {
            (OpWord::Push, ResultWord::Ok) => Op::Pushed(value()?),
            (OpWord::Push, ResultWord::Refused) => Op::Full(value()?),
            (OpWord::Push, ResultWord::Closed) => Op::PushClosed(value()?),
            (OpWord::Push, ResultWord::Pending) => Op::Pending(Request::Push(value()?)),
            (OpWord::Pop, ResultWord::Ok) => Op::Popped(value()?),
            (OpWord::Pop, ResultWord::Refused) => Op::Empty,
            (OpWord::Pop, ResultWord::Closed) => Op::PopClosed,
            (OpWord::Pop, ResultWord::Pending) => Op::Pending(Request::Pop),
            (OpWord::Close, ResultWord::Pending) => Op::Pending(Request::Close),
            (OpWord::Close, _) => Op::Close,
        };
        match op {
            _ if fields.evicted.is_missing() => Ok(op),
            Op::Pushed(pushed) if self.evicts => {
                Ok(Op::Evicted { pushed, evicted: self.id("evicted", &fields.evicted)? })
            }
            Op::Pushed(_) => Err(r#"`evicted` needs "policy": "latest" in the first line"#.into()),
            _ => Err(r#"only a push whose result is "ok" can have `evicted`"#.into()),
        }
    }

    /// The number that stands for a value or a thread.
    fn id(&mut self, field: &str, scalar: &Scalar) -> Result<u64, String> {
        match scalar {
            Scalar::Whole(number) if *number < History::FIRST_NAMED => Ok(*number),
            Scalar::Whole(_) | Scalar::Negative(_) | Scalar::Text(_) => {
                Ok(*self.ids.entry(scalar.to_string()).or_insert_with_key(|name| {
                    self.names.push(name.clone());
                    History::FIRST_NAMED + (self.names.len() - 1) as u64
                }))
            }
            _ => Err(scalar.refuse(field, "a whole number of up to 64 bits, or a string")),
        }
    }
}

pub(crate) fn time(field: &str, scalar: &Scalar) -> Result<u64, String> {
    match scalar {
        Scalar::Whole(time) => Ok(*time),
        _ => Err(scalar.refuse(field, "a whole number from 0, such as a counter or nanoseconds")),
    }
}
