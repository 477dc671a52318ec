//! The top level of a scenario file.

use std::num::NonZeroU32;

use device::{Config, Policy, RetryBudget};
use evidence::InputError;
use serde::Deserialize;
use toml::Spanned;

use super::value::{Count, DECADE_MS, HOUR_MS, Micros, Millis, WEEK_MS, Word};
use super::{Limits, Scenario, TransmitMode, fault::FaultTable};

const DEFAULT_TRANSMIT_US: u64 = 20_000;
/// Sensor requests and fault windows in one run.
const MAX_EVENTS: u64 = 500_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    duration: Option<Spanned<Millis<1, DECADE_MS>>>,
    seed: Option<Count>,
    period: Option<Millis<1, WEEK_MS>>,
    deadline: Option<Millis<0, WEEK_MS>>,
    capacity: Option<Count<1, 1_000_000>>,
    policy: Option<Word<Policy>>,
    freshness: Option<Millis<1, DECADE_MS>>,
    transmit_time: Option<Micros>,
    transmit_mode: Option<Word<TransmitMode>>,
    sensor_response: Option<Millis<0, WEEK_MS>>,
    poll_interval: Option<Millis<1, HOUR_MS>>,
    reconnect_after: Option<Millis<0, DECADE_MS>>,
    clock_wraps_at: Option<Millis<1, WEEK_MS>>,
    #[serde(default)]
    retry: RetryTable,
    #[serde(default)]
    fault: Vec<FaultTable>,
    #[serde(default)]
    limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [retry] table")]
struct RetryTable {
    timeout: Option<Millis<1, WEEK_MS>>,
    attempts: Option<Count<1, 1_000_000>>,
    rest: Option<Millis<0, WEEK_MS>>,
}

impl File {
    fn config(&self) -> Config {
        let default = Config::DEFAULT;
        let RetryTable { timeout, attempts, rest } = self.retry;
        Config {
            period_ms: self.period.map_or(default.period_ms, |ms| NonZeroU32::new(ms.as_u32())),
            deadline_ms: self.deadline.map(Millis::as_u32),
            policy: self.policy.map_or(default.policy, |word| word.0),
            freshness_ms: self.freshness.map_or(default.freshness_ms, |ms| ms.0),
            retry: RetryBudget {
                timeout_ms: timeout.map_or(default.retry.timeout_ms, Millis::as_u32),
                attempts: attempts.map_or(default.retry.attempts, |count| count.0 as u32),
                rest_ms: rest.map_or(default.retry.rest_ms, Millis::as_u32),
            },
        }
    }
}

impl Scenario {
    /// Reads a scenario file. A key that is unknown, or that could have no effect, is an error.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let document =
            toml::Deserializer::parse(text).map_err(|cause| fault("not TOML", &cause))?;
        let file: File = serde_path_to_error::deserialize(document).map_err(|cause| {
            // `Spanned` adds a private key of its own to the path.
            let path = cause.path().to_string();
            fault(path.split(".$").next().unwrap_or_default(), cause.inner())
        })?;
        let Some(duration) = &file.duration else {
            return Err(InputError::on_line(
                text,
                1,
                r#"duration: is needed, as in duration = "100s""#,
            ));
        };
        let (duration_ms, duration_span) = (duration.get_ref().0, duration.span());
        let config = file.config();
        let faults = file.fault.into_iter().enumerate();
        let faults = faults.map(|(index, table)| table.check(index, duration_ms));
        let mut scenario = Self {
            seed: file.seed.map_or(0, |seed| seed.0),
            duration_ms,
            config,
            capacity: file.capacity.map_or(Config::CAPACITY, |count| count.0 as usize),
            transmit_us: file.transmit_time.map_or(DEFAULT_TRANSMIT_US, |us| us.0),
            transmit_mode: file.transmit_mode.map_or(TransmitMode::Background, |word| word.0),
            sensor_response_ms: file.sensor_response.map_or(0, Millis::as_u32),
            poll_interval_ms: file.poll_interval.map(|ms| ms.0),
            reconnect_after_ms: file.reconnect_after.map(|ms| ms.0),
            clock_start_ms: file.clock_wraps_at.map_or(0, |ms| ms.as_u32().wrapping_neg()),
            faults: faults.collect::<Result<_, _>>()?,
            limits: file.limits,
        };
        scenario.limits.carry_overflow_to(config.policy);
        let windows: u64 = scenario.faults.iter().map(|fault| fault.windows(duration_ms)).sum();
        let RetryBudget { attempts, rest_ms, .. } = config.retry;
        let rests = duration_ms.checked_div(rest_ms.into()).unwrap_or(u64::MAX);
        let requests = scenario.ticks().saturating_mul(attempts.into()).min(rests);
        let events = scenario.ticks().max(requests).saturating_add(windows);
        if events > MAX_EVENTS {
            let problem =
                format!("may hold {events} ticks, retries and faults; the limit is {MAX_EVENTS}");
            return Err(InputError::at(duration_span, format!("duration: {problem}")));
        }
        Ok(scenario)
    }
}

fn fault(subject: &str, cause: &toml::de::Error) -> InputError {
    InputError { message: format!("{subject}: {}", cause.message().trim_end()), span: cause.span() }
}
