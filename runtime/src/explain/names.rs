//! The names of atomics and of calls, as the source has them.

use std::cell::RefCell;

use explorer::LocationId;
use rustc_hash::FxHashMap;

use crate::execution::Place;
use crate::sources::Sources;

/// A longer receiver is cut to its end.
const LONGEST_NAME: usize = 40;

pub(super) struct Names<'a> {
    sources: &'a RefCell<Sources>,
    /// The locations that go by each name. A second one is `name#2`.
    owners: FxHashMap<String, Vec<LocationId>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(sources: &'a RefCell<Sources>) -> Self {
        Self { sources, owners: FxHashMap::default() }
    }

    /// The function or method that is called at a place, such as `lock`.
    pub(super) fn callee(&self, place: &Place) -> Option<String> {
        callee(self.sources.borrow_mut().split(place)?.1).map(str::to_owned)
    }

    /// The receiver of the method that is called at a place, such as `self.head`.
    pub(super) fn receiver(&self, place: &Place) -> Option<String> {
        receiver(self.sources.borrow_mut().split(place)?.0)
    }

    pub(super) fn atomic(&mut self, place: Option<&Place>, location: LocationId) -> String {
        let name =
            place.and_then(|place| self.receiver(place)).unwrap_or_else(|| "atomic".to_owned());
        let owners = self.owners.entry(name.clone()).or_default();
        if !owners.contains(&location) {
            owners.push(location);
        }
        match owners.iter().position(|&owner| owner == location) {
            Some(index @ 1..) => format!("{name}#{}", index + 1),
            _ => name,
        }
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn callee(text: &str) -> Option<&str> {
    let (path, rest) = text.split_at(text.find(|it| !is_word(it) && it != ':' && it != '!')?);
    let path = path.trim_end_matches(':');
    Some(path).filter(|path| !path.is_empty() && rest.starts_with(['(', '<']))
}

/// The expression before the dot that `text` ends in.
fn receiver(text: &str) -> Option<String> {
    let (mut name, mut depth) = (Vec::new(), 0);
    for character in text.strip_suffix('.')?.chars().rev() {
        match character {
            ')' | ']' => depth += 1,
            '(' | '[' if depth > 0 => depth -= 1,
            // A chain of calls may go on in the next line.
            _ if character.is_whitespace() && matches!(name.last(), None | Some('.')) => continue,
            _ if depth > 0 || is_word(character) || matches!(character, '.' | ':') => {}
            _ => break,
        }
        if name.len() == LONGEST_NAME {
            name.push('…');
            break;
        }
        name.push(character);
    }
    Some(name.into_iter().rev().collect::<String>()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receiver_is_the_expression_before_the_dot() {
        for (before, name) in [
            ("let a = self.head.", Some("self.head")),
            ("if !slots[i + 1].stamp.", Some("slots[i + 1].stamp")),
            ("x = f(unsafe { (*node).next.", Some("(*node).next")),
            ("match self\n    .state\n    .", Some("self.state")),
            ("fence", None),
        ] {
            assert_eq!(receiver(before).as_deref(), name, "{before}");
        }
    }

    #[test]
    fn a_callee_is_the_path_before_the_parenthesis() {
        assert_eq!(callee("thread::spawn(|| ())"), Some("thread::spawn"));
        assert_eq!(callee("fetch_add(1, Relaxed)"), Some("fetch_add"));
        assert_eq!(callee("}\n"), None);
    }
}
