use std::fmt;

use device::{Backlog, Config, Message, Reading, Turn};
use evidence::InputError;

use super::json::Node;
use crate::slots::Ring;

const MAX_MESSAGES: usize = 1000;
const MAX_NUMBER: i32 = 1_000_000;

/// A valid batch document.
///
/// ```
/// let text = r#"{"capacity": 1, "now_ms": 400, "messages": [
///     {"seq": 0, "timestamp_ms": 101, "temp_mc": 21000, "unit": "mC"},
///     {"seq": 1, "timestamp_ms": 400, "temp_mc": 21500, "unit": "mC"}]}"#;
/// let batch = device_sim::Batch::parse(text)?;
/// assert_eq!(batch.run().to_string(), "sent=0 DROP_NEW=1 STALE=0");
/// # Ok::<(), evidence::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Batch {
    capacity: usize,
    now_ms: u64,
    messages: Vec<Message>,
}

/// What became of a batch's messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BatchOutcome {
    /// The `seq` of each message sent, in order.
    pub sent: Vec<u32>,
    /// Refused by the full queue.
    pub drop_new: u64,
    /// Too old when their turn came.
    pub stale: u64,
}

impl Batch {
    /// Validates the whole document, messages that would be dropped included.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let [capacity, now_ms, items] =
            Node::document(text)?.fields(["capacity", "now_ms", "messages"])?;
        let capacity = capacity.integer(1..=Config::CAPACITY as i32)? as usize;
        let now_ms = now_ms.integer(0..=MAX_NUMBER)?;
        let mut messages = Vec::new();
        for item in items.items()? {
            if messages.len() == MAX_MESSAGES {
                return Err(
                    item.fault(format_args!("is past the limit of {MAX_MESSAGES} messages"))
                );
            }
            messages.push(message(&item, now_ms, messages.last())?);
        }
        Ok(Self { capacity, now_ms: now_ms as u64, messages })
    }

    /// Offers every message to the device's backlog, then drains it.
    pub fn run(&self) -> BatchOutcome {
        let mut backlog = Backlog::new(Ring::new(self.capacity), &Config::DEFAULT);
        let refused = self.messages.iter().filter_map(|&message| backlog.offer(message));
        let mut outcome = BatchOutcome { drop_new: refused.count() as u64, ..Default::default() };
        while let Some(turn) = backlog.take(self.now_ms) {
            match turn {
                Turn::Fresh(message) => outcome.sent.push(message.seq),
                Turn::Stale(_) => outcome.stale += 1,
            }
        }
        outcome
    }
}

fn message(item: &Node<'_>, now_ms: i32, last: Option<&Message>) -> Result<Message, InputError> {
    let [seq_field, time_field, temp_mc, unit] =
        item.fields(["seq", "timestamp_ms", "temp_mc", "unit"])?;
    let seq = seq_field.integer(0..=MAX_NUMBER)? as u32;
    if let Some(last) = last.filter(|last| last.seq >= seq) {
        return Err(seq_field.fault(format_args!("must be above the one before, {}", last.seq)));
    }
    let time_ms = time_field.integer(0..=MAX_NUMBER)?;
    if time_ms > now_ms {
        return Err(time_field.fault(format_args!("must not be after now_ms, {now_ms}")));
    }
    let temp_mc = temp_mc.integer(-40_000..=125_000)?;
    if !unit.is_string("mC") {
        return Err(unit.fault("must be exactly \"mC\""));
    }
    Ok(Message { seq, time_ms: time_ms as u64, reading: Reading { temp_mc, raw: 0 } })
}

impl fmt::Display for BatchOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seqs: Vec<String> = self.sent.iter().map(u32::to_string).collect();
        let sent = if seqs.is_empty() { "-".to_owned() } else { seqs.join(",") };
        write!(f, "sent={sent} DROP_NEW={} STALE={}", self.drop_new, self.stale)
    }
}
