//! fastlin's format: `# stack`, and then a method, a value, a start and an end on each line.

use std::io::BufRead;

use super::verb::Verb;
use super::{Lines, ReadError, agreed};
use crate::object::{Action, Clock, Object, ObjectHistory, Origin};

/// The value of a call that found the object empty.
const EMPTY: i128 = -1;
const SHAPE: &str = "a call must be a method, a value, a start and an end, such as `push 7 10 14`";

/// Whether a file that begins with this line is in this format.
pub(super) fn begins(line: &str) -> bool {
    let is_number = |word: &str| word.parse::<i128>().is_ok();
    line.starts_with('#')
        || fields(line).is_some_and(|[_, numbers @ ..]| numbers.into_iter().all(is_number))
}

pub(super) fn read(
    mut lines: Lines<impl BufRead>,
    asked: Option<Object>,
) -> Result<ObjectHistory, ReadError> {
    let mut object = asked;
    let mut has_calls = true;
    while let Some(comment) = lines.current().strip_prefix('#').filter(|_| has_calls) {
        if comment.contains('\r') {
            return Err(lines.refuse(SHAPE.to_owned()));
        }
        if let Ok(own) = comment.trim().parse() {
            object = Some(agreed(own, asked).map_err(|message| lines.refuse(message))?);
        }
        has_calls = lines.advance()?;
    }
    let Some(object) = object else {
        return Err(ReadError::of_file(
            "the file does not name its object; begin it with `# stack`, `# queue`, \
             `# priorityqueue` or `# set`, or give `--object`",
        ));
    };
    let mut history = ObjectHistory::new(object);
    history.about.clock = Clock::Doubled;
    if has_calls {
        lines.each(|line, number| match line.strip_prefix('#') {
            Some(comment) if comment.trim().parse::<Object>().is_ok() => {
                Err("a second header; give each history a file of its own".to_owned())
            }
            Some(_) => Ok(()),
            None => add(&mut history, line, number),
        })?;
    }
    Ok(history)
}

fn fields(line: &str) -> Option<[&str; 4]> {
    let mut words = line.split_ascii_whitespace();
    let fields = [words.next()?, words.next()?, words.next()?, words.next()?];
    words.next().is_none_or(|word| word.starts_with('#')).then_some(fields)
}

fn add(history: &mut ObjectHistory, line: &str, number: u32) -> Result<(), String> {
    let [method, value, start, end] = fields(line).ok_or(SHAPE)?;
    let whole: i128 =
        value.parse().map_err(|_| format!("the value is {value}; it must be a whole number"))?;
    let value = history.number(whole);
    let seen = (whole != EMPTY).then_some(value);
    let (method, is_true) = match method.split_once('_') {
        Some((method, answer)) if let Ok(answer) = answer.to_ascii_lowercase().parse() => {
            (method, Some(answer))
        }
        _ => (method, None),
    };
    let action = match (Verb::named(history.object(), method)?, is_true) {
        (Verb::Push, None) => {
            Action::Push(seen.ok_or("-1 means \"empty\" here, and cannot go in")?)
        }
        (Verb::Pop, None) => Action::Pop(seen),
        (Verb::Peek, None) => Action::Peek(seen),
        (Verb::Insert, _) => Action::Insert(value, is_true.or(Some(true))),
        (Verb::Remove, _) => Action::Remove(value, is_true.or(Some(true))),
        (Verb::Contains, Some(is_there)) => Action::Contains(value, is_there),
        (Verb::Contains, None) => {
            return Err("write `contains_true` or `contains_false`".to_owned());
        }
        _ => return Err("fastlin's format has no such call".to_owned()),
    };
    let (start, end) = (time("start", start)?, time("end", end)?);
    // A call that ends as another starts precedes it.
    let (start, end) =
        if start < end { (2 * start + 1, 2 * end - 1) } else { (2 * start, 2 * end) };
    history.add(Origin { line: number, thread: None, key: None }, action, start, Some(end))
}

fn time(field: &str, word: &str) -> Result<u64, String> {
    let time = word.parse::<i64>().ok().and_then(|time| u64::try_from(time).ok());
    time.ok_or_else(|| {
        format!("the {field} is {word}; it must be a whole number from 0, below 2^63")
    })
}
