//! Reading and writing JSON Lines.

use fastrand::Rng;
use history::{History, Op};
use queue::Overflow;

use crate::simulation::Simulation;

const HEADER: &str = r#"{"capacity":2}"#;
const PUSH: &str = r#"{"thread":0,"op":"push","value":7,"result":"ok","start":10,"end":14}"#;

fn written(history: &History) -> String {
    let mut file = Vec::new();
    history.write(&mut file).unwrap();
    String::from_utf8(file).unwrap()
}

#[test]
fn every_kind_of_call_survives_writing_and_reading() {
    for (seed, overflow) in (0..30).zip([Overflow::DropNew, Overflow::Latest].into_iter().cycle()) {
        let simulation = Simulation {
            overflow,
            closes: 0.02,
            crashes: 0.03,
            clock: 3,
            ..Simulation::new(100, 3, Some(2))
        };
        let rng = &mut Rng::with_seed(seed);
        let history = simulation.history(simulation.run(rng));
        assert_eq!(History::parse(&written(&history)), Ok(history));
    }
}

#[test]
fn names_and_numbers_of_any_size_stay_distinct_and_keep_their_spelling() {
    let values = ["7", r#""7""#, "-7", "9223372036854775808", "18446744073709551615", r#""a\"é""#];
    let line = |value| {
        format!(
            r#"{{"thread":{value},"op":"push","value":{value},"result":"ok","start":1,"end":2}}"#
        )
    };
    let calls = values.map(line).join("\n");
    let history = History::parse(&format!("{HEADER}\n{calls}")).unwrap();
    let ops: Vec<Op> = history.calls().iter().map(|call| call.op).collect();
    assert!((1..ops.len()).all(|at| !ops[..at].contains(&ops[at])), "{ops:?}");
    assert!(written(&history).ends_with(&format!("{calls}\n")));
}

#[test]
fn the_way_a_file_is_typed_does_not_change_its_calls() {
    let clean = History::parse(&format!("{HEADER}\n{PUSH}\n")).unwrap();
    for text in [
        format!("{HEADER}\r\n{PUSH}\r\n"),
        format!("\n  {HEADER}\n \t\n{PUSH}"),
        format!("{HEADER}\n{}", PUSH.replace("push", "PUSH").replace("ok", " Ok ")),
        format!("{HEADER}\n{}", PUSH.replace(':', " : ").replace(',', " , ")),
        format!("{HEADER}\n{}", PUSH.replace('}', r#","note":{"a":[1]},"evicted":null}"#)),
        format!("{HEADER}\n{}", PUSH.replace("push", r"\u0070ush")),
        format!("{{\"queue\":\"mine\",\"version\":1,\"capacity\":2}}\n{PUSH}"),
    ] {
        let history = History::parse(&text).unwrap();
        assert_eq!((history.capacity(), history.calls()), (Some(2), clean.calls()), "{text}");
    }
}

#[test]
fn a_bad_call_is_refused_with_its_line_and_cause() {
    let later = PUSH.replace(":10", ":20").replace(":14", ":24");
    for (line, cause) in [
        (later.replace(":24", ":19"), "ends before it starts"),
        (later.replace(":20", ":13"), "starts before its thread's call on line 2 ended"),
        (later.replace("push", "peek"), r#"`op` is "peek"; it must be one of "push", "pop""#),
        (later.replace("ok", "empty"), r#"`result` is "empty"; it must be one of "ok", "full""#),
        (later.replace("ok", "pending"), "has no `end`"),
        (later.replace(r#","end":24"#, ""), "`end` is missing"),
        (later.replace(r#""value":7,"#, ""), "`value` is missing"),
        (later.replace(r#""thread":0,"#, ""), "`thread` is missing"),
        (later.replace(":20", ":20.5"), "`start` is 20.5"),
        (later.replace(":20", ":-20"), "`start` is -20"),
        (later.replace(":20", ":020"), "invalid number"),
        (later.replace(":7", ":18446744073709551616"), "up to 64 bits"),
        (later.replace(":7", ":[7]"), "expected a number or a string at column"),
        (later.replace('}', r#","start":21}"#), "duplicate field `start`"),
        (later.replace('}', r#","evicted":6}"#), r#"needs "policy": "latest""#),
        (later[..later.len() - 2].to_owned(), "cut off"),
        (format!("{later}{later}"), "trailing characters"),
        (format!("{later}\r{later}"), "CR alone"),
        ("[0]".to_owned(), "one JSON object"),
        (HEADER.to_owned(), "a second header"),
    ] {
        let text = format!("{HEADER}\n{PUSH}\n\n{line}");
        let fault = History::parse(&text).unwrap_err();
        assert!(fault.message.contains(cause), "{line}: {fault}");
        assert_eq!(fault.line(&text), Some(4), "{line}");
    }
}

#[test]
fn a_thread_cannot_go_on_after_a_pending_call() {
    let text =
        format!("{HEADER}\n{PUSH}\n{}", r#"{"thread":0,"op":"pop","result":"pending","start":1}"#);
    let fault = History::parse(&text).unwrap_err();
    assert!(fault.message.contains("line 3, which never returned"), "{fault}");
    assert_eq!(fault.line(&text), Some(2));
}

#[test]
fn a_bad_header_is_refused() {
    for (header, cause) in [
        ("", "the file is empty"),
        (PUSH, "the first line must be"),
        ("{}", "the first line must be"),
        ("My history", "the first line must be"),
        (r#"{"capacity":0}"#, "`capacity` is 0"),
        (r#"{"capacity":"2"}"#, r#"`capacity` is "2""#),
        (r#"{"capacity":2,"policy":"newest"}"#, r#"`policy` is "newest""#),
        (r#"{"capacity":2,"version":2}"#, "format version 2"),
    ] {
        let fault = History::parse(header).unwrap_err();
        assert!(fault.message.contains(cause), "{header}: {fault}");
    }
}
