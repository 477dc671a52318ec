use std::io::{self, BufRead};

use super::ReadError;

/// A file, one line at a time, so that a long one never has to be in memory beside its calls.
pub(super) struct Lines<R> {
    input: R,
    line: String,
    number: u32,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, line: String::new(), number: 0 }
    }

    /// Moves to the next line that is not blank, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool, ReadError> {
        loop {
            self.line.clear();
            if !self.append()? {
                return Ok(false);
            }
            if !self.current().is_empty() {
                return Ok(true);
            }
        }
    }

    fn append(&mut self) -> Result<bool, ReadError> {
        self.number = self.number.saturating_add(1);
        match self.input.read_line(&mut self.line) {
            Ok(length) => Ok(length > 0),
            Err(cause) if cause.kind() == io::ErrorKind::InvalidData => Err(ReadError::on_line(
                self.number,
                "this is not UTF-8 text; save the file as UTF-8",
            )),
            Err(cause) => Err(ReadError::of_file(cause.to_string())),
        }
    }

    /// The line, without the space around it.
    pub(super) fn current(&self) -> &str {
        self.line.trim_ascii()
    }

    pub(super) fn number(&self) -> u32 {
        self.number
    }

    /// Calls `read` on this line and each later one that is not blank, with its number.
    pub(super) fn each(
        mut self,
        mut read: impl FnMut(&str, u32) -> Result<(), String>,
    ) -> Result<(), ReadError> {
        loop {
            read(self.current(), self.number).map_err(|message| self.refuse(message))?;
            if !self.advance()? {
                return Ok(());
            }
        }
    }

    /// The error that points at this line.
    pub(super) fn refuse(&self, mut message: String) -> ReadError {
        if self.current().contains('\r') {
            message = "lines must end in LF or CRLF, not in CR alone".to_owned();
        }
        ReadError::on_line(self.number, message).quoting(&self.line, self.number)
    }

    /// The whole text, with the lines before this one left blank.
    pub(super) fn into_text(mut self) -> Result<String, ReadError> {
        self.line.insert_str(0, &"\n".repeat(self.number as usize - 1));
        while self.append()? {}
        Ok(self.line)
    }
}
