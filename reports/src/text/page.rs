use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

use crate::words::{clipped, is_numeric_column, visible};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const MARKED: Style = AnsiColor::Red.on_default().bold();

/// The width at which sentences are broken.
pub(super) const COLUMNS: usize = 120;
/// A longer cell would push the columns after it out of sight.
const CELL_CHARACTERS: usize = 300;

/// Text under construction. Everything enters through [`Page::line`], which makes it [`visible`].
pub(super) struct Page {
    text: String,
    colour: bool,
    pub(super) is_verbose: bool,
    indent: usize,
}

impl Page {
    pub(super) fn new(colour: bool, is_verbose: bool) -> Self {
        Self { text: String::new(), colour, is_verbose, indent: 0 }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    pub(super) fn line(&mut self, parts: &[(Style, &str)]) {
        self.text += &" ".repeat(self.indent);
        for (style, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
            let style = if self.colour { *style } else { PLAIN };
            self.text += &format!("{style}{}{style:#}", visible(part));
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    /// A styled label and then text, whose later lines are indented so that none can pass for a
    /// line of ours.
    pub(super) fn paragraph(&mut self, style: Style, label: &str, text: &str) {
        let mut lines = text.lines();
        let first = lines.next().unwrap_or("");
        if !(label.is_empty() && first.is_empty()) {
            self.fitted(&[(style, label)], first);
        }
        self.indented(|page| lines.for_each(|line| page.fitted(&[], line)));
    }

    /// A line that keeps its spaces if it fits, and is broken between words if not.
    fn fitted(&mut self, lead: &[(Style, &str)], text: &str) {
        if self.indent + width(lead) + text.chars().count() <= COLUMNS {
            self.line(&[lead, &[(PLAIN, text)]].concat());
        } else {
            self.hanging(lead, text, 2);
        }
    }

    /// Text after a lead, broken between words. Its later lines start under its first, or further in.
    pub(super) fn wrapped(&mut self, lead: &[(Style, &str)], text: &str) {
        self.hanging(lead, text, width(lead).clamp(2, COLUMNS / 2));
    }

    fn hanging(&mut self, lead: &[(Style, &str)], text: &str, hang: usize) {
        let hang = " ".repeat(hang);
        let (mut lines, mut column) = (vec![String::new()], self.indent + width(lead));
        for word in text.split_whitespace().map(visible) {
            let (line, width) = (lines.last_mut().expect("there is a line"), word.chars().count());
            if column + width <= COLUMNS || column <= self.indent + hang.len() {
                *line += &format!("{word} ");
            } else {
                lines.push(format!("{word} "));
                column = self.indent + hang.len();
            }
            column += width + 1;
        }
        self.line(&[lead, &[(PLAIN, &lines[0])]].concat());
        lines[1..].iter().for_each(|line| self.line(&[(PLAIN, &hang), (PLAIN, line)]));
    }

    /// One empty line, unless there is one already.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A gap, and a title if there is one.
    pub(super) fn heading(&mut self, title: &str) {
        self.gap();
        if !title.is_empty() {
            self.line(&[(BOLD, title)]);
        }
    }

    pub(super) fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.indent += 2;
        write(self);
        self.indent -= 2;
    }
}

fn width(parts: &[(Style, &str)]) -> usize {
    parts.iter().map(|(_, part)| part.chars().count()).sum()
}

/// Sets rows in columns, figures flush right: a line for the header and one for each row.
pub(super) fn grid(header: &[String], rows: &[Vec<String>]) -> Vec<String> {
    let cells = |row: &[String]| -> Vec<String> {
        row.iter().map(|cell| clipped(&visible(cell), CELL_CHARACTERS)).collect()
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_row(cells(header));
    table.add_rows(rows.iter().map(|row| cells(row)));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if is_numeric_column(rows, index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
