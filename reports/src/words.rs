//! The wording of names, numbers and times, which every format shares.

use evidence::{BarChart, Catch, Counts, Span, TimeUnit, grouped};

/// `text` on one line, with each character that would steer a terminal, reverse the reading order
/// or break XML spelled out as an escape such as `\u{1b}`.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let steers = matches!(
            character,
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}'
        );
        if character.is_control() || steers {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The first `limit` characters of `text`, with an ellipsis if there were more.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `a, b and 3 more`: as many of the names as fit in `room` characters, and at least one.
pub(crate) fn listed(names: &[impl AsRef<str>], room: usize) -> String {
    let more = |shown: usize| match names.len() - shown {
        0 => String::new(),
        rest => format!(" and {rest} more"),
    };
    let (mut list, mut shown) = (String::new(), 0);
    for name in names {
        let longer = format!("{list}{}{}", if shown == 0 { "" } else { ", " }, name.as_ref());
        if shown > 0 && longer.chars().count() + more(shown + 1).len() > room {
            break;
        }
        (list, shown) = (longer, shown + 1);
    }
    list + &more(shown)
}

/// `delivered=10 lost=0`.
pub(crate) fn counts<'a>(counts: impl IntoIterator<Item = (&'a String, &'a u64)>) -> String {
    let pairs = counts.into_iter().map(|(name, count)| format!("{name}={count}"));
    pairs.collect::<Vec<_>>().join(" ")
}

/// Whether a count is of something missed or lost.
pub(crate) fn is_loss(name: &str) -> bool {
    evidence::LOSS_CAUSES.iter().any(|(cause, _)| *cause == name)
}

/// The counts without the causes of loss that did not occur.
pub(crate) fn brief_counts(all: &Counts) -> String {
    counts(all.iter().filter(|(name, count)| **count > 0 || !is_loss(name)))
}

/// A measurement to three significant digits, or whole if it has more before the point.
pub(crate) fn measurement(value: f64) -> String {
    if value >= 999.5 {
        return grouped(value.round() as u64);
    }
    let decimals = match value.abs() {
        size if size == 0.0 || size >= 99.95 => 0,
        9.995.. => 1,
        0.9995.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

/// Which way a chart's bars are better.
pub(crate) fn direction(chart: &BarChart) -> &'static str {
    if chart.unit.ends_with("/s") { "higher is better" } else { "lower is better" }
}

/// A time with its unit, exactly.
pub(crate) fn time(value: u64, unit: TimeUnit) -> String {
    unit.format(value)
}

/// When a span ran: `3`, `3..7` or `3..`.
pub(crate) fn interval(span: &Span, unit: TimeUnit) -> String {
    let start = time(span.start, unit);
    match span.end {
        Some(end) if end <= span.start => start,
        Some(end) => format!("{start}..{}", time(end, unit)),
        None => format!("{start}.."),
    }
}

/// A cell of the table of fault by engine.
pub(crate) fn catch(catch: Catch) -> &'static str {
    match catch {
        Catch::Caught => "caught",
        Catch::Missed => "not caught",
        Catch::NotApplicable => "n/a",
    }
}

/// Whether a cell starts with a figure and holds at most a unit after it.
pub(crate) fn is_figure(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+']).starts_with(|first: char| first.is_ascii_digit())
        && cell.split(' ').count() <= 2
}

/// Whether a column holds figures, which are set flush right.
pub(crate) fn is_numeric_column(rows: &[Vec<String>], column: usize) -> bool {
    let cells = rows.iter().filter_map(|row| row.get(column));
    let mut filled = cells.filter(|cell| !matches!(cell.as_str(), "" | "-")).peekable();
    filled.peek().is_some() && filled.all(|cell| is_figure(cell))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact_in_their_largest_unit() {
        let nanoseconds = |value| time(value, TimeUnit::Nanoseconds);
        assert_eq!(nanoseconds(0), "0");
        assert_eq!(nanoseconds(100), "100 ns");
        assert_eq!(nanoseconds(2_500_000), "2.5 ms");
        assert_eq!(nanoseconds(120_000_001), "120.000001 ms");
        assert_eq!(time(10_000, TimeUnit::Milliseconds), "10 s");
        assert_eq!(time(10_000, TimeUnit::Ticks), "10000");
    }

    #[test]
    fn controls_are_spelled_out_and_other_scripts_kept() {
        assert_eq!(visible("a\x1b[2J\r\u{9b}\u{202e}큐"), r"a\u{1b}[2J\r\u{9b}\u{202e}큐");
    }

    #[test]
    fn measurements_keep_three_digits() {
        let shown = [0.0, 0.1234, 1.234, 12.34, 99.99, 1234.5].map(measurement);
        assert_eq!(shown, ["0", "0.123", "1.23", "12.3", "100", "1,235"]);
    }
}
