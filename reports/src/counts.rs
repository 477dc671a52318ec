use csv::{QuoteStyle, WriterBuilder};
use evidence::Report;

use crate::visible;

/// Every count as CSV, one to a row. A check that has none gets one row with no count.
pub fn csv(report: &Report) -> String {
    // Quoted, a name stays one cell in a spreadsheet that splits at semicolons too.
    let mut writer = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(vec![]);
    let mut write = |row: [&str; 5]| writer.write_record(row).expect("a vector takes any row");
    write(["check", "suite", "verdict", "count", "value"]);
    for check in &report.checks {
        let (id, verdict) = (text(&check.id), check.verdict.to_string());
        let suite = text(check.suite.as_deref().unwrap_or(""));
        for (name, value) in &check.counts {
            write([&id, &suite, &verdict, &text(name), &value.to_string()]);
        }
        if check.counts.is_empty() {
            write([&id, &suite, &verdict, "", ""]);
        }
    }
    let bytes = writer.into_inner().expect("a vector takes any row");
    String::from_utf8(bytes).expect("every cell was text")
}

/// A cell that no spreadsheet takes for a formula.
fn text(name: &str) -> String {
    let name = visible(name);
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{name}") } else { name }
}
