//! The page, as markup and as a browser lays it out.

use std::process::Command;

use evidence::{Bar, BarChart, Check, Finding, FindingKind, Report, Series, Span, Table};
use evidence::{TimeChart, TimeUnit, Timeline, Window};

use crate::sample;

fn lost_update() -> Finding {
    let step = |lane: usize| Span {
        detail: Some("src/a/long/path/to/the/queue.rs:140 (from tests/it.rs:20)".into()),
        source: Some("let tail = self.shared.tail.load(Ordering::Relaxed); // <b>".into()),
        marked: lane == 5,
        ..Span::new(lane, lane as u64, Some(lane as u64), "tail.load(Relaxed) reads 0, stale")
    };
    let lanes = (0..6).map(|lane| format!("thread {lane}")).collect();
    let spans = (0..6).map(step).collect();
    let timeline = Timeline { title: String::new(), unit: TimeUnit::Steps, lanes, spans };
    let mut finding = Finding::new(FindingKind::LostUpdate, "a write is undone");
    finding.replay = Some(format!("qverify replay {}.json", "long".repeat(30)));
    finding.replay_from = Some("cd /the/folder".into());
    finding.with_timeline(timeline)
}

/// One check with each kind of exhibit, and names that are hard to fit.
fn crowded() -> Report {
    let name = "a_task_whose_name_has_no_place_to_break".repeat(3);
    let mut check = Check::new("what it checks").named(&name);
    check.count("lost", 1_234_567).note("Fix, checked: cut it.").fail(lost_update());

    let mut table = Table::new("Responses", &["task", "jobs"]);
    table.rows.push(vec![name.clone(), "12000".into()]);
    table.mark_last_if(true);
    let bar = |value, high| {
        let (label, remark) = ("crossbeam-channel".to_owned(), Some("2.0x slower".to_owned()));
        Bar { label, value, low: value / 2.0, high, remark }
    };
    let bars = vec![bar(1500.0, 1600.0), bar(3000.0, 90_000.0)];
    check.exhibit(table).exhibit(BarChart { title: "Latency".into(), unit: "ns".into(), bars });

    let (unit, end) = (TimeUnit::Nanoseconds, 120_000_009);
    let job = Span { marked: true, ..Span::new(0, end - 8, Some(end), "runs") };
    let (title, lanes) = (String::new(), vec![name.clone()]);
    check.exhibit(Timeline { title, unit, lanes, spans: vec![job] }).exhibit(TimeChart {
        title: String::new(),
        unit,
        end,
        series: vec![Series { name, points: vec![(0, 1)], capacity: Some(16) }],
        states: Vec::new(),
        events: Vec::new(),
        windows: vec![Window { name: "bus-stall".into(), start: 0, end: end / 2 }],
    });
    Report::new("tasks", vec![check])
}

#[test]
fn the_fault_and_its_cure_come_first_and_each_figure_is_written_out() {
    let page = reports::html(&crowded());
    let mut rest = page.split_once("<body>").unwrap().1;
    for landmark in [
        "a write is undone",
        "Fix, checked: cut it.",
        "</header>",
        "<b>1,234,567</b>",
        "<h3><code>lost-update</code></h3>",
        "self.shared.tail.load(Ordering::Relaxed); // &lt;b&gt;",
        "an older value than the latest",
        "cd /the/folder<br>qverify replay",
        "<tr class=\"marked\">",
        ">12,000<",
        "lower is better",
        "class=\"whisker\"",
        "<b>1,500</b> (750 to 1,600)",
        "class=\"whisker cut\"",
        "peak 1 of 16",
        "injected fault",
    ] {
        rest = rest.split_once(landmark).unwrap_or_else(|| panic!("no {landmark} in {rest}")).1;
    }
}

#[test]
fn every_link_leads_to_one_place_on_the_page() {
    let mut report = sample::run();
    report.checks[0].fail(sample::false_empty());
    let page = reports::html(&report);
    let targets: Vec<&str> = page.split("href=\"#").skip(1).collect();
    assert!(targets.len() > 8, "{page}");
    for target in targets.iter().map(|rest| rest.split_once('"').unwrap().0) {
        assert_eq!(page.matches(&format!("id=\"{target}\"")).count(), 1, "{target}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn nothing_is_cut_off_or_overlaps_on_a_phone_or_a_laptop() {
    let pages = [crowded(), sample::run()].map(|report| reports::html(&report));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("layout.html");
    let pages = serde_json::to_string(&pages).unwrap().replace('<', "\\u003c");
    let script = include_str!("layout.js");
    std::fs::write(&file, format!("<body><script>const pages = {pages};\n{script}</script>"))
        .unwrap();
    // The sandbox cannot start as root, and the only page is our own.
    let output = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"])
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&file)
        .output()
        .expect("chromium is on the PATH");
    let document = String::from_utf8_lossy(&output.stdout);
    let answer = document.rsplit_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    let expected = "measured 4 pages, 10 charts and 6 marks";
    assert_eq!(answer.map(|(answer, _)| answer), Some(expected), "{:?}", output.status);
}
