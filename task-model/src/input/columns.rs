//! What each column of a task table is. One that is not understood could turn a miss into a pass,
//! so it is refused unless it plainly cannot.

use std::collections::BTreeSet;

use evidence::InputError;

use super::Settings;
use super::field::Field;
use super::grid::{Row, is_blank};
use super::heading::{Heading, words};
use super::quantity::is_quantity;

/// The meaning of each column, or none for one that is passed over.
pub(super) type Columns = Vec<Option<Heading>>;

/// Words in the headings of columns that other tools have, and how to say the same here.
const SUBSTITUTES: [(&str, &str); 9] = [
    ("block", "the heading `blocking` for the longest that a job is held up"),
    ("cpu", "the heading `core` if it says where a task runs"),
    ("policy", "--policy"),
    ("preempt", "--preemptive"),
    ("mutex", "`lock NAME TIME; unlock NAME` in a `steps` column"),
    ("lock", "`lock NAME TIME; unlock NAME` in a `steps` column"),
    ("resource", "`lock NAME TIME; unlock NAME` in a `steps` column"),
    ("latency", "the heading `deadline` if it limits the time from arrival to finish"),
    ("response", "the heading `deadline` if it limits the time from arrival to finish"),
];

struct Table<'a> {
    header: &'a Row,
    body: &'a [Row],
}

impl Table<'_> {
    fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        self.body.iter().map(move |row| row.text(column)).filter(|text| !is_blank(text))
    }

    fn repeats(&self, column: usize) -> bool {
        let mut seen = BTreeSet::new();
        !self.values(column).all(|value| seen.insert(value))
    }
}

fn position(columns: &[Option<Heading>], field: Field) -> Option<usize> {
    columns.iter().position(|heading| heading.is_some_and(|heading| heading.field == field))
}

/// The columns under `header`, and the headings of those that are passed over.
pub(super) fn read(
    header: &Row,
    body: &[Row],
    settings: &Settings,
) -> Result<(Columns, Vec<String>), InputError> {
    let table = Table { header, body };
    let known = |title| Heading::parse(title).filter(|_| !settings.ignores(title));
    let mut columns: Columns = header.texts().map(known).collect();
    let spare_names = choose_name(&table, &mut columns, settings);

    let mut passed_over = Vec::new();
    for (column, title) in header.texts().enumerate() {
        match columns[column].map(|heading| heading.field) {
            Some(field) if field != Field::Remark && position(&columns, field) != Some(column) => {
                let message = format!(
                    "`{title}` is a second column for the {}; keep one, or add --ignore-column \
                     \"{title}\"",
                    field.name()
                );
                return Err(header.fault_at(column, message));
            }
            Some(_) => {}
            None if table.values(column).next().is_none() => {}
            None if settings.ignores(title)
                || spare_names.contains(&column)
                || is_descriptive(&table, column, &columns) =>
            {
                passed_over.extend((!title.is_empty()).then(|| format!("`{title}`")));
            }
            None => return Err(header.fault_at(column, refusal(title, column, &columns))),
        }
    }
    let has = |field| position(&columns, field).is_some();
    let missing = match (has(Field::Period) || has(Field::Rate), has(Field::Cost)) {
        _ if has(Field::Steps) => None,
        (false, _) => Some("period"),
        (_, false) => Some("cost"),
        _ => None,
    };
    match missing {
        Some(name) => Err(header.fault(format!(
            "the header has no `{name}` column; a unit goes after the name, as in `{name} (ms)`"
        ))),
        None => Ok((columns, passed_over)),
    }
}

/// Leaves at most one column for the name, and returns the others that only name the same rows.
fn choose_name(table: &Table<'_>, columns: &mut Columns, settings: &Settings) -> Vec<usize> {
    let title = |column| words(table.header.text(column));
    let mut named: Vec<usize> = (0..columns.len())
        .filter(|&column| columns[column].is_some_and(|heading| heading.field == Field::Name))
        .collect();
    named.sort_by_key(|&column| (table.repeats(column), !title(column).contains(&"name".into())));
    if let [_, spares @ ..] = &named[..] {
        // A task that recurs beside several functions runs them one after another, which matters.
        let spares: Vec<usize> = spares.iter().copied().filter(|&c| !table.repeats(c)).collect();
        spares.iter().for_each(|&column| columns[column] = None);
        return spares;
    }
    // Otherwise an id names the rows, or a first column of different words does.
    let is_free = |&column: &usize| {
        columns[column].is_none()
            && !settings.ignores(table.header.text(column))
            && table.values(column).next().is_some()
            && !table.repeats(column)
    };
    let is_id =
        |&column: &usize| matches!(title(column).concat().as_str(), "id" | "taskid" | "tid");
    let first = (0..columns.len()).find(|&column| table.values(column).next().is_some());
    let has_words = |&column: &usize| !table.values(column).any(is_quantity);
    let id = (0..columns.len()).filter(is_free).find(is_id);
    if let Some(column) = first.filter(is_free).filter(has_words).or(id) {
        columns[column] = Some(Heading::of(Field::Name));
    }
    Vec::new()
}

fn is_descriptive(table: &Table<'_>, column: usize, columns: &Columns) -> bool {
    let title = table.header.text(column);
    // Without priorities, identifiers in hexadecimal are most likely those of a CAN bus.
    let may_rank = position(columns, Field::Priority).is_none()
        && table.values(column).all(|value| value.to_lowercase().starts_with("0x"));
    // A spreadsheet's margin numbers the rows, or holds a few words.
    let is_margin = title.is_empty()
        && (columns[..column].iter().all(Option::is_none)
            || !table.values(column).any(is_quantity));
    !may_rank && (is_margin || Heading::is_descriptive(title))
}

fn refusal(title: &str, column: usize, columns: &Columns) -> String {
    if title.is_empty() {
        return format!(
            "column {} has numbers but no heading; give it one, or remove it",
            column + 1
        );
    }
    let lower = title.to_lowercase();
    let resembled = Heading::resembles(title).filter(|&field| position(columns, field).is_none());
    let hint = match (SUBSTITUTES.iter().find(|(word, _)| lower.contains(word)), resembled) {
        (Some((_, instead)), _) => format!("use {instead}"),
        (None, Some(field)) => format!("call it `{}` if it is that", field.name()),
        (None, None) if Heading::is_descriptive(title) => {
            "call it `CAN ID` if the lowest goes first".to_owned()
        }
        (None, None) => format!("use one of the columns {}", Field::all_names()),
    };
    format!(
        "`{title}` is not a known column, and may change the answer; {hint}, or add \
         --ignore-column \"{title}\""
    )
}
