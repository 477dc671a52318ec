//! A short cut through the lines that recorders write, which halves the time to read a history.
//!
//! It knows only a call's own fields, whole numbers and strings without escapes. It leaves every
//! other line, and so every error, to `serde_json`.

use std::borrow::Cow;

use super::fields::{Fields, Scalar};

/// Fills in `fields`, which must be blank, if `line` is of the simple kind.
pub(super) fn simple_call<'a>(line: &'a str, fields: &mut Fields<'a>) -> Option<()> {
    let mut rest = line.as_bytes().strip_prefix(b"{")?;
    loop {
        let (field, after) = match skip_space(rest) {
            text if let Some(after) = text.strip_prefix(br#""op":"#) => (&mut fields.op, after),
            text if let Some(after) = text.strip_prefix(br#""end":"#) => (&mut fields.end, after),
            text if let Some(after) = text.strip_prefix(br#""start":"#) => {
                (&mut fields.start, after)
            }
            text if let Some(after) = text.strip_prefix(br#""value":"#) => {
                (&mut fields.value, after)
            }
            text if let Some(after) = text.strip_prefix(br#""thread":"#) => {
                (&mut fields.thread, after)
            }
            text if let Some(after) = text.strip_prefix(br#""result":"#) => {
                (&mut fields.result, after)
            }
            text => (&mut fields.evicted, text.strip_prefix(br#""evicted":"#)?),
        };
        if !matches!(field, Scalar::Absent) {
            return None;
        }
        let (scalar, after) = match skip_space(after) {
            [b'"', text @ ..] => {
                let length = text.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
                let content = &line[line.len() - text.len()..][..length];
                (Scalar::Text(Cow::Borrowed(content)), text[length..].strip_prefix(b"\"")?)
            }
            text => whole(text)?,
        };
        *field = scalar;
        match after {
            [b',', more @ ..] => rest = more,
            b"}" => return Some(()),
            _ => return None,
        }
    }
}

fn skip_space(text: &[u8]) -> &[u8] {
    text.strip_prefix(b" ").unwrap_or(text)
}

fn whole(mut text: &[u8]) -> Option<(Scalar<'static>, &[u8])> {
    if !matches!(text, [b'1'..=b'9', ..] | [b'0', b',' | b'}', ..]) {
        return None;
    }
    let mut number: u64 = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        number = number.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
        text = rest;
    }
    Some((Scalar::Whole(number), text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_it_accepts_serde_reads_the_same() {
        let line =
            r#"{"thread": 0,"op":"push", "value":18446744073709551615,"evicted":"é","end":10}"#;
        let alphabet: Vec<char> = "{}\":, \t\\09-.eé".chars().collect();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut letters: Vec<char> = line.chars().collect();
            for _ in 0..rng.u8(1..3) {
                let at = rng.usize(..letters.len());
                let new = rng.bool().then(|| alphabet[rng.usize(..alphabet.len())]);
                letters.splice(at..at + rng.usize(..2), new);
            }
            let line: String = letters.into_iter().collect();
            let mut fields = Fields::default();
            if simple_call(&line, &mut fields).is_some() {
                assert_eq!(serde_json::from_str::<Fields>(&line).ok(), Some(fields), "{line}");
                accepted += 1;
            }
        }
        assert!((1000..19_000).contains(&accepted), "{accepted}");
    }
}
