//! Numbers, times and rates, read exactly.

use std::str::FromStr;

use crate::{Fraction, Time};

/// The longest time in a task table: 30 days.
pub(super) const MAX_TIME_NS: Time = 30 * 86_400 * 1_000_000_000;

/// The unit of a time or a rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Nanoseconds(i128),
    Hertz(i128),
}

impl Unit {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let word = text.trim().trim_end_matches('.').to_lowercase();
        // Letter case is all that tells a millihertz from a megahertz.
        if text.trim() == "mHz" {
            return None;
        }
        Some(match word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(&word) {
            "ns" | "nsec" | "nano" | "nanosecond" => Self::Nanoseconds(1),
            "us" | "µs" | "μs" | "usec" | "µsec" | "μsec" | "micro" | "microsecond" => {
                Self::Nanoseconds(1_000)
            }
            "ms" | "msec" | "milli" | "millisecond" => Self::Nanoseconds(1_000_000),
            "s" | "sec" | "second" => Self::Nanoseconds(1_000_000_000),
            "min" | "minute" => Self::Nanoseconds(60_000_000_000),
            "h" | "hour" => Self::Nanoseconds(3_600_000_000_000),
            "day" => Self::Nanoseconds(86_400_000_000_000),
            "hz" | "hertz" => Self::Hertz(1),
            "khz" => Self::Hertz(1_000),
            "mhz" => Self::Hertz(1_000_000),
            _ => return None,
        })
    }
}

/// The time that a number without a unit counts, such as `ms`, or `125us` for a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeScale(pub(super) Unit);

impl FromStr for TimeScale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let format = TimeFormat::plain(None, Round::Down);
        match (Unit::parse(text), format.parse_exactly(text)) {
            (Some(unit @ Unit::Nanoseconds(_)), _) => Ok(Self(unit)),
            (_, Ok((time @ 1.., Fraction::ZERO))) => Ok(Self(Unit::Nanoseconds(time.into()))),
            _ => {
                Err("the unit is ns, us, ms, s, min or h, or a tick's length such as 125us".into())
            }
        }
    }
}

/// A time in a setting, such as `10min`. Without a unit it takes the table's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimeText(pub(super) String);

impl FromStr for TimeText {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let any = TimeScale(Unit::Nanoseconds(1));
        TimeFormat::plain(Some(any), Round::Up).parse(text).map(|_| Self(text.to_owned()))
    }
}

/// The bits in a second on a CAN bus, such as `500k`, `1 Mbit/s` or `125000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRate(i64);

impl FromStr for BitRate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = split_unit(text);
        let unit = unit.to_lowercase();
        let endings = ["bit/s", "b/s", "bps", "bit", "baud", ""];
        let scale = match endings.iter().find_map(|ending| unit.strip_suffix(ending)) {
            Some("") => 1,
            Some("k") => 1_000,
            Some("m") => 1_000_000,
            _ => 0,
        };
        let Decimal { numerator, denominator } = Decimal::parse(number, false)?;
        match numerator.saturating_mul(scale) / denominator {
            rate @ 5_000..=1_000_000 => Ok(Self(rate as i64)),
            _ => Err(format!("`{text}` is not a bit rate from 5k to 1M")),
        }
    }
}

impl BitRate {
    /// The time of so many bits, rounded down.
    pub(super) fn shortest(self, bits: i64) -> Time {
        bits * 1_000_000_000 / self.0
    }

    /// The same, rounded up.
    pub(super) fn longest(self, bits: i64) -> Time {
        (bits * 1_000_000_000 + self.0 - 1) / self.0
    }
}

/// The number and the unit of a cell such as `2.5 ms`.
fn split_unit(text: &str) -> (&str, &str) {
    let number = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    if number.is_empty() { (text, "") } else { (number, text[number.len()..].trim()) }
}

/// Whether a cell is a number, with or without a unit of time or rate.
pub(super) fn is_quantity(text: &str) -> bool {
    let (number, unit) = split_unit(text);
    number.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && number.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || ".,_'eE+-".contains(c))
        && !number.contains(|c| c == '-' && !number.contains(['e', 'E']))
        && (unit.is_empty() || Unit::parse(unit).is_some())
}

/// How many significant digits the number of a cell has, without zeros at either end.
pub(super) fn significant_digits(text: &str) -> usize {
    let mantissa = split_unit(text).0.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').len()
}

/// Which way a time that is no whole number of nanoseconds goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Round {
    Down,
    Up,
}

/// A number as a fraction, with nothing lost.
#[derive(Clone, Copy, Debug)]
pub(super) struct Decimal {
    numerator: i128,
    denominator: i128,
}

impl Decimal {
    /// Reads `2.5`, `2,5`, `1e-3` or `1 000`. `1,500` is ambiguous, and so is `1.500` if the
    /// file may come from a place where points group digits.
    pub(super) fn parse(text: &str, points_may_group: bool) -> Result<Self, String> {
        let invalid = || match text {
            "" => "the value is missing".to_owned(),
            _ => format!("`{text}` is not a number"),
        };
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: i32 = exponent.parse::<i16>().map_err(|_| invalid())?.into();
        let unsigned = mantissa.trim_start_matches(['-', '−', '+']);
        let sign = match &mantissa[..mantissa.len() - unsigned.len()] {
            "" | "+" => 1,
            "-" | "−" => -1,
            _ => return Err(invalid()),
        };
        let unsigned = unsigned.replace('_', "");
        let (mut whole, mut fraction) = (unsigned.as_str(), "");
        if let Some(at) = unsigned.rfind(['.', ','])
            && let (before, (mark, after)) = (&unsigned[..at], unsigned[at..].split_at(1))
            && !before.contains(mark)
        {
            let could_group =
                mantissa == text && after.len() == 3 && (1..=3).contains(&before.len());
            if could_group && !before.starts_with('0') && (mark == "," || points_may_group) {
                return Err(format!(
                    "`{text}` is ambiguous; write {before}{after} or {before}.{after}0"
                ));
            }
            (whole, fraction) = (before, after);
        }
        let groups: Vec<&str> =
            whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
        let digits = groups.concat() + fraction;
        if groups[1..].iter().any(|group| group.len() != 3)
            || digits.is_empty()
            || !digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Err(invalid());
        }
        let scale = exponent - fraction.len() as i32;
        let power = |exponent: i32| 10i128.checked_pow(exponent.max(0) as u32);
        let numerator = || digits.parse::<i128>().ok()?.checked_mul(sign * power(scale)?);
        let parts = numerator().zip(power(-scale));
        let (numerator, denominator) = parts.ok_or_else(|| format!("`{text}` is out of range"))?;
        Ok(Self { numerator, denominator })
    }

    pub(super) fn integer(self) -> Result<i64, String> {
        if self.numerator % self.denominator != 0 {
            return Err("this must be a whole number".to_owned());
        }
        i64::try_from(self.numerator / self.denominator)
            .map_err(|_| "this would overflow 64 bits".to_owned())
    }
}

/// How the times of one column or key are read.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeFormat {
    /// The unit of a number that has none of its own.
    pub(super) unit: Option<Unit>,
    /// Whether a rate stands for its period.
    pub(super) allows_rate: bool,
    pub(super) round: Round,
    pub(super) points_may_group: bool,
}

impl TimeFormat {
    /// For a time that is no rate, and stands in no spreadsheet.
    pub(super) fn plain(scale: Option<TimeScale>, round: Round) -> Self {
        Self {
            unit: scale.map(|scale| scale.0),
            allows_rate: false,
            round,
            points_may_group: false,
        }
    }

    /// The nanoseconds of a cell such as `2.5 ms`.
    pub(super) fn parse(&self, text: &str) -> Result<Time, String> {
        self.parse_exactly(text).map(|(time, _)| time)
    }

    /// The same, with the part of a nanosecond that lies beyond the time rounded down.
    pub(super) fn parse_exactly(&self, text: &str) -> Result<(Time, Fraction), String> {
        let (number, unit) = split_unit(text);
        let Decimal { numerator, denominator } = Decimal::parse(number, self.points_may_group)?;
        let unit = match unit {
            "" if numerator == 0 && self.unit.is_none() => Unit::Nanoseconds(1),
            "" => self.unit.ok_or_else(|| {
                let example = if self.allows_rate { "ms or Hz" } else { "ms or us" };
                format!(
                    "`{text}` has no unit; put one, such as {example}, here or in the heading, or \
                     give all times one with --unit"
                )
            })?,
            unit => Unit::parse(unit).ok_or_else(|| {
                format!("`{unit}` is not a unit; use ns, us, ms, s, min or h, or Hz for a rate")
            })?,
        };
        if numerator < 0 {
            return Err("a time cannot be negative".to_owned());
        }
        let fraction = match unit {
            Unit::Nanoseconds(scale) => numerator.checked_mul(scale).zip(Some(denominator)),
            Unit::Hertz(_) if !self.allows_rate => return Err("only a period can be a rate".into()),
            Unit::Hertz(_) if numerator == 0 => return Err("a rate must be above zero".into()),
            Unit::Hertz(scale) => {
                denominator.checked_mul(1_000_000_000).zip(numerator.checked_mul(scale))
            }
        };
        fraction
            .map(|(a, b)| (a / b + i128::from(self.round == Round::Up && a % b != 0), a, b))
            .filter(|&(time, ..)| time <= i128::from(MAX_TIME_NS))
            .map(|(time, a, b)| (time as Time, Fraction::left_of(a, b)))
            .ok_or_else(|| {
                format!("`{text}` is past the limit of 30 days, where times would overflow")
            })
    }
}
