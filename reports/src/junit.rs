use std::time::Duration;

use evidence::{Check, Report, Verdict};
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use crate::{Text, visible};

/// The report as JUnit XML: a test suite for each suite, and a test case for each check.
pub fn junit(report: &Report) -> String {
    let mut suites = IndexMap::<String, TestSuite>::new();
    for check in &report.checks {
        let name = visible(check.suite.as_deref().unwrap_or(&report.command));
        let mut case = TestCase::new(visible(&check.id), status(check));
        let elapsed = Duration::from_millis(check.elapsed_ms);
        case.set_classname(&name).set_time(elapsed).set_system_out(visible(&check.summary));
        for (name, count) in &check.counts {
            case.add_property(Property::new(visible(name), count.to_string()));
        }
        let suite = suites.entry(name).or_insert_with_key(|name| TestSuite::new(name));
        suite.set_time(suite.time.unwrap_or_default().saturating_add(elapsed)).add_test_case(case);
    }
    let mut document = quick_junit::Report::new("qverify");
    document.add_test_suites(suites.into_values());
    document.to_string().expect("a string takes any XML")
}

fn status(check: &Check) -> TestCaseStatus {
    let (kind, rule, message) = match (check.verdict, check.findings.first()) {
        (Verdict::Pass, _) => return TestCaseStatus::success(),
        (Verdict::Fail, Some(first)) => {
            (NonSuccessKind::Failure, first.kind.name(), &first.message)
        }
        (Verdict::Fail, None) => (NonSuccessKind::Failure, "fail", &check.summary),
        // Not "skipped", which CI systems show as green.
        (Verdict::Inconclusive, _) => {
            (NonSuccessKind::Error, "inconclusive", check.notes.last().unwrap_or(&check.summary))
        }
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(visible(rule)).set_message(visible(message));
    status.set_description(Text::default().check(check));
    status
}
