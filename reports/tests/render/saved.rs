use evidence::Verdict;
use serde_json::Value;

use crate::sample::SCHEMA_1;

fn refusal(text: &str) -> String {
    reports::parse(text).unwrap_err().message
}

#[test]
fn a_schema_1_report_opens_whole() {
    let report = reports::parse(SCHEMA_1).unwrap();
    let read: Value = serde_json::from_str(&reports::json(&report)).unwrap();
    assert_eq!(read, serde_json::from_str::<Value>(SCHEMA_1).unwrap());
    // A field that a release no longer knew would survive too, but only as a detail.
    let details: Vec<&String> = report.checks.iter().flat_map(|c| c.details.keys()).collect();
    assert_eq!(details, ["witness"]);
}

#[test]
fn a_report_cut_off_anywhere_is_called_cut_off() {
    for end in (1..SCHEMA_1.trim_end().len()).step_by(3) {
        assert!(refusal(&SCHEMA_1[..end]).contains("cut off"), "at {end}");
    }
}

#[test]
fn a_foreign_file_is_refused_with_its_cause() {
    for (text, cause) in [
        (" \n", "the file is empty"),
        ("<html>", "not a JSON object"),
        ("[1]", "not a JSON object"),
        ("{\"name\": \"x\",}", "not valid JSON: trailing comma"),
        ("{\"capacity\": 2}\n{\"thread\": 0}", "no `schema` field"),
        (r#"{"schema": 1, "tests": []}"#, "no `checks` field"),
        (r#"{"saved_failure": 1}"#, "`qverify replay`"),
        (r#"{"schema": "sarif", "checks": []}"#, "not a version number"),
        (r#"{"schema": 2, "checks": {}}"#, "schema 2, and this release reads up to 1"),
        (&SCHEMA_1.repeat(2), "more follows the end of the report"),
        (&SCHEMA_1.replace("\"lost\": 1", "\"lost\": -1"), "at `checks[0].counts.lost`"),
        (&SCHEMA_1.replace("\"count\": 1", "\"count\": 0"), "there is no shard 1/0"),
    ] {
        assert!(refusal(text).contains(cause), "{} lacks {cause}", refusal(text));
    }
}

#[test]
fn a_report_cannot_pass_with_a_failed_check_in_it() {
    let edited = SCHEMA_1.replacen("\"fail\"", "\"pass\"", 1);
    assert_eq!(reports::parse(&edited).unwrap().verdict, Verdict::Fail);
}
