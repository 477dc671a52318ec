use evidence::Verdict;
use task_model::input::Settings;

use crate::{analysed, assert_refused, entry, read_with, system};

/// A bus of frames with their ids, lengths and cycle times. They are called `f0`, `f1` and so on.
fn bus(bit_rate: u32, frames: &[(u32, u8, &str)]) -> String {
    let frame =
        |(at, (id, bytes, _)): (usize, &(u32, u8, &str))| format!("BO_ {id} f{at}: {bytes} N\n");
    let cycle = |(id, _, ms): &(u32, u8, &str)| format!("BA_ \"GenMsgCycleTime\" BO_ {id} {ms};\n");
    let definitions: String = frames.iter().enumerate().map(frame).collect();
    let cycles: String = frames.iter().map(cycle).collect();
    format!(
        "VERSION \"\"\nNS_ :\n BA_\n BO_TX_BU_\n{definitions}BA_ \"Baudrate\" {bit_rate};\n{cycles}"
    )
}

fn worst_us(text: &str, frame: &str) -> u64 {
    entry(&analysed(text), frame)["worst_response_ns"].as_u64().unwrap() / 1000
}

#[test]
fn a_frame_s_time_includes_its_stuff_bits() {
    for (id, bytes, bits) in [(1, 0, 55), (1, 8, 135), (1 << 31 | 1, 8, 160), (0x1234_5678, 0, 80)]
    {
        assert_eq!(worst_us(&bus(1_000_000, &[(id, bytes, "10")]), "f0"), bits);
    }
}

#[test]
fn the_second_frame_of_a_busy_period_can_be_the_late_one() {
    // Each frame takes 1 ms. The last one's first is sent by 3 ms, and its second 3.5 ms after arriving.
    let text = bus(125_000, &[(1, 7, "2.5"), (2, 7, "3.5"), (3, 7, "3.5")]);
    assert_eq!(["f0", "f1", "f2"].map(|frame| worst_us(&text, frame)), [2000, 3000, 3500]);
    assert_eq!(analysed(&text.replace("3 3.5", "3 3.4")).verdict, Verdict::Fail);
}

#[test]
fn the_first_eleven_bits_decide_and_then_a_standard_frame_wins() {
    let extended = |base: u32| 1 << 31 | base << 18;
    let text = bus(
        1_000_000,
        &[(extended(5), 0, "10"), (5, 0, "10"), (extended(4) + 9, 0, "10"), (6, 0, "10")],
    );
    // The blocker, those ahead, and the frame itself, at 80 and 55 bits.
    assert_eq!(["f2", "f1", "f0"].map(|frame| worst_us(&text, frame)), [160, 215, 270]);
}

#[test]
fn comments_defaults_and_line_ends_change_nothing() {
    let clean = bus(500_000, &[(1, 8, "10"), (2, 4, "20")]);
    let typed = clean
        .replace("BA_ \"GenMsgCycleTime\" BO_ 2 20;", "BA_DEF_DEF_  \"GenMsgCycleTime\" 20 ;")
        + "CM_ BO_ 1 \"a 5\\\" display;\nover two lines\";\n// BO_ 3 old: 8 N\n\
           BO_ 3221225472 VECTOR__INDEPENDENT_SIG_MSG: 0 Vector__XXX";
    assert_eq!(system(&typed.replace('\n', "\r\n")), system(&clean));
}

#[test]
fn a_frame_that_events_send_needs_a_least_gap() {
    let cyclic = bus(500_000, &[(1, 8, "10")]);
    let by_frame = "BA_DEF_ BO_ \"GenMsgSendType\" ENUM \"Cyclic\",\n\"EventPeriodic\";\n\
                    BA_ \"GenMsgSendType\" BO_ 1 1;\n";
    let by_signal = "BA_DEF_ SG_ \"GenSigSendType\" ENUM \"Cyclic\",\"OnChange\";\n\
                     BA_ \"GenSigSendType\" SG_ 1 Speed 1;\n";
    let expected = system(&bus(500_000, &[(1, 8, "2")]));
    for events in [by_frame, by_signal].map(|lines| cyclic.clone() + lines) {
        assert_refused(&events, "nothing limits how often f0 is sent");
        assert_eq!(system(&(events.clone() + "BA_ \"GenMsgDelayTime\" BO_ 1 2;")), expected);
        let settings = Settings { min_gap: "2ms".parse().ok(), ..Settings::default() };
        assert_eq!(read_with(&events, &settings).unwrap(), expected);
    }
}

#[test]
fn what_is_unknown_or_not_covered_is_refused() {
    let one = bus(500_000, &[(1, 8, "10")]);
    assert_refused(&one.replace("Baudrate", "Other"), "--bit-rate");
    assert_refused(&bus(500, &[(1, 8, "10")]), "--bit-rate");
    assert_refused(&bus(500_000, &[(1, 64, "10")]), "CAN FD");
    assert_refused(&(one.clone() + "BA_ \"BusType\" \"CAN FD\";"), "CAN FD");
    assert_refused(&bus(500_000, &[(1, 8, "10"), (1, 8, "10")]), "same id");
    assert_refused(
        &format!("CM_ \"open;\n{}CM_ \"shut;", one.replace('"', "")),
        "quote is not closed",
    );
}
