//! Jepsen's `history.edn`: a map for each event, by themselves or in one vector or list.

use std::io::BufRead;

use clojure_reader::edn::{self, Edn};
use clojure_reader::error::{Code, Error};

use super::jepsen::{self, Event, Kind};
use super::{Lines, ReadError, ReadOptions};
use crate::object::ObjectHistory;

pub(super) fn read(
    lines: Lines<impl BufRead>,
    options: ReadOptions,
) -> Result<ObjectHistory, ReadError> {
    let text = lines.into_text()?;
    events(&text)
        .and_then(|events| jepsen::history(&events, options))
        .map_err(|fault| fault.quoting(&text, 1))
}

fn events(text: &str) -> Result<Vec<Event<'_>>, ReadError> {
    let (mut rest, mut events) = (skip_space(text), Vec::new());
    let closer = [('[', "]"), ('(', ")")].into_iter().find(|&(opener, _)| rest.starts_with(opener));
    rest = skip_space(&rest[usize::from(closer.is_some())..]);
    if rest.strip_prefix('{').is_some_and(|map| skip_space(map).starts_with('"')) {
        return Err(ReadError::of_file(
            "this is one JSON array; write JSON Lines, with a header or one call on each line",
        ));
    }
    let (mut line, mut counted) = (1, 0);
    loop {
        let at = text.len() - rest.len();
        line += text[counted..at].bytes().filter(|&byte| byte == b'\n').count() as u32;
        counted = at;
        match closer.map(|(_, closer)| rest.strip_prefix(closer).map(skip_space)) {
            None if rest.is_empty() => return Ok(events),
            Some(Some("")) => return Ok(events),
            Some(Some(_)) => {
                return Err(ReadError::on_line(line, "more follows the end of the history"));
            }
            _ => {}
        }
        let (map, after) =
            edn::read(rest).map_err(|cause| ReadError::on_line(line, describe(&cause)))?;
        events.extend(event(&map, line).map_err(|message| ReadError::on_line(line, message))?);
        rest = skip_space(after);
    }
}

/// Skips white space, which includes commas, and comments.
fn skip_space(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',');
        let Some(comment) = text.strip_prefix(';') else { return text };
        text = comment.trim_start_matches(|letter| !matches!(letter, '\n' | '\r'));
    }
}

pub(super) fn describe(cause: &Error) -> String {
    match &cause.code {
        Code::UnexpectedEOF => "this is cut off: a bracket or a quote is never closed".to_owned(),
        Code::UnmatchedDelimiter(bracket) => format!("this `{bracket}` closes nothing"),
        code => format!("this is not EDN ({code:?})"),
    }
}

/// The event of a map, unless it is the nemesis's.
fn event<'a>(map: &Edn<'a>, line: u32) -> Result<Option<Event<'a>>, String> {
    let fields = match map {
        Edn::Tagged(_, record) if let Edn::Map(fields) = &**record => fields,
        Edn::Map(fields) => fields,
        _ => {
            return Err("each event must be a map, such as {:process 0, :type :invoke, :f :read}"
                .to_owned());
        }
    };
    let field = |name| fields.get(&Edn::key(name)).filter(|value| **value != Edn::Nil);
    let keyword = |name| match field(name) {
        Some(Edn::Key(word)) => Ok(word.clone()),
        _ => Err(format!("`:{name}` must be a keyword")),
    };
    let process = field("process").ok_or("`:process` is missing")?;
    if *process == Edn::key("nemesis") {
        return Ok(None);
    }
    Ok(Some(Event {
        line,
        process: process.clone(),
        kind: Kind::named(&keyword("type")?)?,
        function: keyword("f")?,
        key: field("key").cloned(),
        value: field("value").cloned().unwrap_or(Edn::Nil),
        error: field("error").or(field("exception")).map(|error| error.to_string().into()),
    }))
}
