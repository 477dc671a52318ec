//! Task tables in TOML. An unknown key is refused, since a slip of the pen could hide a miss.

use evidence::InputError;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};
use unicode_normalization::UnicodeNormalization;

use super::Settings;
use super::assemble::Draft;
use super::field::{Field, is_one_of};
use super::grid::header_score;
use super::heading::Heading;
use super::record::{Cell, Record};
use super::rows::{MOST_TITLE_ROWS, SEPARATORS};
use super::system::{Entry, Keys};

type Value<'a> = Spanned<DeValue<'a>>;

/// Whether there is a `[[task]]`, or the first line with content opens a table or sets a key.
pub(super) fn is_toml(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let Some(first) = lines.find(|line| !line.is_empty()) else { return false };
    let is_key = |key: &str| key.trim().chars().all(|c| c.is_alphanumeric() || "_-.\"".contains(c));
    let opens_table = first.starts_with('[')
        && first.split_once(']').is_some_and(|(key, _)| is_key(key.trim_start_matches('[')));
    // Excel's `sep=;`, a title such as `Rev = B` and a table's settings are followed by rows, not by tables.
    let sets_key = first.split_once('=').is_some_and(|(key, _)| is_key(key));
    let has_task = || text.contains("[[task]]");
    let is_header = |line: &str| header_score(line.split(SEPARATORS.map(char::from))) > 0;
    opens_table
        || has_task()
        || (sets_key
            && !lines.clone().take(MOST_TITLE_ROWS).any(is_header)
            && (first.contains(['[', '{'])
                || lines.any(|line| line.contains('=') || line.starts_with('['))))
}

/// Whether some line opens a table of tasks, handlers or queues, or sets a key of such a name.
pub(super) fn has_rows(text: &str) -> bool {
    text.lines().any(|line| {
        let key = line.trim_start_matches([' ', '\t', '[']).split([']', '.', '=']).next();
        let key = key.unwrap_or_default().trim().trim_matches('"').to_lowercase();
        is_one_of("task tasks interrupt interrupts isr queue queues", &key)
    })
}

pub(super) fn read(text: &str, settings: &Settings) -> Result<Draft, InputError> {
    let document = DeTable::parse(text)
        .map_err(|error| InputError { message: error.message().to_owned(), span: error.span() })?;
    let (mut draft, mut lists) = (Draft::default(), Vec::new());
    for (key, value) in document.get_ref() {
        match key.get_ref().to_lowercase().as_str() {
            "counters" => {
                for (name, first) in table(value)? {
                    let number = scalar(first)?.parse().map_err(|_| {
                        InputError::at(first.span(), "a counter starts at a whole number")
                    })?;
                    draft.counters.insert(name.get_ref().nfc().collect(), (number, name.span()));
                }
            }
            "task" | "tasks" => lists.push((value, None)),
            "interrupt" | "interrupts" | "isr" => lists.push((value, Some("interrupt"))),
            "queue" | "queues" => draft.tables.queues.extend(keyed(value)?),
            "core" | "cores" if scalar(value).is_err() => draft.tables.cores.extend(keyed(value)?),
            "limits" => draft.tables.limits = entries(value)?,
            "title" | "name" | "description" => {}
            other => {
                for item in items(value) {
                    let outcome = draft.settings.set(other, &scalar(item).unwrap_or_default());
                    if !outcome.map_err(|cause| InputError::at(item.span(), cause))? {
                        let known = format!(
                            "{}, counters, task, interrupt, queue, core, limits and title",
                            Settings::KEYS
                        );
                        let message = format!("unknown key `{other}`; the keys are {known}");
                        return Err(InputError::at(key.span(), message));
                    }
                }
            }
        }
    }
    draft.settings = settings.over(draft.settings);
    for (list, kind) in lists {
        read_tasks(list, kind, &draft.settings, &mut draft.records)?;
    }
    draft.records.sort_by_key(|record| record.span.start);
    Ok(draft)
}

/// The items of an array, or else the one value.
fn items<'a, 'i>(value: &'a Value<'i>) -> &'a [Value<'i>] {
    match value.get_ref() {
        DeValue::Array(items) => items,
        _ => std::slice::from_ref(value),
    }
}

/// The tables of `[[KEY]]`, or those of `[KEY.NAME]` with their names.
fn members<'a, 'i>(value: &'a Value<'i>) -> Vec<(Option<&'a str>, &'a Value<'i>)> {
    match value.get_ref() {
        DeValue::Array(items) => items.iter().map(|item| (None, item)).collect(),
        DeValue::Table(keys) if keys.values().all(|value| value.get_ref().is_table()) => {
            keys.iter().map(|(name, item)| (Some(name.get_ref().as_ref()), item)).collect()
        }
        _ => vec![(None, value)],
    }
}

fn entries(value: &Value<'_>) -> Result<Vec<Entry>, InputError> {
    let entry = |(key, value): (&Spanned<DeString<'_>>, &Value<'_>)| {
        Ok(Entry {
            key: key.get_ref().to_lowercase().replace(['-', ' '], "_"),
            text: scalar(value)?.nfc().collect(),
            key_span: key.span(),
            span: value.span(),
        })
    };
    table(value)?.iter().map(entry).collect()
}

/// The keys of each of the [`members`].
fn keyed(value: &Value<'_>) -> Result<Vec<Keys>, InputError> {
    let keys = |(name, item): (Option<&str>, &Value<'_>)| {
        let name = name.map(|name| Entry {
            key: "name".to_owned(),
            text: name.nfc().collect(),
            key_span: item.span(),
            span: item.span(),
        });
        Ok((name.into_iter().chain(entries(item)?).collect(), item.span()))
    };
    members(value).into_iter().map(keys).collect()
}

fn read_tasks(
    value: &Value<'_>,
    kind: Option<&str>,
    settings: &Settings,
    records: &mut Vec<Record>,
) -> Result<(), InputError> {
    for (name, item) in members(value) {
        let implied = |field, text: &str| Cell::new(Heading::of(field), text, item.span());
        let mut cells = Vec::from_iter(name.map(|name| implied(Field::Name, name)));
        cells.extend(kind.map(|kind| implied(Field::Kind, kind)));
        for (key, value) in table(item)?.iter().filter(|(key, _)| !settings.ignores(key.get_ref()))
        {
            let fault = |message| InputError::at(key.span(), message);
            let heading = Heading::parse(key.get_ref()).ok_or_else(|| {
                let name = key.get_ref();
                if Settings::default().set(name, "") != Ok(false) {
                    return fault(format!(
                        "`{name}` is for the whole table; move it to the top of the file"
                    ));
                }
                fault(format!("unknown key `{name}`; the keys are {}", Field::all_names()))
            })?;
            if heading.field != Field::Remark
                && cells.iter().any(|cell| cell.heading.field == heading.field)
            {
                return Err(fault(format!(
                    "this task's {} is already given",
                    heading.field.name()
                )));
            }
            let values = if matches!(heading.field, Field::Steps | Field::Sends) {
                items(value)
            } else {
                std::slice::from_ref(value)
            };
            for value in values {
                let text = scalar(value)?;
                cells.extend((!text.is_empty()).then(|| Cell::new(heading, &text, value.span())));
            }
        }
        records.push(Record { cells, span: item.span(), points_may_group: false });
    }
    Ok(())
}

fn table<'a, 'i>(value: &'a Value<'i>) -> Result<&'a DeTable<'i>, InputError> {
    value
        .get_ref()
        .as_table()
        .ok_or_else(|| InputError::at(value.span(), "this must be a table of keys"))
}

/// A string, number or boolean as the text that a CSV cell would hold.
fn scalar(value: &Value<'_>) -> Result<String, InputError> {
    let fault = |message: &str| InputError::at(value.span(), message);
    match value.get_ref() {
        DeValue::String(text) => Ok(text.trim().to_owned()),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|_| fault("this would overflow 64 bits")),
        DeValue::Float(number) => Ok(number.as_str().to_owned()),
        DeValue::Boolean(flag) => Ok(flag.to_string()),
        _ => Err(fault("this must be text or a number")),
    }
}
