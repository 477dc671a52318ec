//! The checked code's files, where they can still be read.

use rustc_hash::FxHashMap;

use crate::execution::Place;

/// A longer line of source is cut to its start.
const LONGEST_LINE: usize = 200;

#[derive(Default)]
pub(crate) struct Sources {
    files: FxHashMap<String, File>,
}

struct File {
    text: String,
    line_starts: Vec<usize>,
}

impl File {
    fn read(path: &str) -> Self {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let later_starts = text.match_indices('\n').map(|(end, _)| end + 1);
        Self { line_starts: std::iter::once(0).chain(later_starts).collect(), text }
    }
}

impl Sources {
    /// The text of a place's file, and where in it the place's line starts.
    fn find(&mut self, place: &Place) -> Option<(&str, usize)> {
        let file = self.files.entry(place.file.clone()).or_insert_with(|| File::read(&place.file));
        Some((&file.text, *file.line_starts.get(place.line.checked_sub(1)? as usize)?))
    }

    /// The line of source at a place.
    pub(crate) fn line(&mut self, place: &Place) -> Option<String> {
        let (text, line_start) = self.find(place)?;
        Some(text[line_start..].lines().next()?.trim().chars().take(LONGEST_LINE).collect())
    }

    /// The text of a file before and from a place.
    pub(crate) fn split(&mut self, place: &Place) -> Option<(&str, &str)> {
        let (text, line_start) = self.find(place)?;
        let (column, _) =
            text[line_start..].char_indices().nth(place.column.checked_sub(1)? as usize)?;
        Some(text.split_at(line_start + column))
    }

    /// Whether the call at a place has a memory ordering among its arguments, by its name.
    pub(crate) fn names_an_ordering(&mut self, place: &Place) -> bool {
        const NAMES: [&str; 5] = ["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"];
        let arguments = self.split(place).and_then(|(_, call)| arguments(call)).unwrap_or_default();
        arguments.split(|it: char| !it.is_alphanumeric()).any(|word| NAMES.contains(&word))
    }
}

/// What stands between the first parenthesis and its partner.
fn arguments(call: &str) -> Option<&str> {
    let (_, rest) = call.split_once('(')?;
    let mut depth = 1;
    let end = rest.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    })?;
    Some(&rest[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_end_at_the_partner_of_the_first_parenthesis() {
        assert_eq!(
            arguments("store(\n next(a),\n order) + f(Relaxed)"),
            Some("\n next(a),\n order")
        );
        assert_eq!(arguments("load(order"), None);
    }
}
