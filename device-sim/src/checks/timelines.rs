//! Short scenarios whose every step is written down.

use device::{Event, State};
use evidence::Check;

use crate::harness::{Harness, Record};
use crate::outcome::Chart;
use crate::{Defect, Scenario, Violation, board::BoardEvent};

/// A scenario, and what the device must do in it.
#[derive(Clone, Copy, Debug)]
pub struct Script {
    /// The last part of the check's id.
    pub name: &'static str,
    summary: &'static str,
    /// The loop runs this often, whether or not it has work, and once at exactly 100 ms.
    poll_ms: u64,
    scenario: &'static str,
    /// From 100 ms on: each state but IDLE and TRANSMIT, each message's fate, and each miss.
    story: &'static str,
}

/// The scripts.
pub const TIMELINES: [Script; 11] = [
    Script {
        name: "silent-sensor",
        summary: "A silent sensor is asked three times, and ERROR holds when it comes back",
        poll_ms: 1,
        scenario: r#"duration = "550ms"
            fault = [{ kind = "silent-sensor", at = "100ms", for = "300ms" }]"#,
        story: "100 MEASURE, 120 RECOVER, 200 missed, 220 MEASURE, 240 RECOVER, 300 missed, \
                340 MEASURE, 360 missed, 360 ERROR, 400 missed, 500 missed",
    },
    Script {
        name: "late-polling",
        summary: "Polled every 30 ms, each rest counts from the pass that saw the failure",
        poll_ms: 30,
        scenario: r#"duration = "450ms"
            fault = [{ kind = "silent-sensor", at = "100ms" }]"#,
        story: "100 MEASURE, 130 RECOVER, 220 missed, 250 MEASURE, 280 RECOVER, 310 missed, \
                400 MEASURE, 400 missed, 430 missed, 430 ERROR",
    },
    Script {
        name: "slow-sensor",
        summary: "A response of 20 ms counts even when it is seen late, and one of 21 ms does not",
        poll_ms: 30,
        scenario: r#"duration = "300ms"
            fault = [
                { kind = "slow-sensor", at = "100ms", for = "1ms", response = "20ms" },
                { kind = "slow-sensor", at = "200ms", response = "21ms" },
            ]"#,
        story: "100 MEASURE, 160 sent 1, 220 MEASURE, 250 RECOVER",
    },
    Script {
        name: "attempts-reset",
        summary: "A NACK is retried, and each new job has all its attempts",
        poll_ms: 1,
        scenario: r#"duration = "650ms"
            fault = [{ kind = "nack", at = "100ms", for = "150ms", every = "300ms" }]"#,
        story: "100 MEASURE, 100 RECOVER, 200 MEASURE, 200 RECOVER, 200 missed, 300 MEASURE, \
                300 missed, 320 sent 1, 400 MEASURE, 400 RECOVER, 500 MEASURE, 500 RECOVER, \
                500 missed, 600 MEASURE, 600 missed, 620 sent 2",
    },
    Script {
        name: "stop-while-waiting",
        summary: "Stop acts during a wait, and a reconnect restores all attempts",
        poll_ms: 1,
        scenario: r#"duration = "570ms"
            fault = [
                { kind = "silent-sensor", at = "100ms" },
                { kind = "stop", at = "225ms", for = "50ms" },
            ]"#,
        story: "100 MEASURE, 120 RECOVER, 200 missed, 220 MEASURE, 225 STOPPED, 300 MEASURE, \
                320 RECOVER, 400 missed, 420 MEASURE, 440 RECOVER, 500 missed, 540 MEASURE, \
                560 missed, 560 ERROR",
    },
    Script {
        name: "adc-range",
        summary: "An ADC value out of range is not retried",
        poll_ms: 1,
        scenario: r#"duration = "350ms"
            reconnect_after = "150ms"
            fault = [{ kind = "adc-range", at = "100ms", for = "1ms" }]"#,
        story: "100 MEASURE, 100 missed, 100 ERROR, 200 missed, 300 MEASURE, 320 sent 1",
    },
    Script {
        name: "output-failures",
        summary: "A bus timeout, a short write and a full UART each fail one message",
        poll_ms: 1,
        scenario: r#"duration = "450ms"
            reconnect_after = "10ms"
            fault = [
                { kind = "bus-timeout", at = "100ms", for = "50ms" },
                { kind = "short-write", at = "200ms", for = "50ms" },
                { kind = "uart-full", at = "300ms", for = "50ms" },
            ]"#,
        story: "100 MEASURE, 120 failed 1, 120 ERROR, 200 MEASURE, 220 failed 2, 220 ERROR, \
                300 MEASURE, 320 failed 3, 320 ERROR, 400 MEASURE, 420 sent 4",
    },
    Script {
        name: "stale-backlog",
        summary: "A stall is no failure until its oldest message is stale",
        poll_ms: 1,
        scenario: r#"duration = "450ms"
            fault = [{ kind = "bus-stall", at = "100ms", for = "300ms" }]"#,
        story: "100 MEASURE, 200 MEASURE, 300 MEASURE, 400 MEASURE, 400 stale 1, 400 cancel 2, \
                400 cancel 3, 400 cancel 4, 400 ERROR",
    },
    Script {
        name: "latest",
        summary: "A full queue under the latest policy gives up its oldest",
        poll_ms: 1,
        scenario: r#"duration = "400ms"
            capacity = 2
            policy = "latest"
            fault = [{ kind = "bus-stall", at = "100ms", for = "250ms" }]"#,
        story: "100 MEASURE, 200 MEASURE, 300 MEASURE, 300 drop_old 1, 370 sent 2, 390 sent 3",
    },
    Script {
        name: "detach",
        summary: "A detach cancels the frame on the bus and the queue behind it",
        poll_ms: 1,
        scenario: r#"duration = "460ms"
            transmit_time = "150ms"
            fault = [{ kind = "detach", at = "210ms", for = "50ms" }]"#,
        story: "100 MEASURE, 150 sent 0, 200 MEASURE, 210 cancel 1, 210 cancel 2, 210 DETACHED, \
                300 MEASURE, 400 MEASURE, 450 sent 3",
    },
    Script {
        name: "held-loop",
        summary: "A loop that is held up misses ticks, and keeps the timer's phase",
        poll_ms: 1,
        scenario: r#"duration = "410ms"
            fault = [{ kind = "late-poll", at = "90ms", for = "160ms" }]"#,
        story: "250 missed, 250 MEASURE, 270 sent 1, 300 MEASURE, 320 sent 2, 400 MEASURE",
    },
];

impl Script {
    /// Plays the script as it is, and with the clock wrapping at moments throughout it.
    pub fn check(&self, defect: Option<Defect>) -> Check {
        let mut scenario = Scenario::parse(self.scenario).expect("the script is valid");
        let mut check = Check::new(self.summary);
        for wrap_ms in (0..scenario.duration_ms as u32).step_by(55) {
            scenario.clock_start_ms = wrap_ms.wrapping_neg();
            check.count("runs", 1);
            match self.execute(&scenario, defect) {
                Ok(records) => {
                    let story: Vec<String> = records.iter().filter_map(describe).collect();
                    check.expect("the timeline", story.join(", ").as_str(), self.story);
                    if wrap_ms == 0 {
                        let mut chart = Chart::new(scenario.duration_ms);
                        records.iter().for_each(|record| chart.add(record));
                        check.exhibit(chart.finish(&scenario));
                    }
                }
                Err(violation) => _ = check.fail(violation.finding()),
            }
            if !check.findings.is_empty() {
                check.note(format!("The clock started at {}.", scenario.clock_start_ms));
                break;
            }
        }
        check
    }

    fn execute(
        &self,
        scenario: &Scenario,
        defect: Option<Defect>,
    ) -> Result<Vec<Record>, Violation> {
        let mut harness = Harness::new(scenario, defect);
        let mut records = Vec::new();
        for at_ms in (100 % self.poll_ms..scenario.duration_ms).step_by(self.poll_ms as usize) {
            harness.step(at_ms * 1000)?;
            records.extend(&harness.records);
        }
        Ok(records)
    }
}

fn describe(record: &Record) -> Option<String> {
    let what = match record.seen {
        BoardEvent::Reported(Event::Entered(State::Idle | State::Transmit)) => return None,
        BoardEvent::Reported(Event::Entered(state)) => state.to_string(),
        BoardEvent::Reported(Event::Sent(message)) => format!("sent {}", message.seq),
        BoardEvent::Reported(Event::Lost(message, cause)) => {
            format!("{} {}", cause.name(), message.seq)
        }
        BoardEvent::Reported(Event::Missed(_, 1)) => "missed".to_owned(),
        BoardEvent::Reported(Event::Missed(_, ticks)) => format!("missed {ticks}"),
        _ => return None,
    };
    (record.at_ms >= 100).then(|| format!("{} {what}", record.at_ms))
}
