//! The scale under a chart: ticks at round values, as many as have room for their labels.

use evidence::TimeUnit;
use maud::{Markup, html};

use super::percent;
use crate::words::{measurement, time};

/// The least width of an axis on a phone, and on a wider screen.
const NARROW_PIXELS: f64 = 260.0;
const WIDE_PIXELS: f64 = 560.0;
const CHARACTER_PIXELS: f64 = 7.0;

pub(super) fn of_times(start: u64, end: u64, unit: TimeUnit) -> Markup {
    let length = end - start;
    let most_ticks = (90 / (time(end, unit).len() as u64 + 4)).clamp(2, 10);
    let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.into_iter().find(|step| length / step < most_ticks).unwrap_or(u64::MAX);
    let first = start.checked_next_multiple_of(step);
    let ticks = std::iter::successors(first, |tick| tick.checked_add(step));
    let tick = |at: u64| ((at - start) as f64 / length.max(1) as f64, time(at, unit));
    axis(&ticks.take_while(|&at| at <= end).map(tick).collect::<Vec<_>>())
}

/// From zero to `end`.
pub(super) fn of_measurements(end: f64) -> Markup {
    let power = 10f64.powf((end / 5.0).log10().floor());
    let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|it| end / it < 6.0);
    let values = (0..6).map(|index| f64::from(index) * step.unwrap_or(10.0 * power));
    let tick = |value: f64| (value / end, measurement(value));
    axis(&values.filter(|&value| value <= end && end > 0.0).map(tick).collect::<Vec<_>>())
}

/// Each tick is its share of the axis and its label. They are evenly spaced.
fn axis(ticks: &[(f64, String)]) -> Markup {
    let longest = ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0);
    let label = (longest + 1) as f64 * CHARACTER_PIXELS;
    let apart = ticks.get(1).map_or(1.0, |second| second.0 - ticks[0].0);
    // A label slides from the right of its tick to the left of it, so that none leaves the axis.
    let stride = |pixels: f64| ((label / (pixels - label).max(1.0) / apart).ceil() as usize).max(1);
    let wide = stride(WIDE_PIXELS);
    let narrow = stride(NARROW_PIXELS).div_ceil(wide);
    html! {
        div.axis {
            @for (index, (share, label)) in ticks.iter().step_by(wide).enumerate() {
                span.minor[index % narrow > 0] style={ "--at:" (percent(*share, 1.0)) } { (label) }
            }
        }
    }
}
