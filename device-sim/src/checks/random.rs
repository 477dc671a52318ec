//! Random devices under random faults, judged by the audit.

use std::ops::ControlFlow;

use device::{Loss, Miss};
use evidence::{Check, Settings, Table};
use fastrand::Rng;

use crate::scenario::{FaultKind, Keyword, Measure};
use crate::{Defect, Scenario, harness::Harness};

/// Runs seeded random scenarios until one breaks a rule. To show that they probe the rules at all,
/// it is inconclusive unless every cause of loss and of a miss came about.
pub fn random_faults(settings: Settings, defect: Option<Defect>) -> Check {
    let mut check =
        Check::new("Random devices and faults, with every reading followed from outside");
    let mut rng = Rng::with_seed(settings.seed);
    let losses = Loss::ALL.map(|cause| cause.name().to_owned());
    let misses = Miss::ALL.map(|cause| format!("{}: {cause}", Measure::Missed.name()));
    let mut reached: Vec<(String, u64)> =
        losses.into_iter().chain(misses).map(|name| (name, 0)).collect();
    for _ in 0..settings.profile.pick(500, 3000, 100_000) {
        let text = random_scenario(&mut rng);
        let scenario = Scenario::parse(&text).expect("generated scenarios are valid");
        let mut harness = Harness::new(&scenario, defect);
        let run = harness.run(|_| ControlFlow::Continue(()));
        let counters = &harness.totals.counters;
        check.count("scenarios", 1).count("passes", harness.totals.passes);
        check.count("readings", counters.offered);
        if let Err(violation) = run {
            check.fail(violation.finding()).note(format!("For `qverify simulate`:\n{text}"));
            return check;
        }
        let losses = Loss::ALL.map(|cause| counters.lost(cause));
        let misses = Miss::ALL.map(|cause| counters.missed_by(cause));
        for ((_, scenarios), count) in reached.iter_mut().zip(losses.into_iter().chain(misses)) {
            *scenarios += u64::from(count > 0);
        }
    }
    let mut table = Table::new("What the scenarios reached", &["cause", "scenarios"]);
    for (name, scenarios) in reached {
        if scenarios == 0 {
            check.inconclusive(format!("No scenario reached {name}."));
        }
        table.rows.push(vec![name, scenarios.to_string()]);
    }
    check.exhibit(table);
    check
}

/// The text of a scenario of up to five seconds, whose times crowd around the device's boundaries.
pub fn random_scenario(rng: &mut Rng) -> String {
    let duration_ms = rng.u64(500..5000);
    let mut text = format!("duration = '{duration_ms}ms'\nseed = {}\n", rng.u32(..));
    let wrap = format!("'{}ms'", rng.u64(1..duration_ms));
    let keys: [(&str, &[&str]); 14] = [
        ("period", &["'10ms'", "'20ms'", "'50ms'", "'130ms'"]),
        ("deadline", &["'0ms'", "'20ms'"]),
        ("capacity", &["1", "2", "3", "5"]),
        ("policy", &["'latest'"]),
        ("freshness", &["'1ms'", "'100ms'", "'1s'", "'1h'"]),
        ("transmit_time", &["'0ms'", "'300us'", "'50ms'", "'100ms'", "'150ms'"]),
        ("transmit_mode", &["'background'", "'blocking'"]),
        ("sensor_response", &["'1ms'", "'10ms'", "'20ms'"]),
        ("poll_interval", &["'1ms'", "'7ms'", "'30ms'", "'150ms'"]),
        ("reconnect_after", &["'0ms'", "'50ms'", "'400ms'"]),
        ("clock_wraps_at", &[&wrap]),
        ("retry.timeout", &["'10ms'", "'20ms'", "'100ms'"]),
        ("retry.attempts", &["1", "2", "5"]),
        ("retry.rest", &["'0ms'", "'30ms'"]),
    ];
    for (key, values) in keys {
        if rng.bool() {
            text += &format!("{key} = {}\n", values[rng.usize(..values.len())]);
        }
    }
    for _ in 0..rng.usize(0..6) {
        text += &random_fault(rng, duration_ms);
    }
    text
}

fn random_fault(rng: &mut Rng, duration_ms: u64) -> String {
    let (name, kind) = FaultKind::NAMES[rng.usize(..FaultKind::NAMES.len())];
    let at_ms = rng.u64(..duration_ms / 10) * 10;
    let mut text = format!("[[fault]]\nkind = '{name}'\nat = '{at_ms}ms'\n");
    if kind != FaultKind::Reconnect {
        text += &format!("for = '{}ms'\n", rng.u64(1..60) * 10 + rng.u64(..2));
    }
    if kind == FaultKind::SlowSensor {
        text += &format!("response = '{}ms'\n", rng.u32(18..24));
    }
    match rng.u8(..4) {
        0 => text + &format!("every = '{}ms'\n", rng.u64(50..1500)),
        1 => text + &format!("about_every = '{}ms'\n", rng.u64(50..1500)),
        2 if kind.is_per_operation() => text + "probability = 0.5\n",
        _ => text,
    }
}
