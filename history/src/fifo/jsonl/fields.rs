//! The lines of a file as JSON gives them, before their fields are checked against each other.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, Visitor};

/// One call.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, expecting = "a call in braces")]
pub(super) struct Fields<'a> {
    #[serde(borrow)]
    pub(super) thread: Scalar<'a>,
    pub(super) op: Scalar<'a>,
    pub(super) result: Scalar<'a>,
    pub(super) value: Scalar<'a>,
    pub(super) evicted: Scalar<'a>,
    pub(super) start: Scalar<'a>,
    pub(super) end: Scalar<'a>,
    /// Only a header has one.
    pub(super) capacity: Scalar<'a>,
}

/// The value of one field.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Scalar<'a> {
    #[default]
    Absent,
    Null,
    Bool(bool),
    Whole(u64),
    Negative(i64),
    /// A number with a fraction or an exponent, or beyond 64 bits.
    Inexact(f64),
    Text(Cow<'a, str>),
}

impl Scalar<'_> {
    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Self::Absent | Self::Null)
    }

    /// The meaning of whichever of `words` this is, in any letter case.
    #[inline]
    pub(crate) fn word<T: Copy>(&self, field: &str, words: &[(&str, T)]) -> Result<T, String> {
        if let Self::Text(text) = self
            && let Some((_, meaning)) =
                words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim_ascii()))
        {
            return Ok(*meaning);
        }
        Err(self.refuse_word(field, words))
    }

    #[cold]
    fn refuse_word<T>(&self, field: &str, words: &[(&str, T)]) -> String {
        let words: Vec<String> = words.iter().map(|(word, _)| format!("{word:?}")).collect();
        self.refuse(field, &format!("one of {}", words.join(", ")))
    }

    /// The message that says that `field` should have been `wanted`.
    #[cold]
    pub(crate) fn refuse(&self, field: &str, wanted: &str) -> String {
        match self {
            Self::Absent => format!("`{field}` is missing; it must be {wanted}"),
            _ => format!("`{field}` is {self}; it must be {wanted}"),
        }
    }
}

/// As JSON.
impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent | Self::Null => f.write_str("null"),
            Self::Bool(answer) => answer.fmt(f),
            Self::Whole(number) => number.fmt(f),
            Self::Negative(number) => number.fmt(f),
            Self::Inexact(number) => write!(f, "{number:?}"),
            Self::Text(text) => serde_json::Value::from(text.as_ref()).fmt(f),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Scalar<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarVisitor)
    }
}

struct ScalarVisitor;

impl<'de> Visitor<'de> for ScalarVisitor {
    type Value = Scalar<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or a string")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Scalar::Null)
    }

    fn visit_bool<E: Error>(self, answer: bool) -> Result<Self::Value, E> {
        Ok(Scalar::Bool(answer))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Scalar::Whole(number))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Scalar::Negative(number))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Scalar::Inexact(number))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Scalar::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Scalar::Text(Cow::Owned(text.to_owned())))
    }
}
