//! A column's heading or a TOML key: its field, its unit, and what it says of priorities.

use super::MostUrgent;
use super::field::{Field, LEAST, MOST, is_one_of};
use super::quantity::Unit;

/// What the heading of a priority column says about its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Legend {
    /// Such as `higher is more urgent`.
    End(MostUrgent),
    /// Such as `7 = highest`. Which end that is depends on the numbers below it.
    Example { number: i64, is_urgent: bool },
}

/// A column's heading or a TOML key, such as `WCET (us)` or `rate_hz`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Heading {
    pub(super) field: Field,
    pub(super) unit: Option<Unit>,
    pub(super) legend: Option<Legend>,
}

/// The most characters of a heading that is worth trying to understand.
const LONGEST: usize = 200;

const SMALL: &str = "low lower lowest small smaller smallest";
const LARGE: &str = "high higher highest large larger largest big bigger biggest greater greatest";
const URGENT: &str = "high higher highest most more top first urgent important wins";
const NOT_URGENT: &str = "low lower lowest least less last idle";
/// The other words of a legend.
const LEGEND_FILLERS: &str =
    "is are means the a number numbers value values priority prio runs run goes has have to";

impl Heading {
    pub(super) fn of(field: Field) -> Self {
        Self { field, unit: None, legend: None }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        // A share, as in `core %`, is no field.
        if text.len() > LONGEST || (text.contains('%') && words(text) == ["core"]) {
            return None;
        }
        let all = words(text);
        // `min` is a minute only where it cannot mean the least.
        let whole =
            Field::named(&all).filter(|&field| field != Field::Period || !ends_in_minutes(text));
        if let Some(field) = whole {
            return Some(Self::of(field));
        }
        if let Some(legend) = priority_legend(&all) {
            return Some(Self { legend, ..Self::of(Field::Priority) });
        }
        let (name, unit) = without_unit(text)?;
        let is_only = |list: &str| matches!(&name[..], [word] if is_one_of(list, word));
        let field = match unit {
            Some(Unit::Hertz(_)) if name.is_empty() => Field::Rate,
            Some(Unit::Nanoseconds(_)) if is_only(MOST) => Field::Cost,
            Some(Unit::Nanoseconds(_)) if is_only(LEAST) => Field::MinCost,
            _ => Field::named(&name).filter(|field| field.is_time() || !field.is_of_systems())?,
        };
        Some(Self { unit, ..Self::of(field) })
    }

    /// Whether a heading that names no field plainly cannot change the answer.
    pub(super) fn is_descriptive(text: &str) -> bool {
        let name = without_unit(text).map_or_else(|| words(text), |(name, _)| name);
        let is_share = text.contains('%') && name.iter().all(|word| word == "cpu");
        text == "#" || is_share || (text.len() <= LONGEST && Field::is_descriptive(&name))
    }

    /// The field that an unknown heading seems meant to be.
    pub(super) fn resembles(text: &str) -> Option<Field> {
        (text.len() <= LONGEST).then(|| Field::resembling(&words(text)))?
    }
}

impl Legend {
    /// The urgent end, given the least and the greatest number in the column.
    pub(super) fn end(self, least: i64, greatest: i64) -> Option<MostUrgent> {
        let (number, is_urgent) = match self {
            Self::End(end) => return Some(end),
            Self::Example { number, is_urgent } => (number, is_urgent),
        };
        let is_small = number <= least.max(1) && number < greatest;
        (is_small || number >= greatest).then_some(end(is_small, is_urgent))
    }
}

fn end(is_small: bool, is_urgent: bool) -> MostUrgent {
    if is_small == is_urgent { MostUrgent::Lowest } else { MostUrgent::Highest }
}

fn ends_in_minutes(text: &str) -> bool {
    words(text).last().is_some_and(|last| last == "min")
}

/// The words of a heading that ends in a unit, and that unit. Ticks have the table's own.
pub(super) fn without_unit(text: &str) -> Option<(Vec<String>, Option<Unit>)> {
    let mut name = words(text);
    let last = name.pop()?;
    let unit = match last.as_str() {
        "tick" | "ticks" => None,
        _ => Some(Unit::parse(&last).filter(|_| !text.contains("mHz"))?),
    };
    name.pop_if(|word| word == "in");
    Some((name, unit))
}

/// If these words head a column of priorities and say more than that, what they say.
fn priority_legend(words: &[String]) -> Option<Option<Legend>> {
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // The lowest identifier wins a CAN bus.
        ["can" | "arbitration", "id" | "identifier"] | ["canid"] => {
            return Some(Some(Legend::End(MostUrgent::Lowest)));
        }
        [system, "priority" | "prio"] | ["priority" | "prio", system] => {
            if let Ok(rtos) = system.parse::<super::Rtos>() {
                return Some(rtos.most_urgent_interrupt().map(Legend::End));
            }
        }
        _ => {}
    }
    let at = words.iter().position(|word| is_one_of("priority prio pri", word))?;
    Field::named(&words[..=at]).filter(|&field| field == Field::Priority)?;
    let said: Vec<&str> = words[at + 1..].iter().map(String::as_str).collect();
    let is_known = |word: &&str| {
        [SMALL, LARGE, URGENT, NOT_URGENT, LEGEND_FILLERS, "hex"].iter().any(|l| is_one_of(l, word))
            || word.parse::<i64>().is_ok()
    };
    said.iter().all(is_known).then(|| legend(&said))
}

fn legend(said: &[&str]) -> Option<Legend> {
    let urgency = |words: &[&str]| {
        let word = words.iter().find(|w| is_one_of(URGENT, w) || is_one_of(NOT_URGENT, w))?;
        Some(is_one_of(URGENT, word))
    };
    let numbers: Vec<i64> = said.iter().filter_map(|word| word.parse().ok()).collect();
    let sizes = said.iter().filter(|word| is_one_of(SMALL, word) || is_one_of(LARGE, word)).count();
    match numbers[..] {
        [number] if sizes <= 1 => {
            return Some(Legend::Example { number, is_urgent: urgency(said)? });
        }
        // As in `1 = high, 5 = low`.
        [first, second] if sizes == 2 => {
            return Some(Legend::End(end(first < second, urgency(said)?)));
        }
        _ => {}
    }
    let at = said.iter().position(|word| is_one_of(SMALL, word) || is_one_of(LARGE, word))?;
    // `highest first` and `high to low` may be about the order of the rows, and `highest priority`
    // is not about a number.
    let is_about_rows = matches!(said[at..], [word, "first"] if word.ends_with("est"))
        || said.contains(&"to")
        || matches!(said.get(at + 1), Some(&("priority" | "prio")));
    let is_urgent = urgency(&said[at + 1..]).filter(|_| !is_about_rows)?;
    Some(Legend::End(end(is_one_of(SMALL, said[at]), is_urgent)))
}

/// The words of a heading in lower case, split at punctuation and where a capital begins one.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.replace("FreeRTOS", "freertos").chars().take(LONGEST) {
        let follows_word = spaced.chars().rev().take(2).filter(|c| c.is_lowercase()).count() == 2;
        if c.is_uppercase() && follows_word {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
