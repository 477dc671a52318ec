//! A column of measured times.

use crate::Time;
use crate::input::TimeScale;
use crate::input::field::Field;
use crate::input::grid::is_blank;
use crate::input::heading::without_unit;
use crate::input::quantity::{Round, TimeFormat, is_quantity};
use crate::input::rows::{Rows, SEPARATORS};

/// Gives the text of a file that a system names, or the reason why not.
pub type Files<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// The times in `FILE`, or in the column that `FILE#HEADING` names.
pub(super) fn read(
    source: &str,
    field: Field,
    scale: Option<TimeScale>,
    files: Files<'_>,
) -> Result<Vec<Time>, String> {
    let (path, wanted) = source.split_once('#').map_or((source, None), |(a, b)| (a, Some(b)));
    let text = files(path)?;
    let at_line = |byte: usize, cause: &str| {
        format!("{path}, line {}: {cause}", 1 + text[..byte].matches('\n').count())
    };
    // Without a heading that shows a separator, a comma can only be a decimal one.
    let splits = |&separator: &u8| header(&text, separator).is_some_and(|cells| cells.len() > 1);
    let separator = SEPARATORS.into_iter().find(splits).unwrap_or(b'\t');
    let titles = header(&text, separator);
    let mut rows = Rows::new(&text, separator);
    let advance = |rows: &mut Rows<'_>| {
        rows.advance().map_err(|fault| at_line(fault.span.map_or(0, |at| at.start), &fault.message))
    };
    if titles.is_some() {
        advance(&mut rows)?;
    }
    let titles = titles.unwrap_or_else(|| vec![String::new()]);
    let column = choose(&titles, wanted).map_err(|cause| format!("{path}: {cause}"))?;
    let format = TimeFormat {
        unit: without_unit(&titles[column]).and_then(|(_, unit)| unit).or(scale.map(|own| own.0)),
        allows_rate: false,
        round: if field == Field::Costs { Round::Up } else { Round::Down },
        points_may_group: separator == b';',
    };
    let mut times = Vec::new();
    while advance(&mut rows)? {
        let fault = |cause: &str| at_line(rows.span().start, cause);
        if rows.cells().skip(titles.len()).any(|cell| !cell.is_empty()) {
            return Err(fault("this row has more cells than there are headings"));
        }
        if let Some(cell) = rows.cells().nth(column).filter(|cell| !is_blank(cell)) {
            times.push(format.parse(cell).map_err(|cause| fault(&cause))?);
        }
    }
    if times.is_empty() { Err(format!("{path} has no samples")) } else { Ok(times) }
}

/// The cells of the first row, unless it holds a time.
fn header(text: &str, separator: u8) -> Option<Vec<String>> {
    let mut rows = Rows::new(text, separator);
    let is_header = rows.advance() == Ok(true) && !rows.cells().any(is_quantity);
    is_header.then(|| rows.cells().map(str::to_owned).collect())
}

fn choose(titles: &[String], wanted: Option<&str>) -> Result<usize, String> {
    let named: Vec<usize> = (0..titles.len()).filter(|&at| !titles[at].is_empty()).collect();
    let is_it = |&at: &usize| {
        let bare = without_unit(&titles[at]).map(|(words, _)| words.join(" "));
        let spellings = [Some(&titles[at]), bare.as_ref()];
        spellings
            .into_iter()
            .flatten()
            .any(|title| wanted.is_some_and(|w| w.eq_ignore_ascii_case(title)))
    };
    match (wanted, &named[..]) {
        (None, []) => Ok(0),
        (None, &[only]) => Ok(only),
        _ => named.iter().copied().find(is_it).ok_or_else(|| {
            let titles = crate::story::list(named.iter().map(|&at| format!("`{}`", titles[at])));
            format!("name one of its columns after a `#`; it has {titles}")
        }),
    }
}
