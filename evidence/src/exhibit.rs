use serde::{Deserialize, Serialize};

use crate::{TimeUnit, Timeline};

/// Something that a check shows the reader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Exhibit {
    /// Rows of text.
    Table(Table),
    /// Lanes of spans.
    Timeline(Timeline),
    /// Measurements side by side.
    BarChart(BarChart),
    /// Values, states and events over time.
    TimeChart(TimeChart),
}

/// Rows of text under a header.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The header.
    pub columns: Vec<String>,
    /// A cell for each column.
    pub rows: Vec<Vec<String>>,
    /// The indices of the rows that show what went wrong, such as those of late tasks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marked: Vec<usize>,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(title: impl Into<String>, columns: &[&str]) -> Self {
        let columns = columns.iter().map(|&column| column.to_owned()).collect();
        Self { title: title.into(), columns, rows: Vec::new(), marked: Vec::new() }
    }

    /// Marks the row that was added last, if it shows what went wrong.
    pub fn mark_last_if(&mut self, is_wrong: bool) {
        self.marked.extend(self.rows.len().checked_sub(1).filter(|_| is_wrong));
    }
}

/// Measurements side by side, each with its spread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BarChart {
    /// What it shows.
    pub title: String,
    /// The unit of the values: a rate such as `M items/s`, of which more is better, or a time such
    /// as `ns`, of which less is.
    pub unit: String,
    /// The bars, in the order in which they are drawn.
    pub bars: Vec<Bar>,
}

/// One measurement of a [`BarChart`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bar {
    /// What was measured.
    pub label: String,
    /// The median.
    pub value: f64,
    /// The lower end of the spread.
    pub low: f64,
    /// The upper end of the spread.
    pub high: f64,
    /// A few words beside it, such as `fastest` or `tie`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
}

/// Values, states and events on one time axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TimeChart {
    /// What it shows.
    pub title: String,
    /// The unit of all times.
    pub unit: TimeUnit,
    /// Where the axis ends. It starts at zero.
    pub end: u64,
    /// Numbers, drawn as steps.
    pub series: Vec<Series>,
    /// Named states as (time, name); each holds until the next.
    pub states: Vec<(u64, String)>,
    /// Things that happened, drawn in a row for each name.
    pub events: Vec<Event>,
    /// The times during which faults were injected, drawn in a row for each name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<Window>,
}

/// A time during which a fault was injected, on a [`TimeChart`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Window {
    /// The fault.
    pub name: String,
    /// When it began.
    pub start: u64,
    /// When it was over.
    pub end: u64,
}

/// A number that changes over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Series {
    /// What it measures.
    pub name: String,
    /// (time, value); each holds until the next.
    pub points: Vec<(u64, u64)>,
    /// The most that it can be, which it is drawn against. Without one it is drawn against its peak.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capacity: Option<u64>,
}

/// Something that happened on a [`TimeChart`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// When.
    pub time: u64,
    /// What, such as a cause of loss.
    pub name: String,
    /// How many times.
    pub count: u64,
}

macro_rules! exhibit_from {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Exhibit {
            fn from(exhibit: $kind) -> Self {
                Self::$kind(exhibit)
            }
        }
    )*};
}

exhibit_from!(Table, Timeline, BarChart, TimeChart);
