use std::ops::Range;

/// Why a user's file was refused, and where. The command line shows it against the file's text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct InputError {
    /// The cause, with the field's name and the way to mend it.
    pub message: String,
    /// The bytes of the text that are at fault, unless it is the file as a whole.
    pub span: Option<Range<usize>>,
}

impl InputError {
    /// A fault of the file as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None }
    }

    /// A fault in these bytes of the text.
    pub fn at(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), span: Some(span) }
    }

    /// A fault on one line of `text`, counted from 1.
    pub fn on_line(text: &str, line: usize, message: impl Into<String>) -> Self {
        let mut lines = text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
        let length = lines.next().map_or(0, |line| line.trim_end().len());
        Self::at(start..start + length, message)
    }

    /// The line of `text`, counted from 1, on which the fault starts.
    pub fn line(&self, text: &str) -> Option<usize> {
        let start = self.span.as_ref()?.start;
        Some(1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_spanned_without_its_ending() {
        let text = "one\r\ntwo\r\nthree";
        let error = InputError::on_line(text, 2, "bad");
        assert_eq!(error.line(text), Some(2));
        assert_eq!(&text[error.span.unwrap()], "two");
    }
}
