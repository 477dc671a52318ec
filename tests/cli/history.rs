use crate::sandbox::Sandbox;

const LINEARIZABLE: &str = include_str!("../../examples/histories/linearizable.jsonl");
const FALSE_EMPTY: &str = include_str!("../../examples/histories/false-empty.jsonl");
const FULL_OR_EMPTY: &str = include_str!("../../examples/histories/full-or-empty.jsonl");
const LATEST: &str = include_str!("../../examples/histories/latest.jsonl");

#[test]
fn each_file_gets_its_own_check_in_order_and_the_worst_sets_the_status() {
    let sandbox = Sandbox::new();
    sandbox
        .write("d", LINEARIZABLE)
        .write("c", FALSE_EMPTY)
        .write("b", FULL_OR_EMPTY)
        .write("a", LATEST);
    assert_eq!(sandbox.run(&["history", "d", "a"]).status, 0);

    let run = sandbox.run(&["history", "d", "c", "b", "a", "--format", "json", "--jobs", "2"]);
    assert_eq!(run.status, 1);
    let report = run.json();
    let checks = report["checks"].as_array().unwrap();
    let results: Vec<_> = checks
        .iter()
        .map(|check| {
            let fields = [&check["id"], &check["verdict"], &check["findings"][0]["kind"]];
            fields.map(|field| field.as_str().unwrap_or(""))
        })
        .collect();
    assert_eq!(
        results,
        [
            ["d", "pass", ""],
            ["c", "fail", "false-empty"],
            ["b", "fail", "not-linearizable"],
            ["a", "pass", ""]
        ]
    );
    let counts = serde_json::json!({"calls": 5, "pushed": 1, "popped": 1, "full": 1, "empty": 1, "pending": 1});
    assert_eq!(checks[0]["counts"], counts);
    assert_eq!(checks[3]["counts"]["drop_old"], 1);
}

#[test]
fn a_violation_is_printed_with_its_lines_and_drawn_in_the_report() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("h.jsonl", FALSE_EMPTY).run(&["history", "h.jsonl"]);
    assert_eq!(run.status, 1);
    for part in ["false-empty", "pop -> empty", "line 3", "line 4", "line 6"] {
        assert!(run.stdout.contains(part), "{part}: {run:?}");
    }
    assert!(sandbox.read("qverify-out/report.html").contains("thread 2"));
}

#[test]
fn a_relaxed_contract_passes_and_says_what_was_not_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("h.jsonl", FALSE_EMPTY);
    assert_eq!(sandbox.run(&["history", "h.jsonl", "--allow", "spurious-full"]).status, 1);
    let run = sandbox.run(&["history", "h.jsonl", "--allow=spurious-empty", "--format=json"]);
    assert_eq!(run.status, 0);
    assert!(run.json()["checks"][0]["notes"][0].as_str().unwrap().contains("not checked"));
}

#[test]
fn a_file_from_windows_is_read_from_standard_input() {
    let text = format!("\u{feff}{}", FALSE_EMPTY.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let run = Sandbox::new().run_with_input(&["history", "-", "--format", "json"], bytes);
        assert_eq!(run.json()["checks"][0]["findings"][0]["kind"], "false-empty");
    }
}

#[test]
fn bad_input_gets_status_2_with_its_line_and_no_verdict() {
    for (text, place, cause) in [
        (LINEARIZABLE.replace(r#""end":16"#, r#""end":12"#), "bad:3:", "ends before it starts"),
        (LINEARIZABLE.replace(r#""start":21"#, r#""start":19"#), "bad:5:", "on line 4 ended"),
        (LINEARIZABLE.replacen("pop", "peek", 1), "bad:4:", r#"`op` is "peek""#),
        (LINEARIZABLE[..LINEARIZABLE.len() - 9].to_owned(), "bad:6:", "cut off"),
    ] {
        let sandbox = Sandbox::new();
        let run = sandbox.write("good", LATEST).write("bad", text).run(&["history", "good", "bad"]);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{run:?}");
        assert!(run.stderr.contains(place) && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_history_too_hard_for_the_budget_is_inconclusive() {
    // Forty pushes at once, two of one value, a pop that may have taken any of them, and a result
    // that none of their orders explains.
    let mut text = String::from("{\"capacity\":null}\n");
    for thread in 0..40 {
        let value = thread % 39;
        text += &format!(
            r#"{{"thread":{thread},"op":"push","value":{value},"result":"ok","start":0,"end":1}}"#
        );
        text += "\n";
    }
    text += "{\"thread\":40,\"op\":\"pop\",\"result\":\"pending\",\"start\":0}\n";
    text += r#"{"thread":0,"op":"pop","result":"empty","start":2,"end":3}"#;
    let run = Sandbox::new().write("h", text).run(&["history", "h", "--profile", "quick"]);
    assert_eq!(run.status, 3, "{run:?}");
    assert!(run.stdout.contains("repeats a value"), "{run:?}");
}

#[test]
fn the_kind_of_object_comes_from_the_option_or_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("register", include_str!("../../examples/histories/stale-read.edn"));
    sandbox.write("stack", include_str!("../../examples/histories/stack.txt"));
    for (args, status, part) in [
        ("register --object register", 1, "read -> 1"),
        ("register", 2, "`--object` can make it a register"),
        ("stack", 0, "Linearizable: a stack"),
        ("stack --object queue", 2, "the file says that it is of a stack"),
    ] {
        let run = sandbox.run(&["history"].into_iter().chain(args.split(' ')).collect::<Vec<_>>());
        assert_eq!(run.status, status, "{run:?}");
        assert!(run.stdout.contains(part) || run.stderr.contains(part), "{run:?}");
    }
}

#[test]
fn a_history_in_which_no_call_returned_is_not_a_pass() {
    let pending = r#"{"thread":0,"op":"pop","result":"pending","start":1}"#;
    for text in
        ["{\"capacity\":2}\n", "# stack\n", "[]\n", &format!("{{\"capacity\":2}}\n{pending}")]
    {
        let run = Sandbox::new().write("h", text).run(&["history", "h"]);
        assert!(run.status == 3 && run.stdout.contains("nothing to judge"), "{text}: {run:?}");
    }
}

#[test]
fn a_queue_of_bytes_is_decided_though_its_values_repeat() {
    // Rounds of four pushes at once and four pops at once, with two values between them.
    let mut text = String::from("{\"capacity\":8}\n");
    let mut call = |thread: u32, op: &str, value: u32, start: u32| {
        let end = start + 1;
        text += &format!(
            r#"{{"thread":{thread},"op":"{op}","value":{value},"result":"ok","start":{start},"end":{end}}}"#
        );
        text += "\n";
    };
    for round in 0..200 {
        (0..4).for_each(|thread| call(thread, "push", thread % 2, 4 * round));
        (0..4).for_each(|thread| call(thread, "pop", thread / 2, 4 * round + 2));
    }
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.write("h", &text).run(&["history", "h"]).status, 0);
    text += r#"{"thread":0,"op":"pop","value":9,"result":"ok","start":900,"end":901}"#;
    let run = sandbox.write("h", &text).run(&["history", "h", "--format", "json"]);
    assert_eq!(run.json()["checks"][0]["findings"][0]["kind"], "never-pushed");
}
