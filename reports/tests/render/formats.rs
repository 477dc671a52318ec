use evidence::{Check, Report, Span, TimeUnit, Timeline};
use pulldown_cmark::{Event, Options, Parser};
use serde_json::{Value, json};

use crate::sample::{self, SCHEMA_1, named_throughout};

const MARKUP: &str =
    "\"><img src=x> ]]> &amp; \\|`` ``` *a* _b_ [c](d) ~~e~~ $f$ #\n# g\x1b\u{ffff}";

#[test]
fn the_page_opens_with_the_answer_and_an_index() {
    let page = reports::html(&sample::run());
    let mut rest = page.split_once("<body>").unwrap().1;
    for landmark in [
        "5 checks: 4 passed, 1 failed",
        "a pop found nothing",
        "<nav>",
        "id=\"check-1\"",
        "marked\">try_pop -&gt; empty",
        "qverify replay failure.json",
        "in checks that failed",
        "<b>1</b> <a href=\"#check-1\">model-check/ring</a>",
        "Not covered",
        "Planted faults in queue: 1 of 1 caught",
        "not caught",
        "on purpose",
        "<b>7</b> pipeline (2 checks)",
    ] {
        rest = rest.split_once(landmark).unwrap_or_else(|| panic!("no {landmark} in {rest}")).1;
    }
}

#[test]
fn names_add_no_markup_to_the_page_and_it_loads_nothing() {
    let marks = |name| reports::html(&named_throughout(name)).matches(['<', '>', '"']).count();
    let harmless = MARKUP.replace(['<', '>', '"'], "x");
    assert_eq!(marks(MARKUP), marks(&harmless));
    let page = reports::html(&named_throughout("name"));
    assert!(["http:", "https:", "src=", "<script", "url("].iter().all(|load| !page.contains(load)));
}

#[test]
fn junit_is_well_formed_and_neither_a_failure_nor_a_doubt_is_green() {
    let xml = reports::junit(&named_throughout(MARKUP));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let totals = ["tests", "failures", "errors"].map(|key| document.root_element().attribute(key));
    assert_eq!(totals, [Some("3"), Some("1"), Some("1")]);
    let case = document.descendants().find(|node| node.has_tag_name("testcase")).unwrap();
    assert_eq!(case.attribute("name").unwrap(), reports::visible(MARKUP));
}

#[test]
fn names_add_no_markup_to_markdown() {
    let structure = |name| {
        let markdown = reports::markdown(&named_throughout(name));
        let events =
            Parser::new_ext(&markdown, Options::all() - Options::ENABLE_HEADING_ATTRIBUTES);
        let marks = events.filter(|event| !matches!(event, Event::Text(_) | Event::Html(_)));
        marks.map(|event| format!("{event:?}")).collect::<Vec<_>>()
    };
    assert_eq!(structure(MARKUP), structure("name"));
    assert!(!reports::markdown(&named_throughout(MARKUP)).contains("<summary>\"><img"));
}

#[test]
fn markdown_stays_within_what_a_job_summary_takes() {
    let failed = sample::run().checks.swap_remove(1);
    let markdown = reports::markdown(&Report::new("run", vec![failed; 3000]));
    assert!(markdown.len() < 1 << 20 && markdown.contains("Left out for length"));
}

#[test]
fn csv_has_a_row_for_each_count_and_no_formula() {
    let checks = vec![
        sample::check("+s", "=SUM(A1)", &[("lost", 2), (" @x", 0)]),
        sample::check("s", "a;\"b\"\n", &[]),
    ];
    let expected = r#""check","suite","verdict","count","value"
"'=SUM(A1)","'+s","pass","lost",2
"'=SUM(A1)","'+s","pass","' @x",0
"a;""b""\n","s","pass","",""
"#;
    assert_eq!(reports::csv(&Report::new("run", checks)), expected);
}

#[test]
fn a_trace_nests_what_nests_and_gives_a_straddling_span_its_own_track() {
    let spans = [(1000, 9000, "call"), (2000, 2000, "step"), (8000, 12_500, "straddles")];
    let spans = spans.map(|(start, end, label)| Span::new(0, start, Some(end), label)).to_vec();
    let mut check = Check::new("");
    let (title, lanes) = (String::new(), vec!["lane".into()]);
    check.exhibit(Timeline { title, unit: TimeUnit::Nanoseconds, lanes, spans });
    let trace = reports::trace(&Report::new("tasks", vec![check]));
    let trace: Value = serde_json::from_str(&trace).unwrap();
    let slices = trace["traceEvents"].as_array().unwrap().iter().filter(|e| e["ph"] != "M");
    let slices: Value = slices.map(|e| json!([e["name"], e["tid"], e["ts"], e["dur"]])).collect();
    let expected =
        json!([["call", 2, 1.0, 8.0], ["step", 2, 2.0, null], ["straddles", 3, 8.0, 4.5]]);
    assert_eq!(slices, expected);
}

#[test]
fn no_figure_in_a_saved_report_makes_a_format_panic() {
    let figures = SCHEMA_1.match_indices(char::is_numeric).map(|(at, _)| at);
    let starts = figures.filter(|&at| SCHEMA_1[..at].ends_with(' '));
    let mut rendered = 0;
    for (start, extreme) in starts.flat_map(|start| [(start, 0), (start, u64::MAX)]) {
        let rest = SCHEMA_1[start..].trim_start_matches(char::is_numeric);
        let Ok(report) = reports::parse(&format!("{}{extreme}{rest}", &SCHEMA_1[..start])) else {
            continue;
        };
        let report = reports::merge(vec![(String::new(), report)]).unwrap();
        let formats = [reports::html, reports::junit, reports::markdown, reports::trace];
        rendered += formats.iter().filter(|render| !render(&report).is_empty()).count();
    }
    assert!(rendered > 400, "{rendered}");
}
