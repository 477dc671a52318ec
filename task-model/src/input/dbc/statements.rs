//! Splits a DBC file into the statements that bear on timing, with their places.

use std::ops::Range;

use evidence::InputError;

/// A keyword with what follows it. Strings are without their quotes, and punctuation is left out.
pub(super) struct Statement<'a> {
    pub(super) words: Vec<&'a str>,
    pub(super) span: Range<usize>,
}

impl Statement<'_> {
    pub(super) fn fault(&self, message: impl Into<String>) -> InputError {
        InputError::at(self.span.clone(), message)
    }
}

const KEYWORDS: [&str; 5] = ["BO_", "BS_", "BA_", "BA_DEF_", "BA_DEF_DEF_"];

/// Whether a line defines a frame, as in `BO_ 16 Torque: 8 Engine`.
pub(super) fn is_frame(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next() == Some("BO_")
        && words.next().is_some_and(|id| id.starts_with(|c: char| c.is_ascii_digit()))
        && line.contains(':')
}

/// A statement runs to a semicolon or to the end of its line. Strings, and lists that end a line
/// in a comma, may go on over several.
pub(super) fn split(text: &str) -> Result<Vec<Statement<'_>>, InputError> {
    let (mut statements, mut words) = (Vec::new(), Vec::new());
    let (mut at, mut span, mut is_in_list) = (0, 0..0, false);
    loop {
        let rest = &text[at..];
        let next = rest.chars().next().unwrap_or(';');
        let is_plain = |c: char| c.is_whitespace() || ":,".contains(c);
        let (word, length) = match next {
            _ if next == ';' || ("\r\n".contains(next) && !is_in_list) => {
                // A keyword alone is an entry of the list under `NS_`.
                if words.len() > 1 {
                    statements.push(Statement { words: words.clone(), span: span.clone() });
                }
                words.clear();
                (None, 1)
            }
            '"' => string(text, at).map(|inner| (Some(inner), inner.len() + 2))?,
            _ if rest.starts_with("//") => (None, rest.find(['\r', '\n']).unwrap_or(rest.len())),
            _ if is_plain(next) => (None, next.len_utf8()),
            _ => {
                let length = rest.find(|c| is_plain(c) || "\";".contains(c)).unwrap_or(rest.len());
                (Some(&rest[..length]), length)
            }
        };
        if rest.is_empty() {
            return Ok(statements);
        }
        match (word, words.first()) {
            (Some(word), None) => (words, span) = (vec![word], at..at + length),
            (Some(word), Some(keyword)) if KEYWORDS.contains(keyword) => {
                words.push(word);
                span.end = at + length;
            }
            _ => {}
        }
        let is_definition = words.first() == Some(&"BA_DEF_");
        is_in_list = is_definition && (next == ',' || (is_in_list && next.is_whitespace()));
        at += length;
    }
}

/// What the string that opens at `start` holds. It must not swallow a frame or an attribute.
fn string(text: &str, start: usize) -> Result<&str, InputError> {
    let rest = &text[start + 1..];
    let end = rest.match_indices('"').find(|&(at, _)| !rest[..at].ends_with('\\'));
    let is_statement = |line: &str| is_frame(line) || line.trim() == "BA_";
    let inner = end.map(|(at, _)| &rest[..at]);
    inner.filter(|inner| !inner.split(['\r', '\n']).skip(1).any(is_statement)).ok_or_else(|| {
        InputError::at(start..start + 1, "this quote is not closed, and would swallow what follows")
    })
}
