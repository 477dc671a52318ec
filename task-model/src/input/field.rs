//! The columns of a task table, by the names that people give them.

use super::quantity::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Field {
    Name,
    Kind,
    Period,
    Cost,
    MinCost,
    Deadline,
    Priority,
    Jitter,
    Offset,
    Critical,
    Steps,
    Repeat,
    /// Text for people, which is passed over.
    Remark,
}

/// Each field's names, in lower case without spaces. The first is the one that messages use.
const NAMES: [(Field, &[&str]); 13] = [
    (Field::Name, &["name", "task", "taskname", "function", "thread", "message", "runnable"]),
    (Field::Kind, &["kind", "type", "tasktype", "interrupt", "isr", "irq"]),
    (
        Field::Period,
        &["period", "rate", "frequency", "freq", "interval", "cycletime", "mininterarrival", "t"],
    ),
    (
        Field::Cost,
        &[
            "cost",
            "wcet",
            "maxcost",
            "costmax",
            "wcetmax",
            "executiontime",
            "exectime",
            "runtime",
            "budget",
            "maxtime",
            "worstcaseexecutiontime",
            "c",
        ],
    ),
    (
        Field::MinCost,
        &["min_cost", "mincost", "costmin", "wcetmin", "bcet", "mintime", "bestcaseexecutiontime"],
    ),
    (Field::Deadline, &["deadline", "relativedeadline", "reldeadline", "dl", "d"]),
    (Field::Priority, &["priority", "prio", "pri"]),
    (Field::Jitter, &["jitter", "releasejitter", "maxjitter", "j"]),
    (Field::Offset, &["offset", "phase", "releaseoffset"]),
    (Field::Critical, &["critical", "criticalsection"]),
    (Field::Steps, &["steps", "body"]),
    (Field::Repeat, &["repeat"]),
    (Field::Remark, &["note", "notes", "comment", "comments", "description", "remark", "remarks"]),
];

impl Field {
    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }

    /// Every field's name, for a message.
    pub(super) fn all_names() -> String {
        NAMES.map(|(_, names)| names[0]).join(", ")
    }

    /// The field that an unknown heading seems meant to be. To pass over such a column could
    /// turn a miss into a pass.
    pub(super) fn resembling(heading: &str) -> Option<Self> {
        let word = words(heading).concat();
        let first = words(heading).into_iter().next()?;
        let is_near = |name: &&str| {
            let holds_it = name.len() >= 6 && word.contains(name) && !word.contains("criticality");
            let is_slip = |word: &str| {
                name.len() >= 6 && strsim::osa_distance(name, word) <= 1 + name.len() / 8
            };
            holds_it || is_slip(&word) || is_slip(&first)
        };
        let mut optional =
            NAMES.iter().filter(|(field, _)| (Self::MinCost..=Self::Repeat).contains(field));
        optional.find(|(_, names)| names.iter().any(is_near)).map(|(field, _)| *field)
    }
}

/// A column's heading or a TOML key, such as `WCET (us)` or `rate_hz`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Heading {
    pub(super) field: Field,
    pub(super) unit: Option<Unit>,
}

impl Heading {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let field = |words: &[String]| {
            let name = words.concat();
            NAMES.iter().find(|(_, names)| names.contains(&name.as_str())).map(|(field, _)| *field)
        };
        let words = words(text);
        if let Some(field) = field(&words) {
            return Some(Self { field, unit: None });
        }
        let (last, name) = words.split_last()?;
        let unit = Unit::parse(last).filter(|_| !text.contains("mHz"))?;
        let name = name.strip_suffix(&["in".to_owned()]).unwrap_or(name);
        let field = if name.is_empty() && matches!(unit, Unit::Hertz(_)) {
            Field::Period
        } else {
            field(name)?
        };
        Some(Self { field, unit: Some(unit) })
    }
}

/// The words of a heading in lower case, split at punctuation and where a capital begins one.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.chars() {
        let follows_word = spaced.chars().rev().take(2).filter(|c| c.is_lowercase()).count() == 2;
        if c.is_uppercase() && follows_word {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
