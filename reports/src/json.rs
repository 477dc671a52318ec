//! The JSON document: writing it, reading it back and describing it.

use std::collections::HashMap;

use evidence::{InputError, Report, SCHEMA};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The report as one JSON document.
pub fn json(report: &Report) -> String {
    printable(&serde_json::to_string_pretty(report).expect("a report's keys are all strings"))
}

/// The JSON Schema of that document.
#[cfg(feature = "files")]
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Report).as_value())
}

/// The same JSON in ASCII. It then holds no C1 control for a terminal to obey, and wherever it is
/// cut off, it is still text whose reader can say so.
pub(crate) fn printable(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if character < '\x7f' {
            escaped.push(character);
        } else {
            let mut units = [0; 2];
            let units = character.encode_utf16(&mut units).iter();
            escaped.extend(units.map(|unit| format!("\\u{unit:04x}")));
        }
    }
    escaped + "\n"
}

/// Reads a report that this or an earlier release wrote.
pub fn parse(text: &str) -> Result<Report, InputError> {
    identify(text)?;
    let mut report: Report =
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(
            |fault| at(text, fault.inner(), &format!("a damaged report: at `{}`", fault.path())),
        )?;
    if let Some(shard) = report.shard.filter(|shard| !(1..=shard.count).contains(&shard.index)) {
        return Err(InputError::new(format!("a damaged report: there is no shard {shard}")));
    }
    // An edited file must not pass with a failure in it.
    report.verdict = report.checks.iter().map(|check| check.verdict).fold(report.verdict, Ord::max);
    Ok(report)
}

/// Refuses all but one whole JSON object that calls itself a report of a known schema.
fn identify(text: &str) -> Result<(), InputError> {
    #[derive(Deserialize)]
    struct Version {
        schema: u64,
    }
    let foreign = |why: &str| Err(InputError::new(format!("not a qverify report: {why}")));

    let mut documents =
        serde_json::Deserializer::from_str(text).into_iter::<HashMap<String, IgnoredAny>>();
    let keys = match documents.next() {
        None => return foreign("the file is empty"),
        Some(Ok(keys)) => keys,
        Some(Err(fault)) if fault.is_eof() || ends_inside_a_number(text, &fault) => {
            let line = fault.line();
            let cause = format!("the file is cut off: its JSON ends, unfinished, at line {line}");
            return Err(InputError::new(cause));
        }
        Some(Err(fault)) if text.trim_start().starts_with('{') => {
            return Err(at(text, &fault, "not valid JSON"));
        }
        Some(Err(_)) => return foreign("it is not a JSON object; give a run's report.json"),
    };
    if keys.contains_key("saved_failure") {
        return foreign("it is a saved failure, which `qverify replay` reads");
    }
    if let Some(key) = ["schema", "checks"].into_iter().find(|key| !keys.contains_key(*key)) {
        return foreign(&format!("it has no `{key}` field"));
    }
    let rest = text[documents.byte_offset()..].trim_start();
    if !rest.is_empty() {
        let start = text.len() - rest.len();
        let cause = "more follows the end of the report; keep each report in a file of its own";
        return Err(InputError::at(start..start + 1, cause));
    }
    match serde_json::from_str(text) {
        Ok(Version { schema: 0 }) | Err(_) => foreign("its `schema` is not a version number"),
        Ok(Version { schema }) if schema > SCHEMA.into() => Err(InputError::new(format!(
            "the report has schema {schema}, and this release reads up to {SCHEMA}; update qverify"
        ))),
        Ok(_) => Ok(()),
    }
}

/// serde_json takes a last `2.` for a bad number, and not for the end of its input.
fn ends_inside_a_number(text: &str, fault: &serde_json::Error) -> bool {
    offset(text, fault) == text.len()
        && text.starts_with('{')
        && text.ends_with(['.', 'e', '+', '-'])
}

/// Just past the byte at fault.
fn offset(text: &str, fault: &serde_json::Error) -> usize {
    let lines = text.split_inclusive('\n').take(fault.line().saturating_sub(1));
    (lines.map(str::len).sum::<usize>() + fault.column()).min(text.len())
}

fn at(text: &str, fault: &serde_json::Error, context: &str) -> InputError {
    let end = offset(text, fault);
    InputError::at(end.saturating_sub(1)..end, crate::visible(&format!("{context}: {fault}")))
}
