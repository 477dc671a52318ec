//! `qverify simulate` and `qverify tasks` on systems of tasks and queues.

use serde_json::Value;

use crate::sandbox::Sandbox;

fn example(name: &str) -> String {
    format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn both_commands_agree_on_each_example() {
    for (name, options, status) in [
        ("systems/uart-logger.toml", &[][..], 1),
        ("systems/motor-controller.toml", &[], 0),
        ("systems/vehicle-bus.dbc", &[], 0),
        ("systems/vehicle-bus.dbc", &["--bit-rate", "100k"], 1),
    ] {
        for command in [&["tasks"][..], &["simulate", "--duration", "200ms"]] {
            let run = Sandbox::new().run(&[command, &[&example(name)], options].concat());
            assert_eq!(run.status, status, "{command:?} {name}: {run:?}");
        }
    }
}

#[test]
fn a_plain_table_is_simulated_for_a_given_duration() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t.csv", "name,period,cost,deadline,offset\na,100ms,5ms,20ms,0\nb,1s,30ms,1s,90ms");
    let run = sandbox.run(&["simulate", "t.csv"]);
    assert!(run.status == 2 && run.stderr.contains("--duration"), "{run:?}");
    let run = sandbox.run(&["simulate", "t.csv", "--duration", "1min", "--format", "json"]);
    assert_eq!(run.json()["checks"][0]["tasks"][0]["missed_per_hour"], 3600.0);
    assert_eq!(sandbox.run(&["simulate", "t.csv", "--duration", "1min", "--preemptive"]).status, 0);
}

#[test]
fn samples_are_found_beside_the_system_and_a_seed_repeats_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("model")).unwrap();
    sandbox.write("model/m.csv", "run;parse (us)\r\n1;10,5\r\n2;1500\r\n3;20\r\n");
    sandbox
        .write("model/s.toml", "duration = '1s'\n[task.t]\nperiod = '1ms'\ncosts = 'm.csv#parse'");
    let run = |options: &[&str]| {
        let args = [&["simulate", "model/s.toml", "--format", "json"], options].concat();
        sandbox.run(&args).json()["checks"][0]["rates"].take()
    };
    let rates = run(&["--jobs", "1"]);
    assert!(rates[0]["low"].as_f64().unwrap() > 0.0);
    assert_eq!(rates, run(&["--jobs", "3"]));
    assert_ne!(rates, run(&["--seed", "100"]));
}

#[test]
fn a_trace_replaces_only_an_earlier_trace() {
    let (sandbox, file) = (Sandbox::new(), example("systems/uart-logger.toml"));
    let trace =
        |name| sandbox.run(&["simulate", &file, "--duration", "5ms", "--trace", name]).status;
    sandbox.write("mine.json", "{}");
    assert_eq!([trace("t.json"), trace("t.json"), trace("mine.json")], [1, 1, 2]);
    assert!(
        serde_json::from_str::<Value>(&sandbox.read("t.json")).unwrap()["traceEvents"].is_array()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_backlog_of_millions_of_jobs_takes_no_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "name,period,cost\nflood,1us,1ms");
    let script = "ulimit -d 32768; exec \"$0\" simulate t.csv --duration 5s --jobs 1";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_qverify")]).current_dir(sandbox.path(""));
    let output = shell.output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("4,999,999 deadlines missed"),
        "{output:?}"
    );
}
