use task_model::input::{self, Input, MAX_TASKS, MostUrgent, Settings};
use task_model::{Kind, Step, TaskTable, Timing};

fn lowest_first() -> Settings {
    Settings { most_urgent: Some(MostUrgent::Lowest), ..Settings::default() }
}

fn read(text: &str) -> Input {
    input::read(text, &lowest_first()).unwrap_or_else(|fault| panic!("{fault}: {text}"))
}

fn table(text: &str) -> TaskTable {
    let Input::Tasks(table, _) = read(text) else { panic!("a job set: {text}") };
    table
}

#[track_caller]
fn assert_refused(text: &str, line: usize, cause: &str) {
    let fault = input::read(text, &lowest_first()).expect_err(text);
    assert!(fault.message.contains(cause), "{fault}: {text}");
    assert_eq!(fault.line(text), Some(line), "{fault}: {text}");
}

#[test]
fn a_table_reads_the_same_however_it_is_kept() {
    let clean = table("name,period,cost,priority\nfast,2500us,130us,1\nslow,1s,1500us,2\n");
    assert_eq!(clean.tasks[0].timing, Some(Timing::new(2_500_000, 130_000)));
    for text in [
        "Prio,WCET,Period,Task\r\n1,0.13 ms,2.5 ms,fast\r\n2,1.5MS,1 sec,slow",
        "Task name;Rate (Hz);WCET [µs];Priority\nfast;4.000E+02;130;1\nslow;1;1500;2\n",
        "Motor board, rev 2\n\n;;;\nname;period_ms;cost in us;priority\nfast;2,5;130;1\n\n;;;\nslow;1000;1 500;2\n",
        "sep=;\nname;period;cost\n\"fast\"; 0.4 kHz ;1.3e2us\nslow;1Hz;1.5ms\n",
        "# tasks, all of them\n\tname\tperiodMs\tCostUs\tOwner\tNotes\n\tfast\t2.5\t130\tx\ty\n\tslow\t1000\t1500\n",
        "[[task]]\nname='fast'\nrate_hz=400\nWCET='130us'\n[[task]]\nname='slow'\nperiod='1s'\ncost_ms=1.5",
        "name,rate,cost\n,[Hz],(us)\nfast,400,130\nslow,1,1500\nTotal,,1630\n",
        "title = 'x'\n[task.fast]\nperiod='2.5ms'\ncost='130us'\n[task.slow]\nperiod='1s'\ncost_us=1_500",
        "task = [{name='fast',period='2.5ms',cost='130us'},{name='slow',period='1s',cost='1.5ms'}]",
    ] {
        assert_eq!(table(text), clean, "{text}");
    }
}

#[test]
fn parts_of_a_nanosecond_go_the_safe_way() {
    let timing = table("name,rate,cost\na,3Hz,0.5ns").tasks[0].timing.unwrap();
    assert_eq!((timing.period, timing.deadline, timing.cost), (333_333_333, 333_333_333, 1));
    assert_eq!([2, 3].map(|periods| timing.after(periods)), [666_666_666, 1_000_000_000]);
}

#[test]
fn a_blank_offset_is_zero_for_a_task_and_unknown_for_a_handler() {
    let text = "name,kind,period,cost,offset\na,,1s,1ms,5ms\nb,task,1s,1ms,\nc,ISR,1s,1ms,\n";
    let offsets = table(text).tasks.into_iter().map(|t| (t.kind, t.timing.unwrap().offset));
    assert!(offsets.eq([
        (Kind::Task, Some(5_000_000)),
        (Kind::Task, Some(0)),
        (Kind::Interrupt, None)
    ]));
}

#[test]
fn steps_read_the_same_in_a_cell_and_in_an_array() {
    let csv =
        table("name,period,steps\na,1s,\"critical 1,5 us; read n, add 2; write n; END critical\"");
    let toml = "[[task]]\nname='a'\nperiod='1s'\n\
                steps=['critical','work 1500ns','read n','add n 2','write n','end critical']";
    assert_eq!(csv, table(toml));
    assert_eq!(
        csv.tasks[0].steps[1..4],
        [Step::Work(1500), Step::Read("n".into()), Step::Add("n".into(), 2)]
    );
    assert_eq!(csv.tasks[0].timing.unwrap().cost, 1500);
}

#[test]
fn a_bad_table_is_refused_at_its_line() {
    let header = "name,period,cost,min_cost,priority\nok,1s,1ms,,1\n";
    for (row, cause) in [
        ("a,10,1ms,,2", "no unit"),
        ("a,0ms,1ms,,2", "period must be"),
        ("a,0Hz,1ms,,2", "above zero"),
        ("a,1s,1ms,2ms,2", "min_cost is above"),
        ("ok,1s,1ms,,2", "already taken"),
        ("a,99999999999999999999999s,1ms,,2", "overflow"),
        ("a,1e999s,1ms,,2", "out of range"),
        ("a,1s,-1ms,,2", "negative"),
        ("a,1s,5Hz,,2", "only a period"),
        ("a,1s,1 parsec,,2", "not a unit"),
        ("a,1s,\"1,500 us\",,2", "ambiguous"),
        ("a,1s,1ms,,", "no priority"),
        ("a,1s,1ms,,1.5", "whole number"),
        ("a,1s,,,2", "cost is missing"),
        ("a,,1ms,,2", "no period"),
        ("a,1s,1ms,,2,3", "more cells"),
        ("Total,1s,1ms,,1", "row of totals"),
    ] {
        assert_refused(&format!("{header}{row}\n"), 3, cause);
    }
    assert_refused("name;period (us);cost (us)\na;1.000;5", 2, "ambiguous");
    assert_refused("name,period,cost,dedline\na,1s,1ms,2ms", 1, "`deadline`");
    assert_refused("name,period,cost,deadline (ticks)\na,1s,1ms,2", 2, "no unit");
    assert_refused("name,period,cost,Blocked by\na,1s,1ms,2ms", 1, "heading `blocking`");
    assert_refused("name,period,interval,cost\na,1s,1s,2ms", 1, "second column");
    assert_refused("name,period,deadline\na,1s,2ms", 1, "no `cost` column");
    assert_refused("[[task]]\nname='a'\nperiod='1s'\ncost='1ms'\njiter='1ms'", 5, "unknown key");
    assert_refused("policy='lottery'\n[[task]]", 1, "the policies are");
    assert_refused("[[task]]\nname='a'\nperiod=10\ncost='1ms'", 3, "no unit");
    assert_refused("[counters]\nm=1\n[[task]]\nname='a'\nsteps=['increment n']", 2, "no step");
    let rows: String = (0..=MAX_TASKS).map(|n| format!("t{n},1s,1us\n")).collect();
    assert_refused(&format!("name,period,cost\n{rows}"), MAX_TASKS + 2, "at most");
}

#[test]
fn steps_that_cannot_be_meant_are_refused() {
    for (steps, cause) in [
        ("write n", "`read n` first"),
        ("read n; add 1", "`write n` is missing"),
        ("lock m 1us", "`unlock m` is missing"),
        ("unlock m", "no `lock m`"),
        ("lock m; increment n; unlock m", "section's length"),
        ("critical 1us; yield; end critical", "cannot yield"),
        ("work 2ms", "longer than the cost"),
        ("work 1us; yield", "whole cost"),
        ("jump", "not a step"),
    ] {
        assert_refused(&format!("name,period,cost,steps\na,1s,1ms,{steps}"), 2, cause);
    }
}

const JOBS_HEADER: &str =
    "Task ID, Job ID, Arrival min, Arrival max, Cost min, Cost max, Deadline, Priority";

#[test]
fn a_job_set_reads_the_same_however_it_is_kept() {
    let rows = "1, 1, 0, 2, 1, 3, 1000, 1\n2, 1, 5, 5, 0, 4, 20, -2\n";
    let clean = read(rows);
    assert!(matches!(&clean, Input::Jobs(set) if set.jobs().len() == 2));
    for text in [
        format!("{JOBS_HEADER}\n{rows}"),
        format!("task,job,rmin,rmax,bcet,wcet,dl,prio\n{rows}"),
        format!("Jobs of 2024\n\n{JOBS_HEADER}\n\n{rows},,,\n{JOBS_HEADER}\n").replace(',', ";"),
        rows.replace('\n', ",checked\n"),
        rows.replace(", ", "\t").replace('\n', "\r\n"),
        rows.replace('\n', ",0\n").replace("1000", "\"1000.0\""),
    ] {
        assert_eq!(read(&text), clean, "{text}");
    }
}

#[test]
fn a_bad_job_is_refused_at_its_line() {
    for (row, cause) in [
        ("2,1,5,4,1,1,9,1", "Arrival min 5 is above"),
        ("2,1,0,0,2,1,9,1", "Cost min 2 is above"),
        ("1,1,0,0,1,1,9,1", "already has a job 1"),
        ("2,1,-1,0,1,1,9,1", "negative"),
        ("2,1,0,9223372036854775807,1,1,9,1", "overflow"),
        ("2,1,0,0,1,1,99999999999999999999,1", "overflow"),
        ("2,1,0,0,1,1.5,9,1", "whole number"),
        ("2,1,0,0,1,x,9,1", "not a number"),
        ("2,1,0,0,1,1,9", "Priority is missing"),
        ("2,1,0,0,1,1,9,000,0", "more cells"),
    ] {
        assert_refused(&format!("{JOBS_HEADER}\r\n1,1,0,0,1,1,9,1\r\n\r\n{row}\r\n"), 4, cause);
    }
    assert_refused("1,1,0,0,1,1,9,1,2", 1, "not supported");
    assert_refused("1,1,0,x,1,1,9,1\n2,1,0,0,1,1,9,1", 1, "not a number");
    assert_refused("a,b,c,d,e,f,Priority,Deadline\n1,1,0,0,1,1,1,9", 1, "by position");
}
