//! One lock protocol holds for the deadlines and for the interleavings alike.

use evidence::Verdict::{self, Fail, Pass};
use task_model::Limits;

use crate::{answer, read_table};

const PROTOCOLS: [&str; 3] = ["ceiling", "inheritance", "plain"];

/// A preemptive table of rows that go `name, priority, period, deadline, steps`.
fn text(locks: &str, rows: &str) -> String {
    let locks = if locks.is_empty() { String::new() } else { format!("locks = {locks}") };
    format!("preemptive = true\n{locks}\nname,prio (0 = highest),period,deadline,steps\n{rows}")
}

fn verdicts(rows: &str) -> [Verdict; 3] {
    PROTOCOLS.map(|locks| answer(&text(locks, rows)).verdict)
}

fn worst_ns(locks: &str, rows: &str) -> (i64, bool) {
    let task = &answer(&text(locks, rows)).details["tasks"][0];
    (task["worst_response_ns"].as_i64().unwrap(), task["exact"] == true)
}

const TWO_LOCKS: &str = "high,1,50ms,6ms,lock a 1ms; unlock a; lock b 1ms; unlock b\n\
                         middle,2,100ms,,lock a 3ms; unlock a\n\
                         low,3,100ms,,lock b 2ms; unlock b\n";

#[test]
fn inheritance_lets_each_lock_block_once_and_ceilings_only_one() {
    assert_eq!(worst_ns("ceiling", TWO_LOCKS), (4_999_999, true));
    assert_eq!(worst_ns("inheritance", TWO_LOCKS), (6_999_998, true));
    assert_eq!(verdicts(TWO_LOCKS), [Pass, Fail, Fail]);
}

#[test]
fn one_request_meets_one_holder() {
    let rows = "high,1,50ms,,lock a 1ms; unlock a\n\
                middle,2,100ms,,lock a 3ms; unlock a\n\
                low,3,100ms,,lock a 2ms; unlock a\n";
    assert_eq!(worst_ns("inheritance", rows), (3_999_999, true));
}

#[test]
fn a_plain_lock_lets_a_middle_task_hold_up_an_urgent_one() {
    let rows = "bus,1,50ms,5ms,lock a 1ms; unlock a\n\
                radio,2,100ms,,work 20ms\n\
                weather,3,100ms,,work 9ms; lock a 2ms; unlock a\n";
    assert_eq!(verdicts(rows), [Pass, Pass, Fail]);
    assert_eq!(worst_ns("plain", rows), (22_999_999, true));
    let message = &answer(&text("plain", rows)).findings[0].message;
    assert!(message.contains("weather (section under lock a) starts at 9 ms"), "{message}");
}

#[test]
fn ceilings_rule_out_a_deadlock_and_inheritance_does_not() {
    let rows = "one,1,9ms,,lock a 1us; lock b 1us; unlock b; unlock a\n\
                two,2,9ms,,lock b 1us; lock a 1us; unlock a; unlock b\n";
    assert_eq!(verdicts(rows), [Pass, Fail, Fail]);
}

#[test]
fn an_inherited_priority_lets_a_holder_into_a_middle_task_s_update() {
    let rows = "high,1,,,lock a; unlock a\n\
                middle,2,,,increment n\n\
                low,3,,,lock a; set n 0; write n; unlock a\n";
    assert_eq!(verdicts(rows), [Pass, Fail, Pass]);
}

#[test]
fn without_time_slices_equals_need_no_lock() {
    let rows = "name,priority,steps\na,1,increment n\nb,1,increment n\n";
    let under = |rtos| answer(&format!("rtos = {rtos}\n{rows}")).verdict;
    assert_eq!(["freertos", "rtic"].map(under), [Fail, Pass]);
}

#[test]
fn an_unstated_protocol_is_refused_only_where_it_decides() {
    let (table, _) = read_table(&text("", TWO_LOCKS)).unwrap();
    let fault = table.check(&Limits::default()).unwrap_err();
    assert!(fault.message.contains("(ceiling: pass, inheritance: fail, plain: fail); add --locks"));
    let check = answer(&text("", &TWO_LOCKS.replace("6ms", "9ms")));
    assert_eq!(check.verdict, Pass);
    assert!(check.notes.iter().any(|note| note.contains("the same under all three")));
}

#[test]
fn a_task_that_waits_for_a_lock_gives_way_to_a_more_urgent_one() {
    // `middle` reaches the lock at 5 ms, while `low` holds it and `high` has been ready for 1 ms.
    let check = answer(
        "locks = inheritance\nname,prio (0 = highest),period,offset,deadline,min_cost,steps\n\
         high,1,50ms,4ms,7ms,1ms,work 1ms\n\
         middle,2,50ms,1ms,,5ms,work 4ms; lock a 1ms; unlock a\n\
         low,3,50ms,0,,6ms,lock a 1ms; yield; work 5ms; unlock a\n",
    );
    assert_eq!(
        (check.verdict, &check.details["tasks"][0]["reached_ns"]),
        (Pass, &2_000_000.into())
    );
}

/// The verdict under preemptive EDF, and the first row's bound. Rows go `name, deadline, steps`.
fn under_edf(locks: &str, rows: &str) -> (Verdict, i64) {
    let rows: Vec<String> = rows.lines().map(|row| format!("100ms,{row}")).collect();
    let check = answer(&format!(
        "policy = edf\npreemptive = true\nlocks = {locks}\nperiod,name,deadline,steps\n{}",
        rows.join("\n")
    ));
    (check.verdict, check.details["tasks"][0]["worst_response_ns"].as_i64().unwrap())
}

#[test]
fn under_edf_a_holder_that_inherits_a_deadline_runs_only_its_section() {
    let rows = "bus,5ms,lock a 1ms; unlock a\n\
                radio,50ms,work 20ms\n\
                weather,100ms,work 9ms; lock a 2ms; unlock a";
    assert_eq!(under_edf("inheritance", rows), (Pass, 2_999_999));
    assert_eq!(under_edf("plain", rows).0, Fail);
}

#[test]
fn under_edf_a_plain_lock_lets_in_nothing_that_is_due_after_its_holder() {
    let rows = "bus,5ms,lock a 1ms; unlock a\n\
                weather,8ms,lock a 2ms; unlock a\n\
                radio,100ms,work 20ms";
    assert_eq!(under_edf("plain", rows), (Pass, 2_999_999));
}
