use task_model::input::{Input, Settings, has_tasks, read};

use crate::{UART, assert_refused, system};

#[test]
fn a_system_reads_the_same_as_a_table_and_as_toml() {
    let toml = "task = [{ name = 'a', core = 1, period = '10ms', cost = '1ms', burst = 4, \
                burst_gap = '2ms', overrun = 'skip' }, { name = 'b', period = '5ms', cost = '1ms', \
                blocking = '40us' }]";
    let csv = "Task;Core;Period (ms);WCET (ms);Burst size;Burst gap (ms);Overrun;Max blocking time (us)\n\
               a;Core 1;10;1;4;2;Skip;\nb;;5;1;;;;40";
    assert_eq!(system(csv), system(toml));
}

#[test]
fn only_what_needs_a_system_is_read_as_one() {
    let is_system = |keys: &str| {
        let text = format!("{keys}\n[[task]]\nname = 'a'\nperiod = '1ms'\ncost = '1us'");
        matches!(read(&text, &Settings::default()).unwrap(), Input::System(..))
    };
    assert!(!is_system("duration = '1h'"));
    assert!(is_system("switch_time = '1us'") && is_system("limits.missed = 1"));
    assert!(has_tasks(UART) && has_tasks("name,period,cost\na,1ms,1us"));
    assert!(!has_tasks("") && !has_tasks("duration = '1s'\nperiod = '5ms'\n[limits]\nmissed = 0"));
}

#[test]
fn a_heading_is_not_taken_for_less_than_it_says() {
    for heading in ["Core %", "Core time (ms)", "Burst (ms)", "CPU"] {
        assert_refused(&format!("name,period,cost,{heading}\na,1ms,1us,1"), "not a known column");
    }
}

#[test]
fn a_mistake_or_what_is_not_covered_is_refused_by_name() {
    let changed =
        |from: &str, to: &str, cause: &str| assert_refused(&UART.replace(from, to), cause);
    changed("sends = \"rx\"", "sends = 'tx'", "no queue is called tx");
    changed("sends = \"rx\"", "", "no row has `sends");
    changed("capacity = 16", "capacity = 0", "from 1 to");
    changed("capacity = 16", "size = 16", "unknown key `size`");
    changed("capacity = 16", "capacity = 16\npolicy = 'wait'", "a handler cannot wait");
    changed("most_urgent = \"lowest\"", "", "--most-urgent");
    changed(
        "most_urgent = \"lowest\"",
        "most_urgent = 'lowest'\nlimits.dropped = 1",
        "unknown key",
    );
    changed("most_urgent = \"lowest\"", "core.dsp.policy = 'edf'", "no row is on this core");
    for (key, cause) in [
        ("sends = 'rx'", "in a circle"),
        ("jitter = '1us'", "for a row that has a period"),
        ("core = 'any'", "move between cores"),
        ("core = '0,1'", "move between cores"),
        ("core = 'dsp'", "so this one must"),
    ] {
        changed("takes = \"rx\"", &format!("takes = 'rx'\n{key}"), cause);
    }
    for (key, cause) in [
        ("batch = 2", "needs `takes`"),
        ("burst = 3\nburst_gap = '50us'", "outlast its period"),
        ("arrivals = 'poisson'", "give uart a `min_gap`"),
        ("arrivals = '0us/5us.csv'", "no worst case"),
        ("arrivals = 'uniform'", "`jitter`"),
        ("costs = '1us/3us.csv'", "a sample above cost"),
        ("costs = '1us/fast.csv'", "line 2"),
        ("costs = 'a,b/1us,1us.csv'", "name one of its columns"),
    ] {
        changed("sends = \"rx\"", &format!("sends = 'rx'\n{key}"), cause);
    }
    let locker = |core| format!("t{core},1ms,9us,{core},lock m 1us; unlock m\n");
    let two = format!("name,period,cost,core,steps\n{}{}", locker(0), locker(1));
    assert_refused(&two, "locks between cores");
}
