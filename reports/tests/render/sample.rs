use evidence::{Catch, Check, Finding, FindingKind, Report, Span, TimeUnit, Timeline};

pub(crate) fn check(suite: &str, id: &str, counts: &[(&str, u64)]) -> Check {
    let mut check = Check::new("what it checks").named(id);
    check.suite = Some(suite.to_owned());
    check.counts = counts.iter().map(|&(name, count)| (name.to_owned(), count)).collect();
    check
}

/// A pop that finds nothing while a push is under way.
pub(crate) fn false_empty() -> Finding {
    let step = Span::new(0, 2, Some(2), "store Release");
    let timeline = Timeline {
        title: "The shortest schedule".into(),
        unit: TimeUnit::Steps,
        lanes: vec!["producer".into(), "consumer".into()],
        spans: vec![
            Span::new(0, 1, Some(5), "try_push(1) -> ok"),
            Span { detail: Some("slot.rs:40".into()), ..step },
            Span { marked: true, ..Span::new(1, 3, Some(4), "try_pop -> empty") },
            Span::new(1, 6, None, "pop"),
        ],
    };
    let mut finding =
        Finding::new(FindingKind::FalseEmpty, "a pop found nothing").with_timeline(timeline);
    finding.replay = Some("qverify replay failure.json".into());
    finding
}

/// A run with a failure, a caught fault and losses that were meant.
pub(crate) fn run() -> Report {
    let mut broken = check("queue", "model-check/ring", &[("schedules", 7), ("lost", 1)]);
    broken.fail(false_empty());
    let engines = [("loom", Catch::Caught), ("threads", Catch::Missed)];
    let mut planted = Check::planted("a weak store", engines).named("planted/queue/weak");
    planted.suite = Some("queue".into());
    planted.findings.push(Finding::new(FindingKind::DataRace, "proof of the planted fault"));
    let mut delivery = check("queue", "stress/ring", &[("delivered", 10), ("lost", 0)]);
    delivery.headline("delivered", 10);
    let checks = vec![
        delivery,
        broken,
        planted,
        check("pipeline", "pipeline/stall", &[("drop_new", 4), ("lost", 5)]),
        check("pipeline", "pipeline/burst", &[("drop_new", 3)]),
    ];
    Report::new("run", checks)
}

/// A report as release 0.1 wrote it, with every field. It is never edited.
pub(crate) const SCHEMA_1: &str = include_str!("../fixtures/schema-1.json");

/// That report with `name` in every place that holds a user's text.
pub(crate) fn named_throughout(name: &str) -> Report {
    fn rename(value: &mut serde_json::Value, name: &str) {
        const KEYWORDS: [&str; 7] =
            ["verdict", "profile", "type", "unit", "engines", "before", "now"];
        match value {
            serde_json::Value::String(text) => name.clone_into(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| rename(item, name)),
            serde_json::Value::Object(fields) => (fields.iter_mut())
                .filter(|(key, _)| !KEYWORDS.contains(&key.as_str()))
                .for_each(|(_, field)| rename(field, name)),
            _ => {}
        }
    }
    let mut document = serde_json::from_str(SCHEMA_1).unwrap();
    rename(&mut document, name);
    let mut report: Report = serde_json::from_value(document).unwrap();
    report.checks[0].count(name, 1).headline(name, 1);
    report.checks[1].engines.insert(name.to_owned(), Catch::Missed);
    report
}
