//! Files as people keep them: nothing in one is dropped in silence, or read the wrong way round.

use task_model::input::{self, Input, Settings};
use task_model::{Kind, Locks, Switching, TaskTable};

use crate::read_table;

const CLEAN: &str = "name,period,cost\nfast,4ms,1ms\nslow,10ms,2ms\n";

fn table(text: &str) -> TaskTable {
    read_table(text).unwrap_or_else(|fault| panic!("{fault}: {text}")).0
}

#[track_caller]
fn assert_refused(text: &str, line: usize, cause: &str) {
    let fault = input::read(text, &Settings::default()).expect_err(text);
    assert!(fault.message.contains(cause), "{fault}: {text}");
    assert_eq!(fault.line(text), Some(line), "{fault}: {text}");
}

/// The names of the rows, most urgent first.
fn order(text: &str) -> String {
    let mut tasks = table(text).tasks;
    tasks.sort_by_key(|task| (task.kind, task.priority));
    tasks.into_iter().map(|task| task.name).collect()
}

#[test]
fn a_stray_quote_swallows_no_row() {
    for rows in [
        "a,9ms,1ms,\"5 inch\nb,9ms,9ms,x\n",
        "a,9ms,1ms,\"\nb,9ms,9ms,\"\nc,9ms,1ms,x\n",
        "a,9ms,1ms,\"see\nb,9ms,9ms,3.5\"\n",
        "a,9ms,1ms,\"open\nb,9ms,9ms,\"closed\"\n",
        "a,9ms,\"1ms,last row",
    ] {
        assert_refused(&format!("name,period,cost,notes\n{rows}"), 2, "quote");
    }
    assert_refused("1,1,0,0,1,1,9,1,\"x\n2,1,0,0,9,9,9,1,y\n", 1, "quote");
    assert_refused(&format!("\"Pump, rev 2\n{CLEAN}"), 1, "quote");
    for text in [
        "name,period,cost\nfast,4ms,1ms\n# see,\"the sheet\nslow,10ms,2ms\n",
        "#,\"\",\n# a,\"b\nname,period,cost\nfast,4ms,1ms\n  // c,\"d\nslow,10ms,2ms\n",
        "name,period,cost,notes\nfast,4ms,1ms,\"two lines,\nof \"\"text\"\"\"\nslow,10ms,2ms,3.5\" disk",
    ] {
        assert_eq!(table(text), table(CLEAN), "{text}");
    }
}

#[test]
fn every_row_is_a_task_or_is_accounted_for() {
    let text = "Pump\nname,period,cost,notes\na,4ms,1ms\n# b,4ms,4ms\n,,,spare\nTotal,,1ms\n";
    let (_, notes) = read_table(text).unwrap();
    assert_eq!(
        notes,
        ["Not read as a task: lines 1 (title), 4 (comment), 5 (remark) and 6 (total)."]
    );
    assert_refused(&format!("early,4ms,4ms\n{CLEAN}"), 1, "above the header");
    assert_refused(
        &format!("{CLEAN}\nisr,rate,wcet,deadline\nrx,1kHz,1us,9us\n"),
        2,
        "above the header",
    );
    assert_refused(&format!("{CLEAN}\ntask,rate,wcet\nrx,1kHz,1us\n"), 5, "second table");
}

#[test]
fn a_column_that_may_change_the_answer_is_refused_unless_it_is_ignored() {
    let with = |title: &str| format!("name,period,cost,{title}\nfast,4ms,1ms,1\nslow,10ms,2ms,2\n");
    for title in [
        "Mutex",
        "max latency",
        "Absolute deadline",
        "Priority ceiling",
        "Max period",
        "Count",
        "Queue size",
        "Avg period",
        "Response time",
        "Enabled",
    ] {
        assert_refused(&with(title), 1, &format!("--ignore-column \"{title}\""));
        let ignoring =
            Settings { ignored_columns: vec![title.to_uppercase()], ..Settings::default() };
        let Ok(Input::Tasks(read, notes)) = input::read(&with(title), &ignoring) else { panic!() };
        assert_eq!(read, table(CLEAN));
        assert!(notes[0].contains(title), "{notes:?}");
    }
    assert_refused(&with(""), 1, "no heading");
    assert_refused("name,ID,period,cost\na,0x1A,4ms,1ms\nb,0x0F,9ms,1ms", 1, "CAN ID");
    for title in ["Owner", "Stack size (bytes)", "CPU %", "Load (%)", "Avg time (us)", "#", "ID"] {
        assert_eq!(table(&with(title)), table(CLEAN), "{title}");
    }
    assert_eq!(table("name,period,cost,Mutex\nfast,4ms,1ms,\nslow,10ms,2ms,-\n"), table(CLEAN));
}

#[test]
fn priorities_are_read_only_the_way_that_the_file_says() {
    let with = |top: &str, title: &str| {
        format!("{top}\nname,period,cost,\"{title}\"\na,9ms,1ms,1\nb,9ms,1ms,5\n")
    };
    for title in
        ["Priority", "Priority (highest first)", "Priority (3 = high)", "prio (high to low)"]
    {
        assert_refused(&with("", title), 3, "--most-urgent");
    }
    for (top, title, expected) in [
        ("# most_urgent = lowest", "prio", "ab"),
        ("Most urgent:,highest", "prio", "ba"),
        ("rtos = FreeRTOS", "prio", "ba"),
        ("rtos = zephyr", "prio", "ab"),
        ("rtos = freertos", "Priority (1 = highest)", "ab"),
        ("", "Priority (0=lowest)", "ba"),
        ("", "Priority (highest = 7)", "ba"),
        ("", "Priority (5 = low, 1 = high)", "ab"),
        ("", "Priority (higher is more urgent)", "ba"),
        ("", "Priority (lower number = higher priority)", "ab"),
        ("", "Priority (higher = lower)", "ab"),
        ("", "prio, lower runs first", "ab"),
        ("", "CAN ID", "ab"),
    ] {
        assert_eq!(order(&with(top, title)), expected, "{top} {title}");
    }
    assert_eq!(order("name,period,cost,priority\na,9ms,1ms,3\nb,9ms,1ms,3\n"), "ab");
    assert_eq!(order("name,period,cost,CAN ID\na,9ms,1ms,0x100\nb,9ms,1ms,0x0C0\n"), "ba");
}

#[test]
fn a_system_brings_its_own_conventions() {
    let rows =
        "name,kind,period,cost,priority\ni,isr,9ms,1ms,1\nj,isr,9ms,1ms,2\nt,task,9ms,1ms,3\n";
    assert_refused(&format!("# rtos = freertos\n{rows}"), 3, "--most-urgent-interrupt");
    assert_eq!(
        order(&format!("# rtos = freertos\n# most_urgent_interrupt = lowest\n{rows}")),
        "ijt"
    );
    assert_eq!(order(&format!("# rtos = osek\n{rows}")), "jit");
    assert_eq!(order(&format!("# rtos = rtic\n{rows}")), "tji");

    let zephyr = table(&format!("# rtos = zephyr\n{rows}c,task,9ms,1ms,-1\n"));
    assert_eq!((zephyr.switching, zephyr.locks), (Switching::Preemptive, Some(Locks::Inheritance)));
    let cooperative = zephyr.tasks.iter().filter(|task| task.cooperative);
    assert!(cooperative.map(|task| (task.name.as_str(), task.kind)).eq([("c", Kind::Task)]));
    let own =
        table("rtos='rtic'\npreemptive=false\nlocks='plain'\n[task.a]\nsteps=['increment n']");
    assert_eq!((own.switching, own.locks), (Switching::Cooperative, Some(Locks::Plain)));
}

#[test]
fn ordinary_headings_and_layouts_read_as_the_clean_table() {
    for text in [
        "Task,Initiation interval (ms),Maximum execution time (ms)\nfast,4,1\nslow,10,2",
        "Loop,Min. inter-arrival time [ms],Worst-case execution time (WCET) [ms]\nfast,4,1\nslow,10,2",
        "Task list,rate/hz,max/us,avg/us\nfast,250,1000,600\nslow,100,2000,900",
        "#,Task,Function,Period T (ms),C_i (ms)\n1,fast,f(),4,1\n2,slow,g(),10,2",
        "name,Rate (Hz),Period (ms),Run time (ms)\nfast,250,4,1\nslow,,10,2",
        "# unit = ms\nTask,WCET,Period\nfast,1,4\nslow,2,10",
        "unit = 500us\nTask,WCET (ticks),Period (ticks)\nfast,2,8\nslow,4,20",
        "```csv\nname,period,cost\nfast,4ms,1ms\nslow,10ms,2ms\n```\n",
        "| Task | Period | Cost |\n|:--|--:|--:|\n| **fast** | 4 ms | 1 ms |\n| `slow` | 10 ms | 2 ms |",
        "# Pump\n\nPin | Use\n--|--\n1 | 2\n\nRates: 1, 2, 3.\n\nTask|Period|Cost\n-|-|-\nfast|4ms|1ms\nslow|10ms|2ms\n\nEnd.",
    ] {
        assert_eq!(table(text), table(CLEAN), "{text}");
    }
    assert_eq!(table("C (ms),T (ms)\n1,4\n2,10").tasks[1].name, "task 2");
    assert_refused("# unit = ms\nname,rate,cost\na,100,1", 3, "Hz");
}

#[test]
fn a_rate_beside_its_period_must_agree_with_it() {
    let text = |period, rate| format!("name,period (ms),rate (Hz),cost\na,{period},{rate},1us");
    let period = |period, rate| table(&text(period, rate)).tasks[0].timing.unwrap().period;
    assert_eq!([period("16.7", "60"), period("17", "60")], [16_666_666; 2]);
    assert_eq!(period("6", "167"), 6_000_000);
    for (period, rate) in [("10", "50"), ("9.75", "100"), ("600", "1")] {
        assert_refused(&text(period, rate), 2, "disagree");
    }
}

#[test]
fn markdown_loses_no_row_and_no_cell() {
    let page = "| name | period | cost |\n|---|---|---|\n| a | 4ms | 1ms |\n";
    assert_refused(&format!("{page}\n| b | 4ms | 4ms |\n"), 5, "in no table");
    assert_refused(&format!("{page}| b | 4ms | 1ms | 3ms |\n"), 4, "more cells");
    assert_refused(&format!("{page}\nInterrupts:\n\n{page}"), 7, "second task table");
    assert_eq!(
        table(&format!("<!-- preemptive = true -->\n\n{page}")).switching,
        Switching::Preemptive
    );
}

#[test]
fn a_table_is_never_taken_for_a_job_set() {
    assert_refused("Aufgabe,Takt,Dauer,Frist\na,10,2,10\nb,20,3,20", 1, "not a known column");
    assert_refused("Nr,Art,Periode,Frist,Min,Max,Ende,Rang\n1,1,10,10,1,2,10,1", 1, "column");
    assert_refused("id,core,period,dl,bcet,wcet,jitter,foo\n1,1,10,10,1,2,10,1", 1, "column");
    assert_refused("From TID,From JID,To TID,To JID\n1,1,2,1", 1, "precedence");

    let header = "Task ID,Job ID,Release min,Release max,Cost min,Cost max,Deadline,Priority";
    let read = input::read(&format!("{header}\n1,1,0,2,1,3,9,1"), &Settings::default());
    assert!(matches!(read, Ok(Input::Jobs(_))), "{read:?}");
    let swapped = header.replace("Release", "X").replace("Cost", "Release").replace('X', "Cost");
    assert_refused(&format!("{swapped}\n1,1,0,2,1,3,9,1"), 1, "by position");
}
