//! The values of a scenario file, each of which checks its own range.

use std::time::Duration;

use device::Policy;
use serde::{Deserialize, Deserializer, de::Error};
use toml::Value;

use super::TransmitMode;

pub(super) const HOUR_MS: u64 = 3_600_000;
/// Well within the 2^31 ms that may pass between two looks at the device's clock.
pub(super) const WEEK_MS: u64 = 7 * 24 * HOUR_MS;
pub(super) const DECADE_MS: u64 = 87_660 * HOUR_MS;

/// A time as a scenario file writes it.
fn time(ms: u64) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_millis(ms))
}

fn duration<'de, D: Deserializer<'de>>(
    from: D,
    min_ms: u64,
    max_ms: u64,
) -> Result<Duration, D::Error> {
    const FORM: &str =
        r#"a time is a number and a unit in quotes, such as "100ms", "1.5s" or "24h""#;
    let value = Value::deserialize(from)?;
    // In lower case, or humantime would read `5M` as months.
    let text = value.as_str().ok_or_else(|| D::Error::custom(FORM))?.to_lowercase();
    let duration = humantime::parse_duration(&text).map_err(|_| D::Error::custom(FORM))?;
    if duration < Duration::from_millis(min_ms) {
        Err(D::Error::custom(format!("must be at least {}", time(min_ms))))
    } else if duration > Duration::from_millis(max_ms) {
        Err(D::Error::custom(format!("must be at most {}", time(max_ms))))
    } else {
        Ok(duration)
    }
}

/// A time in whole milliseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Millis<const MIN: u64, const MAX: u64>(pub(super) u64);

impl<const MIN: u64> Millis<MIN, WEEK_MS> {
    pub(super) fn as_u32(self) -> u32 {
        self.0 as u32
    }
}

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Millis<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let duration = duration(from, MIN, MAX)?;
        if duration.subsec_nanos() % 1_000_000 != 0 {
            return Err(D::Error::custom("must be whole milliseconds, like the device's clock"));
        }
        Ok(Self(duration.as_millis() as u64))
    }
}

/// A time of up to an hour, rounded up to microseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Micros(pub(super) u64);

impl<'de> Deserialize<'de> for Micros {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self(duration(from, 0, HOUR_MS)?.as_nanos().div_ceil(1000) as u64))
    }
}

/// A whole number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Count<const MIN: u64 = 0, const MAX: u64 = { u64::MAX }>(pub(super) u64);

impl<'de, const MIN: u64, const MAX: u64> Deserialize<'de> for Count<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let count = u64::deserialize(from).ok().filter(|count| (MIN..=MAX).contains(count));
        count.map(Self).ok_or_else(|| {
            let upper = if MAX == u64::MAX { "up".to_owned() } else { format!("to {MAX}") };
            D::Error::custom(format!("must be a whole number from {MIN} {upper}, without quotes"))
        })
    }
}

/// One of a few named choices.
pub(crate) trait Keyword: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, choice)| *choice == self).expect("every choice is named").0
    }
}

impl Keyword for Policy {
    const NAMES: &[(&str, Self)] = &[("drop-new", Self::DropNew), ("latest", Self::Latest)];
}

impl Keyword for TransmitMode {
    const NAMES: &[(&str, Self)] =
        &[("background", Self::Background), ("blocking", Self::Blocking)];
}

/// A [`Keyword`] in any letter case, with hyphens, underscores or spaces.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<T>(pub(super) T);

impl<'de, T: Keyword> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?.trim().to_lowercase().replace(['_', ' '], "-");
        let found = T::NAMES.iter().find(|(name, _)| *name == text);
        found.map(|&(_, choice)| Self(choice)).ok_or_else(|| {
            let names: Vec<&str> = T::NAMES.iter().map(|(name, _)| *name).collect();
            D::Error::custom(format!("must be one of {}", names.join(", ")))
        })
    }
}
