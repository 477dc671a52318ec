use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const SHORT_JOB: &str = include_str!("../../examples/tasks/short-job.csv");
const SENSOR: &str = include_str!("../../examples/tasks/sensor.csv");

/// The exit status and the one check for a file.
fn judge(contents: &str, options: &[&str]) -> (i32, Value) {
    let args = [&["tasks", "input", "--format", "json"], options].concat();
    let run = Sandbox::new().write("input", contents).run(&args);
    (run.status, run.json()["checks"][0].take())
}

#[test]
fn the_suite_ends_with_its_computed_figures() {
    let run = Sandbox::new().run(&["run", "task-model/deadline", "task-model/counter"]);
    assert_eq!(run.status, 0, "{run:?}");
    assert!(run.stdout.contains(" 0 failures; missed=1 unprotected=1 protected=2\n"), "{run:?}");
}

#[test]
fn a_miss_that_needs_a_short_job_has_that_job_as_its_witness() {
    let (status, check) = judge(SHORT_JOB, &[]);
    assert_eq!((status, &check["counts"]["missed"]), (1, &json!(1)));
    assert_eq!(check["witness"], json!([{"task": 1, "job": 1, "release": 0, "cost": 5}]));
    assert_eq!(check["fixes"], json!([{"task": 2, "cost_max": 5, "slack": 0}]));
    let message = check["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("task 2 (job 1) starts at 5 and blocks it until 14"), "{message}");
}

#[test]
fn response_times_are_written_only_for_a_schedulable_set() {
    let sandbox = Sandbox::new();
    sandbox.write("late.csv", SHORT_JOB).write("fine.csv", SHORT_JOB.replace("12, 1", "16, 1"));
    assert_eq!(sandbox.run(&["tasks", "late.csv", "--response-times", "out.csv"]).status, 1);
    assert!(!sandbox.path("out.csv").exists());
    assert_eq!(sandbox.run(&["tasks", "fine.csv", "--response-times", "out.csv"]).status, 0);
    assert_eq!(
        sandbox.read("out.csv"),
        "Task ID, Job ID, BCCT, WCCT, BCRT, WCRT\n\
         1, 1, 3, 6, 3, 6\n1, 2, 8, 16, 2, 10\n2, 1, 12, 17, 12, 17\n"
    );
}

#[test]
fn response_times_never_replace_the_job_set() {
    let sandbox = Sandbox::new();
    let fine = SHORT_JOB.replace("12, 1", "16, 1");
    let run = sandbox.write("a.csv", &fine).run(&["tasks", "a.csv", "--response-times", "./a.csv"]);
    assert_eq!((run.status, sandbox.read("a.csv")), (2, fine));
}

#[test]
fn heavy_jitter_is_settled_by_a_bound_and_has_no_exact_times() {
    let jobs: String = (0..60).map(|task| format!("{task},1,0,500,1,10,1200,{task}\n")).collect();
    let (status, check) = judge(&jobs, &[]);
    assert_eq!((status, &check["exact"]), (0, &json!(false)));
    for limit in ["--max-states=1000", "--max-memory=1"] {
        assert_eq!(judge(&jobs, &[limit, "--response-times", "out.csv"]).0, 3, "{limit}");
    }
}

#[test]
fn a_table_holds_for_every_phasing_unless_it_has_offsets() {
    let (status, check) = judge(SENSOR, &[]);
    assert_eq!((status, &check["tasks"][0]["worst_response_ns"]), (1, &json!(34_999_999)));
    assert_eq!(check["fixes"][0]["cuts"][0]["to_ns"], 15_000_001);
    assert_eq!(judge(SENSOR, &["--preemptive"]).0, 0);

    let with_transmit = |cost: &str| {
        let header = "name,period,cost,deadline,offset\ncollect,100ms,5ms,20ms,0ms\n";
        judge(&format!("{header}transmit,1s,{cost},1s,90ms\n"), &[])
    };
    assert_eq!(with_transmit("26ms").0, 1);
    let (status, check) = with_transmit("24ms");
    assert_eq!((status, &check["tasks"][1]["cost_margin_ns"]), (0, &json!(1_000_000)));
}

#[test]
fn the_policy_decides_and_a_better_order_is_offered() {
    let table =
        "name,period,cost,priority (1 = highest)\na,100ms,4ms,1\nb,100ms,4ms,2\nfast,8ms,1ms,3\n";
    let (status, check) = judge(table, &[]);
    assert_eq!((status, &check["fixes"][0]["priority_order"]), (1, &json!(["fast", "a", "b"])));
    assert_eq!(judge(table, &["--policy", "EDF"]).0, 0);
    assert_eq!(judge(table, &["--policy", "superloop"]).0, 1);
}

#[test]
fn options_say_what_the_table_does_not() {
    let table = "task,period,wcet,priority,vendor code\nlog,100,6,1,7\ncontrol,5,1,2,8\n";
    let status = |more: &[&str]| {
        let args =
            [&["tasks", "-", "--unit", "ms", "--ignore-column", "Vendor code"], more].concat();
        Sandbox::new().run_with_input(&args, table.as_bytes()).status
    };
    assert_eq!(status(&["--preemptive"]), 2);
    assert_eq!(status(&["--preemptive", "--most-urgent", "lowest"]), 1);
    assert_eq!(status(&["--rtos", "FreeRTOS"]), 0);
    assert_eq!(status(&["--rtos", "zephyr"]), 1);
}

#[test]
fn overload_is_a_miss() {
    let (status, check) = judge("name,period,cost,deadline\na,2ms,1ms,1h\nb,3ms,2ms,1h\n", &[]);
    assert_eq!((status, &check["findings"][0]["kind"]), (1, &json!("overload")));
    assert_eq!(check["tasks"][1]["worst_response_ns"], Value::Null);
}

#[test]
fn a_critical_section_saves_the_update_and_costs_the_deadline() {
    let kinds = |check: &Value| -> Vec<Value> {
        check["findings"].as_array().unwrap().iter().map(|found| found["kind"].clone()).collect()
    };
    let (_, open) = judge(include_str!("../../examples/tasks/pulses.toml"), &[]);
    assert_eq!(kinds(&open), ["lost-update"]);
    assert_eq!(open["counters"][0]["final_values"], json!({"0": "1", "1": "2"}));

    let (_, masked) = judge(include_str!("../../examples/tasks/pulses-masked.toml"), &[]);
    assert_eq!(kinds(&masked), ["deadline-miss"]);
    assert_eq!(masked["counters"][0]["final_values"], json!({"1": "2"}));
    assert_eq!(masked["fixes"][0]["cuts"][0]["to_ns"], 21_001);
}

#[test]
fn the_other_examples_give_the_verdicts_that_the_manual_states() {
    assert_eq!(judge(include_str!("../../examples/tasks/motor.csv"), &[]).0, 0);
    assert_eq!(judge(include_str!("../../examples/tasks/increments.toml"), &[]).0, 1);
}

#[test]
fn bad_input_is_shown_with_its_file_and_line() {
    let run = Sandbox::new().write("t.csv", SENSOR.replace("30ms", "30")).run(&["tasks", "t.csv"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("has no unit") && run.stderr.contains("t.csv:3:13"), "{run:?}");
}
