use evidence::{Check, Report, Table, Verdict, plural};

use crate::words::is_numeric_column;
use crate::{Text, overview, phrases, visible};

/// GitHub refuses a job summary of more than 1 MiB.
const MOST_BYTES: usize = 900_000;

/// The report as GitHub-flavoured Markdown, for a CI job's summary.
pub fn markdown(report: &Report) -> String {
    let verdict = report.verdict.to_string().to_uppercase();
    let mut facts = vec![overview::tally(report.checks.iter())];
    facts.extend(overview::conditions(report));
    let mut blocks = vec![
        format!("## qverify {}: {verdict}\n", escaped(&report.command)),
        format!("{}\n", escaped(&facts.join(" · "))),
    ];
    let suites: String =
        report.suites().iter().map(|suite| visible(&suite.to_string()) + "\n").collect();
    blocks.extend((!suites.is_empty()).then(|| fenced(&suites)));
    let tables = overview::loss_tables(report).into_iter().chain(overview::baseline_tables(report));
    blocks.extend(tables.map(|rows| format!("### {}\n\n{}", escaped(&rows.title), table(&rows))));

    let (brief, mut full): (Vec<&Check>, Vec<&Check>) =
        report.checks.iter().partition(|check| overview::is_brief(report, check));
    full.sort_by_key(|check| std::cmp::Reverse(check.verdict));
    blocks.extend(full.iter().map(|check| in_full(check)));
    blocks.extend(overview::faults(report).iter().map(|faults| folded(&faults.table())));
    let mut passes = Table::new("Checks that passed", &["check", "counts"]);
    for check in brief.iter().filter(|check| !overview::is_planted(check)) {
        passes.rows.push(vec![check.id.clone(), phrases::counts(check)]);
    }
    blocks.extend((!passes.rows.is_empty()).then(|| folded(&passes)));
    within_limit(blocks)
}

fn within_limit(blocks: Vec<String>) -> String {
    let mut text = String::new();
    let mut left_out = 0;
    for block in blocks {
        if text.len() + block.len() > MOST_BYTES {
            left_out += 1;
        } else {
            text += &(block + "\n");
        }
    }
    if left_out > 0 {
        text +=
            &format!("Left out for length: {}. See report.html.\n", plural(left_out, "section"));
    }
    text
}

fn in_full(check: &Check) -> String {
    let word = match check.verdict {
        Verdict::Pass => "Passed",
        Verdict::Inconclusive => "Inconclusive",
        Verdict::Fail => "Failed",
    };
    format!("### {word}: {}\n\n{}", escaped(&check.id), fenced(&Text::default().check(check)))
}

/// A code block whose fence is longer than any run of backticks in it.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{text}{fence}\n")
}

fn folded(rows: &Table) -> String {
    let summary = maud::html! { summary { (visible(&rows.title)) } }.into_string();
    format!("<details>{summary}\n\n{}\n</details>\n", table(rows))
}

fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let line = |cells: &Vec<String>| {
        cells.iter().map(|cell| format!("| {} ", escaped(cell))).collect::<String>() + "|\n"
    };
    let rule = |column| if is_numeric_column(&table.rows, column) { "|--:" } else { "|---" };
    let rules: String = (0..table.columns.len()).map(rule).collect();
    format!("{}{rules}|\n{}", line(&table.columns), table.rows.iter().map(line).collect::<String>())
}

/// Text for a heading, a cell or the middle of a line, with nothing left that Markdown acts on.
fn escaped(text: &str) -> String {
    let text = visible(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_markup = match character {
            '\\' | '`' | '*' | '[' | ']' | '~' | '#' | '$' | '@' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            // These would start a link or an emoji.
            ':' => !after.starts_with(' '),
            '.' => before.ends_with(['w', 'W']),
            _ => false,
        };
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '|' => escaped += "&#124;",
            '&' => escaped += "&amp;",
            _ if is_markup => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}
