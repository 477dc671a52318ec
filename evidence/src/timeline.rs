use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::grouped;

/// What the times of a [`Timeline`] or a chart count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    /// Only the order matters, not the distance.
    Steps,
    /// The unnamed unit of the user's file; distances matter.
    Ticks,
    /// Nanoseconds.
    Nanoseconds,
    /// Milliseconds.
    Milliseconds,
}

impl TimeUnit {
    /// A time as every report writes it: exactly, in the largest unit that it fills.
    ///
    /// ```
    /// assert_eq!(evidence::TimeUnit::Milliseconds.format(5_050), "5.05 s");
    /// assert_eq!(evidence::TimeUnit::Milliseconds.format(86_400_000), "86,400 s");
    /// ```
    pub fn format(self, value: u64) -> String {
        let scales: &[(u32, &str)] = match self {
            Self::Steps | Self::Ticks => &[],
            Self::Nanoseconds => &[(9, "s"), (6, "ms"), (3, "µs"), (0, "ns")],
            Self::Milliseconds => &[(3, "s"), (0, "ms")],
        };
        let Some(&(digits, name)) = scales.iter().find(|(digits, _)| value >= 10u64.pow(*digits))
        else {
            return value.to_string();
        };
        let scale = 10u64.pow(digits);
        let fraction = format!(".{:01$}", value % scale, digits as usize);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        format!("{}{fraction} {name}", grouped(value / scale))
    }
}

/// A measured time to three digits, written as [`TimeUnit::format`] writes it.
///
/// ```
/// assert_eq!(evidence::measured(std::time::Duration::from_micros(2_585_790)), "2.59 s");
/// assert_eq!(evidence::measured(std::time::Duration::from_millis(3)), "3 ms");
/// ```
pub fn measured(time: Duration) -> String {
    let time_ns = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    let step = 10u64.pow(time_ns.max(1).ilog10().saturating_sub(2));
    TimeUnit::Nanoseconds.format(time_ns.saturating_add(step / 2) / step * step)
}

/// Who did what, and when: a lane for each thread or task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Timeline {
    /// What it shows.
    pub title: String,
    /// The unit of the spans' times.
    pub unit: TimeUnit,
    /// The lanes' names.
    pub lanes: Vec<String>,
    /// The calls, jobs or instants.
    pub spans: Vec<Span>,
}

impl Timeline {
    /// The name of a lane, or its number if it has none.
    pub fn lane_name(&self, lane: usize) -> String {
        self.lanes.get(lane).cloned().unwrap_or_else(|| format!("lane {lane}"))
    }
}

/// One call, job or instant on a [`Timeline`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span {
    /// An index into [`Timeline::lanes`].
    pub lane: usize,
    /// When it began.
    pub start: u64,
    /// When it ended: the same as `start` for an instant, and none if it never did.
    pub end: Option<u64>,
    /// A few words, such as `try_pop -> empty`.
    pub label: String,
    /// Where it comes from, such as a source line or the line of an input file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The text of the source line that `detail` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Whether it is what went wrong.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marked: bool,
}

impl Span {
    /// An unmarked span with no detail.
    pub fn new(lane: usize, start: u64, end: Option<u64>, label: impl Into<String>) -> Self {
        Self { lane, start, end, label: label.into(), detail: None, source: None, marked: false }
    }
}
