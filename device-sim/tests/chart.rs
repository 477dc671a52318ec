//! What the report of a scenario draws.

use device_sim::{Scenario, simulate};
use evidence::{Exhibit, TimeChart};

fn chart(text: &str) -> TimeChart {
    let check = simulate(&Scenario::parse(text).unwrap()).into_check();
    let mut charts = check.exhibits.into_iter().filter_map(|exhibit| match exhibit {
        Exhibit::TimeChart(chart) => Some(chart),
        _ => None,
    });
    charts.next().unwrap()
}

#[test]
fn the_chart_has_the_capacity_and_each_window_of_a_fault_up_to_the_end() {
    let stalls = "fault = [{ kind = 'bus-stall', at = '1s', for = '2s', every = '4s' }]";
    let chart = chart(&format!("duration = '10s'\ncapacity = 5\n{stalls}"));
    assert_eq!(chart.series[0].capacity, Some(5));
    let windows: Vec<_> = chart.windows.iter().map(|it| (&*it.name, it.start, it.end)).collect();
    let expected = [(1_000, 3_000), (5_000, 7_000), (9_000, 10_000)];
    assert_eq!(windows, expected.map(|(start, end)| ("bus-stall", start, end)));
}

#[test]
fn windows_too_close_to_draw_apart_are_joined() {
    let text = "duration = '100s'\nfault = [{ kind = 'bus-stall', for = '1ms', every = '10ms' }]";
    assert_eq!(chart(text).windows.len(), 1);
}
