//! The simulation's memory does not grow with the simulated time.

mod heap;

#[test]
fn a_run_twenty_times_as_long_takes_no_more_memory() {
    let peak = |duration: &str| {
        heap::peak_bytes(&format!(
            r#"duration = "{duration}"
            reconnect_after = "100ms"
            fault = [{{ kind = "bus-stall", for = "500ms", every = "1s" }}]"#
        ))
    };
    let (short, long) = (peak("10min"), peak("200min"));
    assert!(long <= short + short / 10, "{short} bytes grew to {long}");
}
