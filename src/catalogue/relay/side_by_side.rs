//! The four policies on one input, in virtual time, measured at the subscribers.

use evidence::{Check, Table};
use relay::{Config, Hub, Message, Policy, PublishError, Reason, SessionError, Start, Totals};

use super::harness::{Step, expect_balance, run};
use super::wire::Wire;

const EVENTS: u64 = 200;
const PERIOD_MS: u64 = 10;
const WORK_MS: u64 = 2;
const CAPACITY: usize = 8;
const STALLED_EVENT: u64 = 20;
const STALL_MS: u64 = 500;
const RECONNECT_MS: u64 = 50;
/// Long after the last policy has settled.
const END_MS: u64 = EVENTS * PERIOD_MS + 2 * STALL_MS;

/// A subscriber that works on one event at a time.
struct Worker {
    wire: Wire,
    stalls: bool,
    /// The event in hand, and when it will be done.
    busy: Option<(u64, u64)>,
    reconnect_ms: Option<u64>,
    /// Each event done, and when.
    done: Vec<(u64, u64)>,
    gaps: u64,
}

impl Worker {
    fn new(hub: &mut Hub, stalls: bool) -> Step<Self> {
        let mut wire = Wire::connect(hub, Start::Live, 0)?;
        wire.exchange(hub, 0);
        Ok(Self { wire, stalls, busy: None, reconnect_ms: None, done: Vec::new(), gaps: 0 })
    }

    fn tick(&mut self, hub: &mut Hub, now_ms: u64) -> Step {
        if self.reconnect_ms.take_if(|at_ms| *at_ms == now_ms).is_some() {
            hub.release(self.wire.id, now_ms);
            self.wire = Wire::connect(hub, self.wire.session.resume_point(), now_ms)?;
        }
        if let Some((seq, _)) = self.busy.take_if(|(_, done_ms)| *done_ms == now_ms) {
            self.wire.session.ack(seq)?;
            self.done.push((seq, now_ms));
        }
        self.wire.exchange(hub, now_ms);
        while self.busy.is_none() && self.reconnect_ms.is_none() {
            match self.wire.session.poll_message() {
                Ok(Some(Message::Event(event))) => {
                    let stalls = self.stalls && event.seq == STALLED_EVENT;
                    self.busy = Some((event.seq, now_ms + if stalls { STALL_MS } else { WORK_MS }));
                }
                Ok(Some(Message::Gap(gap))) => self.gaps += gap.count,
                Ok(None) => break,
                Err(SessionError::Cut(_)) => self.reconnect_ms = Some(now_ms + RECONNECT_MS),
                other => return Err(format!("a subscriber got {other:?}").into()),
            }
        }
        Ok(())
    }

    /// From when each event was due to be published to when it was done.
    fn latencies_ms(&self) -> impl Iterator<Item = u64> {
        self.done.iter().map(|(seq, done_ms)| done_ms - seq * PERIOD_MS)
    }

    /// From the end of the stall to the first event done before the next one is due.
    fn resynchronised_ms(&self) -> Option<u64> {
        let mut since_stall = self.done.iter().skip_while(|(seq, _)| *seq != STALLED_EVENT);
        let (_, woke_ms) = since_stall.next()?;
        let (_, level_ms) = since_stall.find(|(seq, done_ms)| *done_ms < (seq + 1) * PERIOD_MS)?;
        Some(level_ms - woke_ms)
    }
}

struct Run {
    healthy: Worker,
    slow: Worker,
    publisher_waited_ms: u64,
    totals: Totals,
}

fn simulate(policy: Policy) -> Step<Run> {
    let mut hub = Hub::new(Config { capacity: CAPACITY, window: 1, ..Config::new(policy) }, 0)?;
    let (mut slow, mut healthy) = (Worker::new(&mut hub, true)?, Worker::new(&mut hub, false)?);
    let (mut published, mut publisher_waited_ms) = (0, 0);
    for now_ms in 0..END_MS {
        while published < EVENTS && published * PERIOD_MS <= now_ms {
            match hub.publish(&[], now_ms) {
                Err(PublishError::MustWait(_)) => {
                    publisher_waited_ms += 1;
                    break;
                }
                result => published = result? + 1,
            }
        }
        slow.tick(&mut hub, now_ms)?;
        healthy.tick(&mut hub, now_ms)?;
    }
    Ok(Run { healthy, slow, publisher_waited_ms, totals: hub.totals() })
}

/// Runs one stall under each policy, checks what each promises, and shows what each costs.
pub(super) fn side_by_side() -> Check {
    run(
        "One stall under each policy: who waits, what is lost, and how long recovery takes",
        |check| {
            let mut table = Table::new(
                "Slow-subscriber policies on the same input",
                &[
                    "policy",
                    "publisher waited (ms)",
                    "healthy worst latency (ms)",
                    "slow never got",
                    "drop_new",
                    "drop_old",
                    "cancel",
                    "in doubt",
                    "disconnects",
                    "resynchronised (ms)",
                ],
            );
            for policy in Policy::ALL {
                let figures = judge(check, policy, &simulate(policy)?)?;
                let cells = figures.iter().map(u64::to_string);
                table.rows.push([policy.to_string()].into_iter().chain(cells).collect());
            }
            check.count("policies", table.rows.len() as u64).count("events", EVENTS).exhibit(table);
            check.note(format!(
                "Virtual time. An event every {PERIOD_MS} ms goes to two subscribers, which take \
             {WORK_MS} ms over each; window 1, capacity {CAPACITY}. One stalls once for {STALL_MS} \
             ms, and needs {RECONNECT_MS} ms to reconnect. Latency counts from when an event was \
             due, and resynchronising from the end of the stall."
            ));
            Ok(())
        },
    )
}

/// Checks a policy's promises, and returns its row.
fn judge(check: &mut Check, policy: Policy, run: &Run) -> Step<[u64; 9]> {
    let Run { healthy, slow, publisher_waited_ms, totals } = run;
    let worst_ms = healthy.latencies_ms().max().unwrap_or(0);
    let never_got = EVENTS.saturating_sub(slow.done.len() as u64);
    let disconnects = totals.cuts.count(Reason::FullQueue);
    let counts = totals.counts;
    let waits = policy == Policy::Wait;
    let declared = match policy {
        Policy::DropNew => counts.drop_new,
        Policy::Latest => counts.drop_old,
        Policy::Wait | Policy::Disconnect => 0,
    };
    let promises = [
        ("the healthy subscriber gets all", healthy.done.iter().map(|done| done.0).eq(0..EVENTS)),
        ("the slow one gets none twice", slow.done.is_sorted_by(|a, b| a.0 < b.0)),
        ("only wait holds up the publisher", (*publisher_waited_ms > 0) == waits),
        ("only wait delays the healthy subscriber", (worst_ms > WORK_MS) == waits),
        ("only disconnect cuts", disconnects == u64::from(policy == Policy::Disconnect)),
        ("what never came is the declared loss", never_got == declared),
        ("what never came was reported as gaps", never_got == slow.gaps),
        ("the stall fills the queue", waits || counts.drop_new + counts.drop_old > 0),
    ];
    for (promise, kept) in promises {
        check.expect(&format!("under {policy}, {promise}"), kept, true);
    }
    expect_balance(check, totals);
    Ok([
        *publisher_waited_ms,
        worst_ms,
        never_got,
        counts.drop_new,
        counts.drop_old,
        counts.cancel,
        counts.in_doubt,
        disconnects,
        slow.resynchronised_ms().ok_or(format!("under {policy}, slow never caught up"))?,
    ])
}
