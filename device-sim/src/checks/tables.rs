//! Worked examples of the device's pure functions.

use device::Decision::{self, Exhausted, Ready, Retry, Waiting};
use device::{Frame, Payload, retry_decide};
use evidence::Check;

use crate::Batch;

/// Now, started, each response, each attempt, and the decision.
type RetryRow = (u32, u32, &'static [Option<u32>], &'static [u32], Decision);

const RETRY_ROWS: [RetryRow; 9] = [
    (119, 100, &[None, Some(20)], &[1], Waiting),
    (120, 100, &[None, Some(21)], &[1, 2], Retry),
    (120, 100, &[None, Some(21)], &[3], Exhausted),
    (120, 100, &[Some(20)], &[1, 2, 3], Ready),
    (130, 100, &[Some(20)], &[1, 2, 3], Ready),
    (100, 100, &[Some(0)], &[1], Ready),
    (100, 100, &[Some(0)], &[0, 4], Exhausted),
    (18, u32::MAX, &[None], &[1], Waiting),
    (19, u32::MAX, &[None], &[1], Retry),
];

/// `retry_decide` on each side of its boundaries.
pub fn retry_table() -> Check {
    let mut check = Check::new("retry_decide on each side of its timeout, budget and clock wrap");
    for (now, started, responses, attempts, decision) in RETRY_ROWS {
        for &response in responses {
            for &attempt in attempts {
                let call = format!("retry_decide({now}, {started}, {response:?}, {attempt})");
                let got = retry_decide(now, started, response, attempt);
                check.expect(&call, got, decision).count("cases", 1);
            }
        }
    }
    check
}

/// A known frame, and the decoder's refusal of every damage of one or two bits.
pub fn frame() -> Check {
    let mut check = Check::new("A known frame, and every way to flip one or two of its bits");
    let payload = Payload { time_ms: 101, temp_mc: 1000 };
    let bytes = *Frame::encode(payload).bytes();
    check.expect("the frame", bytes, [0xa5, 1, 8, 0x65, 0, 0, 0, 0xe8, 3, 0, 0, 0x14, 0xa5]);
    check.expect("its payload", Frame::decode(&bytes), Ok(payload));
    let mut accepted = 0;
    for first in 0..Frame::LEN * 8 {
        for second in 0..=first {
            let mut damaged = bytes;
            damaged[first / 8] ^= 1 << (first % 8);
            damaged[second / 8] ^= u8::from(second != first) << (second % 8);
            accepted += u32::from(Frame::decode(&damaged).is_ok());
            check.count("cases", 1);
        }
    }
    check.expect("damaged frames accepted", accepted, 0);
    check
}

/// The batch model with a message of each fate.
pub fn batch() -> Check {
    let text = r#"{"capacity": 2, "now_ms": 400, "messages": [
        {"seq": 0, "timestamp_ms": 101, "temp_mc": 0, "unit": "mC"},
        {"seq": 1, "timestamp_ms": 100, "temp_mc": 0, "unit": "mC"},
        {"seq": 2, "timestamp_ms": 400, "temp_mc": 0, "unit": "mC"}]}"#;
    let mut check = Check::new("The batch model with one message sent, one stale and one refused");
    let answer = Batch::parse(text).map(|batch| batch.run().to_string());
    check
        .expect("the answer", answer.as_deref(), Ok("sent=0 DROP_NEW=1 STALE=1"))
        .count("cases", 1);
    check
}
