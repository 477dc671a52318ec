//! JSON values as places in their text.
//!
//! serde_json checks the syntax and finds where each value ends. Values are not converted until
//! they are asked for, so a fault can be pointed at, and an ignored key may hold anything.

use std::ops::{Range, RangeInclusive};

use evidence::InputError;
use serde::de::IgnoredAny;

/// One value of a well-formed document.
#[derive(Clone)]
pub(super) struct Node<'a> {
    text: &'a str,
    span: Range<usize>,
    /// Such as `messages[3].seq`; empty for the document.
    path: String,
}

impl<'a> Node<'a> {
    pub(super) fn document(text: &'a str) -> Result<Self, InputError> {
        if let Err(cause) = serde_json::from_str::<IgnoredAny>(text) {
            let lines = text.split_inclusive('\n').take(cause.line().saturating_sub(1));
            let end = (lines.map(str::len).sum::<usize>() + cause.column()).min(text.len());
            return Err(InputError::at(end.saturating_sub(1)..end, format!("not JSON: {cause}")));
        }
        let span = text.len() - text.trim_start().len()..text.trim_end().len();
        Ok(Self { text, span, path: String::new() })
    }

    /// A fault of this value.
    pub(super) fn fault(&self, problem: impl std::fmt::Display) -> InputError {
        let name = if self.path.is_empty() { "the document" } else { &self.path };
        // An object or array is pointed at by its bracket, since it may fill the screen.
        let length = if self.source().starts_with(['{', '[']) { 1 } else { self.span.len() };
        InputError::at(self.span.start..self.span.start + length, format!("{name} {problem}"))
    }

    /// The values of these keys of an object, each of which it must have once.
    pub(super) fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Self; N], InputError> {
        if !self.source().starts_with('{') {
            return Err(self.fault("must be an object"));
        }
        let mut found = [const { None }; N];
        let mut children = self.children();
        while let (Some(key), Some(span)) = (children.next(), children.next()) {
            let key = serde_json::from_str::<String>(&self.text[key]).unwrap_or_default();
            let Some(index) = keys.iter().position(|wanted| *wanted == key) else { continue };
            let path = if self.path.is_empty() { key } else { format!("{}.{key}", self.path) };
            let value = Self { text: self.text, span, path };
            if found[index].is_some() {
                return Err(value.fault("is given twice"));
            }
            found[index] = Some(value);
        }
        match found.iter().position(Option::is_none) {
            Some(index) => Err(self.fault(format_args!("has no {}", keys[index]))),
            None => Ok(found.map(|value| value.expect("none is missing"))),
        }
    }

    pub(super) fn items(&self) -> Result<impl Iterator<Item = Self>, InputError> {
        if !self.source().starts_with('[') {
            return Err(self.fault("must be an array"));
        }
        Ok(self.children().enumerate().map(|(index, span)| Self {
            text: self.text,
            span,
            path: format!("{}[{index}]", self.path),
        }))
    }

    /// An integer as written: `1.0`, `1e2` and `"1"` are none.
    pub(super) fn integer(&self, range: RangeInclusive<i32>) -> Result<i32, InputError> {
        self.source().parse().ok().filter(|value| range.contains(value)).ok_or_else(|| {
            self.fault(format_args!("must be an integer from {} to {}", range.start(), range.end()))
        })
    }

    pub(super) fn is_string(&self, wanted: &str) -> bool {
        serde_json::from_str::<String>(self.source()).is_ok_and(|string| string == wanted)
    }

    fn source(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    /// An array's items, or an object's keys and values in turn.
    fn children(&self) -> impl Iterator<Item = Range<usize>> {
        let inside = &self.text[..self.span.end - 1];
        let mut end = self.span.start + 1;
        std::iter::from_fn(move || {
            let rest = inside[end..].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            values.next()?.expect("the document is well formed");
            let start = inside.len() - rest.len();
            end = start + values.byte_offset();
            Some(start..end)
        })
    }
}
