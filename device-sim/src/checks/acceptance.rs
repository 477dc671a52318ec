use device::{Command, Frame, Loss, Reading};
use evidence::{Check, Table};

use crate::{Defect, Scenario, Violation, harness::Harness};
use Action::{Pass, Press, Sample, Samples};

const BOARD: &str = r#"
    duration = "10s"
    transmit_time = "0ms"
    fault = [{ kind = "bus-stall", for = "2s" }]
"#;

/// Each at a time in ms.
#[derive(Clone, Copy)]
enum Action {
    /// Injects this many samples 100 ms apart from the start, with a pass after each.
    Samples(u64),
    /// Injects a sample, with no pass.
    Sample(u64),
    Pass(u64),
    /// Presses a button, and runs a pass.
    Press(u64, Command),
}

const COLUMNS: [&str; 4] = ["DROP_NEW", "STALE", "CANCEL", "sent"];

const STEPS: [(&str, &[Action], [u64; 4]); 6] = [
    ("20 samples with the bus stalled", &[Samples(20)], [4, 0, 0, 0]),
    (
        "detach, reconnect",
        &[Press(1950, Command::Detach), Press(2000, Command::Reconnect)],
        [4, 0, 16, 0],
    ),
    ("seq 20 has its turn at 299 ms", &[Sample(3000), Pass(3299)], [4, 0, 16, 1]),
    (
        "seq 21 has its turn at 300 ms; reconnect",
        &[Sample(4000), Pass(4300), Press(4400, Command::Reconnect)],
        [4, 1, 16, 1],
    ),
    (
        "seq 22 is queued; stop, reconnect",
        &[Sample(5000), Press(5000, Command::Stop), Press(5100, Command::Reconnect)],
        [4, 1, 17, 1],
    ),
    ("seq 23 is sent at once", &[Sample(6000), Pass(6000)], [4, 1, 17, 2]),
];

/// Takes the default device through overflow, detach, staleness and stop, with its timer off.
pub fn acceptance(defect: Option<Defect>) -> Check {
    let mut scenario = Scenario::parse(BOARD).expect("the board is valid");
    scenario.config.period_ms = None;
    let mut harness = Harness::new(&scenario, defect);
    let mut check = Check::new("24 injected samples through overflow, detach, staleness and stop");
    let mut table = Table::new("Counters after each step", &[&["step"][..], &COLUMNS].concat());
    for (step, actions, expected) in STEPS {
        if let Err(violation) = actions.iter().try_for_each(|&action| act(&mut harness, action)) {
            check.fail(violation.finding());
            break;
        }
        check.expect(step, totals(&harness), expected);
        let cells = totals(&harness).map(|total| total.to_string());
        table.rows.push([step.to_owned()].into_iter().chain(cells).collect());
    }
    let stored = harness.device.history().iter().map(|frame| Frame::decode(frame.bytes()));
    let times: Vec<_> = stored.map(|payload| payload.map(|payload| payload.time_ms)).collect();
    check.expect("times in the history", times, vec![Ok(3000), Ok(6000)]);

    let counters = harness.totals.counters;
    check.count("offered", counters.offered).count("sent", counters.sent);
    for cause in Loss::ALL {
        check.count(cause.name(), counters.lost(cause));
    }
    for (name, total) in COLUMNS.into_iter().zip(totals(&harness)) {
        check.headline(name, total);
    }
    check.note("The script causes these losses on purpose.").exhibit(table);
    check
}

fn totals(harness: &Harness<'_>) -> [u64; 4] {
    let counters = &harness.totals.counters;
    let lost = |cause| counters.lost(cause);
    [lost(Loss::DropNew), lost(Loss::Stale), lost(Loss::Cancel), counters.sent]
}

fn act(harness: &mut Harness<'_>, action: Action) -> Result<(), Violation> {
    match action {
        Samples(count) => (0..count).try_for_each(|index| {
            act(harness, Sample(index * 100))?;
            act(harness, Pass(index * 100))
        }),
        Sample(at_ms) => {
            harness.inject(at_ms, Reading { temp_mc: 20_000 + at_ms as i32, raw: at_ms as u16 })
        }
        Pass(at_ms) => harness.step(at_ms * 1000).map(drop),
        Press(at_ms, command) => {
            harness.press(command);
            act(harness, Pass(at_ms))
        }
    }
}
