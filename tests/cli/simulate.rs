use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const RANDOM: &str = r#"duration = "60s"
reconnect_after = "1s"

[[fault]]
kind = "bus-stall"
about_every = "5s"
for = "400ms"

[[fault]]
kind = "nack"
probability = 0.1
"#;

fn simulate(scenario: &str, options: &[&str]) -> Run {
    let args = [&["simulate", "s.toml", "--format", "json"], options].concat();
    Sandbox::new().write("s.toml", scenario).run(&args)
}

fn check(run: &Run) -> Value {
    run.json()["checks"][0].take()
}

#[test]
fn the_default_device_loses_nothing() {
    let run = simulate("duration = \"100s\"", &[]);
    assert_eq!(run.status, 0);
    let counts = &check(&run)["counts"];
    assert_eq!((&counts["offered"], &counts["sent"]), (&json!(1000), &json!(1000)));
    for name in ["drop_new", "drop_old", "stale", "cancel", "failed", "queued", "missed"] {
        assert_eq!(counts[name], 0, "{name}");
    }
}

#[test]
fn each_example_shows_its_cause_and_its_cure() {
    for (name, status, cause, count, capacities) in [
        ("healthy", 0, "sent", 864_000, json!([1, 1])),
        ("flash-erase", 1, "drop_new", 100, json!([26, 26])),
        ("slow-link", 1, "drop_old", 332, json!(["slow-consumer", "slow-consumer"])),
        ("radio-fade", 1, "stale", 10, json!(["stale-anyway", 1])),
        ("blocking-write", 1, "missed", 200, json!(["slow-consumer", "slow-consumer"])),
        ("flaky-sensor", 1, "errors", 5, json!(["limit", "limit"])),
        ("loose-cable", 0, "cancel", 1, json!([1, 1])),
    ] {
        let path = format!("{}/examples/scenarios/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        let run = simulate(&std::fs::read_to_string(path).unwrap(), &[]);
        let check = check(&run);
        assert_eq!((run.status, &check["counts"][cause]), (status, &json!(count)), "{name}");
        let answers = check["sweep"].as_array().unwrap().iter().map(|advice| {
            advice[if advice["capacity"].is_null() { "obstacle" } else { "capacity" }].clone()
        });
        assert_eq!(answers.collect::<Value>(), capacities, "{name}");
    }
}

#[test]
fn a_limit_fails_the_run_only_when_it_is_passed() {
    let stall = "duration = '2s'\ncapacity = 1\nfault = [{ kind = 'bus-stall', for = '250ms' }]";
    for (key, met, passed) in [
        ("drop_new", "2", "1"),
        ("peak_depth", "1", "0"),
        ("age", "'250ms'", "'249ms'"),
        ("latency", "'270ms'", "'269ms'"),
    ] {
        let run = |limit| simulate(&format!("{stall}\n[limits]\n{key} = {limit}"), &["--no-sweep"]);
        let (met, passed) = (run(met), run(passed));
        assert_eq!((met.status, passed.status), (0, 1), "{key}");
        assert!(check(&passed)["findings"][0]["message"].as_str().unwrap().starts_with(key));
        assert_eq!(check(&passed).get("sweep"), None);
    }
}

#[test]
fn the_same_seed_gives_the_same_report_and_trace_on_any_number_of_threads() {
    let run = |seed_key: &str, options: &[&str]| {
        let sandbox = Sandbox::new();
        sandbox.write("s.toml", format!("{seed_key}\n{RANDOM}\n[limits]\nstale = 0"));
        let args = [&["simulate", "s.toml", "--format", "json", "--trace", "t.csv"], options];
        (sandbox.run(&args.concat()).stdout, sandbox.read("t.csv"))
    };
    let first = run("seed = 5", &["--jobs", "1"]);
    assert!(first.1.starts_with("time_ms,event,seq,age_ms,count,depth,detail\n"));
    assert_eq!(first, run("seed = 6", &["--seed", "5", "--jobs", "4"]));
    assert_ne!(first.1, run("seed = 6", &[]).1);
}

#[test]
fn a_scenario_reads_the_same_however_it_is_typed_or_saved() {
    let clean = simulate(&format!("policy = \"drop-new\"\n{RANDOM}"), &[]);
    let typed = RANDOM.replace("60s", "1 Min").replace("400ms", "0.4 S").replace("bus-", "Bus_");
    let saved = format!("\u{feff}policy = 'DROP_NEW'\n\n{typed}").replace('\n', "\r\n");
    assert_eq!(simulate(&saved, &[]).stdout, clean.stdout);
    assert_eq!(clean.status, 0);
}

#[test]
fn a_mistake_is_shown_by_field_and_line_and_nothing_is_written() {
    for (lines, line, message) in [
        ("capcity = 4", 2, "unknown field `capcity`"),
        ("capacity = 0", 2, "capacity: must be a whole number from 1 to 1000000"),
        ("capacity = 4.0", 2, "capacity: must be a whole number"),
        ("period = 100", 2, "period: a time is a number and a unit"),
        ("period = '0ms'", 2, "period: must be at least 1ms"),
        ("period = '2500us'", 2, "period: must be whole milliseconds"),
        ("period = 100ms", 2, "not TOML"),
        ("policy = 'wait'", 2, "policy: must be one of drop-new, latest"),
        ("[retry]\ntries = 2", 3, "unknown field `tries`"),
        ("[limits]\nstael = 0", 3, "unknown field `stael`"),
        ("[limits]\nstale = -1", 3, "limits.stale: must be a whole number from 0 up"),
        ("[[fault]]\nkind = 'fire'", 3, "fault[0].kind: must be one of"),
        ("[[fault]]\nkind = 'nack'\nfro = '1s'", 4, "unknown field `fro`"),
        ("[[fault]]\nkind = 'nack'\nat = '10s'", 4, "fault[0].at: must be before the end"),
        ("[[fault]]\nkind = 'nack'\nevery = '1s'", 3, "fault[0].for: is needed"),
        ("[[fault]]\nkind = 'nack'\nprobability = nan", 4, "fault[0].probability: must be from 0"),
        ("[[fault]]\nkind = 'stop'\nprobability = 1", 4, "fault[0].probability: is for faults of"),
        ("[[fault]]\nkind = 'slow-sensor'", 3, "fault[0].response: is needed"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("s.toml", format!("duration = '10s'\n{lines}\n"));
        let run = sandbox.run(&["simulate", "s.toml", "--trace", "t.csv"]);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{lines}");
        assert!(run.stderr.contains(message), "{run:?}");
        assert!(run.stderr.contains(&format!("s.toml:{line}:")), "{run:?}");
        assert!(!sandbox.path("qverify-out").exists() && !sandbox.path("t.csv").exists());
    }
}

#[test]
fn a_missing_or_endless_duration_is_refused() {
    for (scenario, message) in
        [("", "duration: is needed"), ("duration = '9years'", "the limit is")]
    {
        let run = simulate(scenario, &[]);
        assert_eq!(run.status, 2);
        assert!(run.stderr.contains(message), "{run:?}");
    }
}

#[test]
fn the_page_counts_the_readings_that_a_detach_costs() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", "duration = '1min'\nfault = [{ kind = 'detach', at = '20s' }]");
    let page = sandbox.run(&["simulate", "s.toml", "--format", "html"]).stdout;
    assert!(page.contains("stopped or detached") && !page.contains("Nothing was missed or lost"));
}

#[test]
fn the_trace_replaces_only_an_earlier_trace() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("s.toml", RANDOM).run(&["simulate", "s.toml", "--trace", "./s.toml"]);
    assert_eq!((run.status, sandbox.read("s.toml").as_str()), (2, RANDOM));
    let run = sandbox.write("mine.csv", "a,b").run(&["simulate", "s.toml", "--trace", "mine.csv"]);
    assert_eq!((run.status, sandbox.read("mine.csv").as_str()), (2, "a,b"));
    for _ in 0..2 {
        assert_eq!(sandbox.run(&["simulate", "s.toml", "--trace", "t.csv"]).status, 0);
    }
}

#[test]
fn the_pipeline_suite_closes_with_the_acceptance_figures() {
    let run = Sandbox::new().run(&["run", "pipeline", "--profile", "quick"]);
    assert_eq!(run.status, 0, "{run:?}");
    let line = "pipeline: 22 checks, 0 failures; DROP_NEW=4 STALE=1 CANCEL=17 sent=2";
    assert!(run.stdout.lines().any(|printed| printed == line), "{run:?}");
}
