//! Answers from a child process: lines of JSON, among whatever else the checked code prints.

use std::io::{self, BufRead, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

const MARK: &str = "\u{1e}qverify:";

/// Writes an answer to standard output. With nobody left to read it, the process ends.
pub(crate) fn answer(answer: &impl Serialize) {
    let json = serde_json::to_string(answer).expect("an answer is plain data");
    if writeln!(io::stdout(), "{MARK}{json}").is_err() {
        std::process::exit(0);
    }
}

/// The answers in a child's output, until that ends.
pub fn answers<T: DeserializeOwned>(
    output: impl BufRead,
) -> impl Iterator<Item = serde_json::Result<T>> {
    output.split(b'\n').map_while(Result::ok).filter_map(|line| {
        let line = String::from_utf8_lossy(&line);
        line.split_once(MARK).map(|(_, json)| serde_json::from_str(json))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_found_among_other_output() {
        let output =
            [b"\xff noise\nhalf a line", format!("{MARK}1\n2\n{MARK}3").as_bytes()].concat();
        assert_eq!(answers::<u8>(&output[..]).flatten().collect::<Vec<_>>(), [1, 3]);
    }
}
