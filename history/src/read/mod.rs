//! Reads a history in any of the formats, which its first line tells apart.

mod edn;
mod fastlin;
mod jepsen;
mod jsonl;
mod lines;
mod log;
mod verb;

use std::io::BufRead;

use self::lines::Lines;
use crate::History;
use crate::object::{Object, ObjectHistory};

/// What a file leaves unsaid.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The kind of object, for a file that names none. By default it is a queue.
    pub object: Option<Object>,
    /// Whether Jepsen's `:fail` with no `:error` is a result to check: a compare-and-set that found
    /// another value, or a pop that found nothing. Jepsen itself says only that it had no effect.
    pub check_failed: bool,
}

/// The history that a file holds.
#[derive(Clone, Debug)]
pub enum Recorded {
    /// A queue in JSON Lines, which may be bounded, evict and be closed.
    Fifo(History),
    /// Any other.
    Object(ObjectHistory),
}

/// Why a file was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    /// The cause, and the way to mend it.
    pub message: String,
    /// The line at fault, counted from 1, unless it is the file as a whole.
    pub line: Option<u32>,
    /// The text of that line, if it is still at hand.
    pub text: Option<String>,
}

impl ReadError {
    fn of_file(message: impl Into<String>) -> Self {
        Self { message: message.into(), line: None, text: None }
    }

    fn on_line(line: u32, message: impl Into<String>) -> Self {
        Self { line: Some(line), ..Self::of_file(message) }
    }

    /// The same error with its line of `text`, which begins with line `first`.
    fn quoting(self, text: &str, first: u32) -> Self {
        let line = self.line.and_then(|line| text.lines().nth(line.checked_sub(first)? as usize));
        Self { text: line.map(str::to_owned), ..self }
    }
}

/// Reads UTF-8 text in qverify's JSON Lines, Jepsen's EDN or log lines, or fastlin's format.
///
/// ```
/// use history::{Budget, Judgement, ReadOptions, Recorded};
///
/// let file = "# stack\npush 1 1 2\npush 2 3 4\npop 2 5 6\n";
/// let Recorded::Object(mut stack) = history::read(file.as_bytes(), ReadOptions::default())? else {
///     panic!("only a queue in JSON Lines is read otherwise")
/// };
/// assert_eq!(stack.judge(Budget::default()), Judgement::Linearizable);
/// # Ok::<(), history::ReadError>(())
/// ```
pub fn read(input: impl BufRead, options: ReadOptions) -> Result<Recorded, ReadError> {
    let mut lines = Lines::new(input);
    if !lines.advance()? {
        return Err(ReadError::of_file("the file is empty"));
    }
    let first = lines.current();
    let inner = first.trim_start_matches(['[', '(', '{', ' ', '\t']);
    let is_bracketed = inner.len() < first.len();
    let is_edn = if is_bracketed {
        inner.is_empty() || inner.starts_with([':', '#', ';', ']', ')'])
    } else {
        first.starts_with(';') || first.starts_with("#jepsen.") || first.starts_with("#knossos.")
    };
    let history = if first == "{"
        || first.starts_with('{') && !is_edn
        || is_bracketed && inner.starts_with('"')
    {
        return jsonl::read(lines, options.object);
    } else if is_edn {
        edn::read(lines, options)?
    } else if fastlin::begins(first) {
        fastlin::read(lines, options.object)?
    } else {
        log::read(lines, options)?
    };
    Ok(Recorded::Object(history))
}

/// The kind of object of a file that names `own`, if the user agrees.
fn agreed(own: Object, asked: Option<Object>) -> Result<Object, String> {
    match asked {
        Some(asked) if asked != own => {
            Err(format!("the file says that it is of {own}, but `--object` says {}", asked.name()))
        }
        _ => Ok(own),
    }
}
