use crate::sandbox::{Run, Sandbox};

const DOCUMENT: &str = r#"{
  "capacity": 2,
  "messages": [
    {"seq": 0, "timestamp_ms": 101, "temp_mc": -40000, "unit": "mC"},
    {"seq": 3, "timestamp_ms": 100, "temp_mc": 125000, "unit": "mC"},
    {"seq": 4, "timestamp_ms": 400, "temp_mc": 7, "unit": "mC"}
  ],
  "now_ms": 400
}
"#;
const ANSWER: &str = "sent=0 DROP_NEW=1 STALE=1\n";

fn batch(input: impl AsRef<[u8]>) -> Run {
    Sandbox::new().run_with_input(&["batch"], input.as_ref())
}

fn assert_invalid(run: &Run, reason: &str) {
    assert_eq!((run.status, run.stdout.as_str()), (2, "INVALID\n"), "{run:?}");
    assert!(run.stderr.contains(reason), "{reason}: {run:?}");
}

#[test]
fn a_file_with_a_bom_or_crlf_reads_like_a_clean_one() {
    let sandbox = Sandbox::new();
    for text in [DOCUMENT.to_owned(), format!("\u{feff}{}", DOCUMENT.replace('\n', "\r\n"))] {
        let run = sandbox.write("in.json", text).run(&["batch", "in.json"]);
        assert_eq!((run.status, run.stdout.as_str(), run.stderr.as_str()), (0, ANSWER, ""));
    }
}

#[test]
fn draining_goes_on_after_a_stale_message() {
    let run = batch(DOCUMENT.replace("\"capacity\": 2", "\"capacity\": 16"));
    assert_eq!(run.stdout, "sent=0,4 DROP_NEW=0 STALE=1\n");
    let run = batch(r#"{"capacity":1,"now_ms":-0,"messages":[ ]}"#);
    assert_eq!(run.stdout, "sent=- DROP_NEW=0 STALE=0\n");
}

#[test]
fn an_unknown_key_may_hold_any_json() {
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    for value in ["1e999", r#""\ud800 ,:]}""#, r#"{"capacity": 99}"#, "null", &deep] {
        let run = batch(DOCUMENT.replacen('{', &format!("{{\"note\": {value},"), 2));
        assert_eq!(run.stdout, ANSWER, "{run:?}");
    }
}

#[test]
fn a_fault_is_shown_by_field_and_line_even_in_a_dropped_message() {
    for (old, new, reason, line) in [
        ("\"capacity\": 2", "\"capacity\": 2.0", "capacity must be an integer from 1 to 16", 2),
        ("\"capacity\": 2", "\"capacity\": 2, \"capacity\": 3", "capacity is given twice", 2),
        ("\"seq\": 4", "\"seq\": 3", "messages[2].seq must be above the one before, 3", 6),
        ("\"now_ms\": 400", "\"now_ms\": 399", "messages[2].timestamp_ms must not be after", 6),
        ("125000", "125001", "messages[1].temp_mc must be an integer from -40000 to 125000", 5),
        ("7, \"unit\": \"mC\"", "7, \"unit\": \"mc\"", "messages[2].unit must be exactly", 6),
        ("7, \"unit\": \"mC\"", "7", "messages[2] has no unit", 6),
        ("400\n", "400,\n", "not JSON", 9),
    ] {
        let run = batch(DOCUMENT.replace(old, new));
        assert_invalid(&run, reason);
        assert!(run.stderr.contains(&format!("standard input:{line}:")), "{run:?}");
    }
}

#[test]
fn a_thousand_messages_are_the_limit() {
    let document = |count: u32| {
        let message = |seq| format!(r#"{{"seq":{seq},"timestamp_ms":0,"temp_mc":0,"unit":"mC"}}"#);
        let messages: Vec<String> = (0..count).map(message).collect();
        format!(r#"{{"capacity":1,"now_ms":0,"messages":[{}]}}"#, messages.join(","))
    };
    assert_eq!(batch(document(1000)).stdout, "sent=0 DROP_NEW=999 STALE=0\n");
    assert_invalid(&batch(document(1001)), "limit of 1000 messages");
}

#[test]
fn what_is_no_document_is_invalid_but_a_wrong_path_is_not() {
    assert_invalid(&batch(""), "not JSON");
    assert_invalid(&batch("[]"), "must be an object");
    assert_invalid(&batch(b"{\"a\": \"\xff\"}"), "UTF-8");
    let run = Sandbox::new().run(&["batch", "absent.json"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("absent.json"));
}
