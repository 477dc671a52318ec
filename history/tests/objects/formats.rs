//! Jepsen's, fastlin's and our own files mean what their makers mean by them.

use history::object::Object::{self, KeyValue, Queue, Register, Set, Stack};
use history::{Budget, Judgement, ReadOptions, Recorded};

/// `pass`, a finding as `KIND: MESSAGE`, or an error as `LINE: MESSAGE`.
fn verdict_with(options: ReadOptions, text: &str) -> String {
    let judgement = match history::read(text.as_bytes(), options) {
        Ok(Recorded::Object(mut history)) => history.judge(Budget::default()),
        Ok(Recorded::Fifo(_)) => return "fifo".to_owned(),
        Err(fault) => return format!("{}: {fault}", fault.line.unwrap_or(0)),
    };
    match judgement {
        Judgement::Linearizable => "pass".to_owned(),
        Judgement::Violation(finding) => format!("{}: {}", finding.kind.name(), finding.message),
        Judgement::Inconclusive(reason) => reason,
    }
}

/// In `text`, ` | ` stands for the end of a line.
#[track_caller]
fn expect(object: impl Into<Option<Object>>, text: &str, start: &str) {
    let options = ReadOptions { object: object.into(), check_failed: false };
    for ending in ["\n", "\r\n"] {
        let verdict = verdict_with(options, &text.replace(" | ", ending));
        assert!(verdict.starts_with(start), "{verdict}");
    }
}

#[test]
fn fastlin_orders_calls_that_touch() {
    expect(None, "# stack | push 1 0 1 | push 2 1 2 | pop 1 2 3 | pop 2 3 4", "reordered");
    expect(None, "# stack | push 1 0 2 | push 2 1 2 | pop 1 2 3 | pop 2 3 4", "pass");
    expect(None, "# queue | enq 1 0 1 | enq 2 1 2 | deq 2 2 3 | deq 1 3 4", "reordered");
    expect(None, "# queue | enq 1 5 5 | enq 2 5 5 | deq 2 5 6 | deq 1 6 7", "pass");
}

#[test]
fn fastlin_has_peeks_empty_results_sets_and_the_largest_first() {
    expect(None, "# PriorityQueue | insert 1 0 1 | insert 2 1 2 | peek 2 2 3 | poll 2 3 4", "pass");
    expect(
        None,
        "# priorityqueue | insert 1 0 1 | insert 2 1 2 | poll 1 3 4",
        "lost: 2 was passed by",
    );
    expect(
        None,
        "# queue | enq 1 0 1 | peek -1 2 3 | deq 1 4 5",
        "false-empty: peek -> empty (line 3)",
    );
    expect(
        None,
        "# a title | #set | insert 1 0 1 | contains_true 1 1 2 | remove 1 2 3 | insert 1 3 4",
        "pass",
    );
    expect(
        Set,
        "insert 1 0 1 | insert 2 0 1 | contains_false 1 1 2",
        "not-linearizable: no order of the calls on lines 1, 3 ",
    );
    expect(None, "# stack | push 1 0 1 | pop 1 1 2 | pop 1 2 3", "duplicated");
    expect(None, "# stack | push 1 0 1 | peek 2 1 2", "never-pushed");
}

#[test]
fn a_stack_may_hold_a_value_again_after_it_came_out() {
    let reused: String =
        (0..300).map(|at| format!("push 7 {0} {1}\npop 7 {0} {1}\n", 3 * at, 3 * at + 2)).collect();
    let mut history =
        match history::read(format!("# stack\n{reused}").as_bytes(), ReadOptions::default()) {
            Ok(Recorded::Object(history)) => history,
            other => panic!("{other:?}"),
        };
    assert_eq!(history.judge(Budget { steps: 0, steps_per_call: 0 }), Judgement::Linearizable);
}

#[test]
fn a_jepsen_log_is_read_among_other_output_and_the_nemesis() {
    let log = "INFO [2020-01-01 10:00:00,001] main - jepsen.core Running test: {:name 3 :ok :read} \
        | INFO  jepsen.util - 0\t:invoke\t:write\t1 | INFO  jepsen.util - :nemesis\t:info\t:start\tnil \
        | INFO [2020-01-01 10:00:01,002] jepsen worker 0 - jepsen.util 0 :ok :write 1 \
        | 1\t:invoke\t:cas\t[1 2] | 1\t:info\t:cas\t[1 2]\tindeterminate: \"timed out \
        | 0 :invoke :read nil | 0 :ok :read 1 | 0 :invoke :read nil | 0 :ok :read 2";
    expect(Register, log, "pass");
    let stale = format!("{log} | 0 :invoke :read nil | 0 :ok :read 1");
    expect(Register, &stale, "not-linearizable: no order of the calls on lines 5, 10, 12 ");
    expect(
        None,
        log,
        "2: `write` is no call of a queue, which has enqueue, dequeue, peek, drain; `--object` can make it a register",
    );
}

#[test]
fn a_delete_from_a_key_value_store_is_refused_with_the_way_to_record_it() {
    let log = "0 :invoke :delete 1 | 0 :ok :delete 1";
    let expected = "1: `delete` is no call of a key-value store, which has get, put, append; \
        record a delete as a put of \"\"";
    expect(KeyValue, log, expected);
}

#[test]
fn a_call_that_failed_had_no_effect_and_says_nothing_unless_asked() {
    let log = "0 :invoke :write 1\n0 :ok :write 1\n0 :invoke :cas [1 2]\n0 :fail :cas [1 2]";
    expect(Register, log, "pass");
    expect(Register, &format!("{log} | 0 :invoke :read nil | 0 :ok :read 2"), "not-linearizable");
    let checked = ReadOptions { object: Some(Register), check_failed: true };
    assert!(verdict_with(checked, log).contains("cas [1 2] -> false (line 4)"));
    assert_eq!(verdict_with(checked, &format!("{log}\t:connection-refused")), "pass");
}

#[test]
fn edn_is_read_bare_in_a_vector_or_as_records_and_split_by_key() {
    let events = |got: &str| {
        [
            ":process 0, :type :invoke, :f :write, :value [:a 1]".to_owned(),
            ":process :nemesis, :type :info, :f :start, :value [:isolated {\"n1\" #{\"n2\"}}]"
                .to_owned(),
            ":process 0, :type :ok, :f :write, :value [:a 1], :time 12".to_owned(),
            ":process 1, :type :invoke, :f :cas, :value [:b [nil 5]]".to_owned(),
            ":process 0, :type :invoke,\n :f :read, :value [:b nil]".to_owned(),
            format!(":process 0, :type :ok, :f :read, :value [:b {got}]"),
        ]
    };
    for (got, verdict) in [("5", "pass"), ("nil", "pass"), ("1", "not-linearizable: key :b: ")] {
        let maps = |tag: &str, gap| events(got).map(|event| format!("{tag}{{{event}}}")).join(gap);
        expect(Register, &maps("", " | "), verdict);
        expect(Register, &maps("#jepsen.history.Op", " | "), verdict);
        expect(Register, &format!("; a comment | [{}]", maps("", ", ")), verdict);
        expect(Register, &format!("( | {} | )", maps("", " | ")), verdict);
    }
}

#[test]
fn a_key_is_at_first_the_empty_string() {
    let call = |f, argument, result| {
        let event = |kind, value| {
            format!("{{:process 0 :type :{kind} :f :{f} :key \"k\" :value {value}}}\n")
        };
        event("invoke", argument) + &event("ok", result)
    };
    let begun = call("get", "nil", "\"\"")
        + &call("append", "\"a\"", "nil")
        + &call("append", "\"b\"", "nil");
    expect(KeyValue, &(begun.clone() + &call("get", "nil", "\"ab\"")), "pass");
    expect(KeyValue, &(begun + &call("get", "nil", "\"ba\"")), "not-linearizable: key \"k\": ");
}

#[test]
fn a_drain_pops_in_order_until_the_queue_is_empty() {
    let filled =
        "0 :invoke :enqueue 1 | 0 :ok :enqueue 1 | 0 :invoke :enqueue 2 | 0 :ok :enqueue 2";
    let then = |rest: &str| format!("{filled} | {rest}");
    expect(Queue, &then("1 :invoke :drain nil | 1 :ok :drain [1 2]"), "pass");
    expect(Queue, &then("1 :invoke :drain nil | 1 :ok :drain [2 1]"), "reordered");
    expect(Queue, &then("1 :invoke :drain nil | 1 :ok :drain [1]"), "lost: 2 was passed by");
    expect(
        Queue,
        &then("1 :invoke :drain nil | 1 :info :drain nil | 2 :invoke :drain nil | 2 :ok :drain []"),
        "pass",
    );
    expect(Queue, &then("1 :invoke :dequeue nil | 1 :fail :dequeue nil :timeout"), "pass");
    expect(Queue, &then("1 :invoke :dequeue nil | 1 :fail :dequeue nil :empty"), "lost");
}

#[test]
fn a_read_of_a_whole_set_sees_one_instant() {
    let adds =
        "1 :invoke :read nil | 0 :invoke :add 1 | 0 :ok :add 1 | 0 :invoke :add 2 | 0 :ok :add 2";
    expect(Set, &format!("{adds} | 1 :ok :read #{{1}}"), "pass");
    expect(Set, &format!("{adds} | 1 :ok :read #{{2}}"), "not-linearizable");
    expect(
        Set,
        &format!("{adds} | 1 :ok :read [1 3]"),
        "not-linearizable: no call accounts for contains 3",
    );
}

#[test]
fn json_lines_overlap_at_equal_times_but_keep_a_threads_order() {
    let file = |second_thread: u8| {
        format!(
            r#"{{"object":"stack"}}
            {{"thread":0,"op":"push","value":"a","result":"ok","start":0,"end":1}}
            {{"thread":{second_thread},"op":"PUSH","value":"b","result":"ok","start":1,"end":2}}
            {{"thread":0,"op":"peek","value":"a","result":"ok","start":3,"end":4}}"#
        )
    };
    expect(None, &file(1), "pass");
    expect(None, &file(0), "not-linearizable");
    expect(Set, &file(1), "1: the file says that it is of a stack");
    expect(None, r#"{"object":"rx","capacity":1,"key":[]}"#, "fifo");
    let insert = |result| {
        format!(r#"{{"thread":0,"op":"insert","value":1,"result":{result},"start":0,"end":1}}"#)
    };
    expect(Set, &insert("true"), "pass");
    expect(Set, &insert("\"present\""), "not-linearizable");
    let cas = r#"{"thread":0,"op":"cas","expected":null,"value":1,"result":"mismatch","start":0,"end":1}"#;
    expect(Register, cas, "not-linearizable");
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    let push = r#"{"thread":0,"op":"push","value":1,"result":"ok","start":0,"end":5}"#;
    for (object, text, error) in [
        (Stack, format!("[ | {push} | ]").as_str(), "0: this is one JSON array"),
        (Stack, "# stack | push 1 0", "2: a call must be"),
        (Stack, "# stack | push 1 3 2", "2: this call ends before it starts"),
        (Stack, "# stack | push -1 0 1", "2: -1 means"),
        (Stack, "# stack | push 1 0.5 1", "2: the start is 0.5"),
        (Stack, "# stack | push 1 0 1 | # stack", "3: a second header"),
        (Stack, "# stack\rpush 1 0 1\rpop 2 2 3", "1: lines must end in LF"),
        (Stack, "{\"capacity\":4}", "1: only a queue can have a capacity"),
        (
            Stack,
            &format!("{push} | {push}"),
            "2: this call starts before its thread's call on line 1",
        ),
        (Stack, "a shopping list", "1: this is in no format"),
        (Register, "0 :ok :read 1", "1: process 0 has no call under way"),
        (
            Register,
            "0 :invoke :read nil | 0 :invoke :read nil",
            "2: process 0 is still in its :read of line 1",
        ),
        (Register, "0 :invoke :read nil | 0 :okk :read 1", "2: the type is :okk"),
        (Register, "0 :invoke :read nil | 0 :ok :read", "2: this event has no value"),
        (Register, "0 :invoke :cas 1", "1: the value is 1; that of a :cas"),
        (
            Register,
            "{:process 0 :type :invoke :f :read} | {:process 0 :type :ok",
            "2: this is cut off",
        ),
        (Register, "[{:process 0 :type :invoke :f :read} | ", "2: this is cut off"),
        (KeyValue, "0 :invoke :get nil", "1: this call has no key"),
    ] {
        expect(object, text, error);
    }
}
