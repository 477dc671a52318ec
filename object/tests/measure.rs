//! Measuring a call takes over the allocator and the panic hook, so it has a program of its own.

use std::sync::{Arc, Mutex};

use evidence::Settings;
use object::kinds::Stack;
use object::{Family, Object, Plan, Scenario, Threads, Value};
use stress::{CountingAllocator, StressBudget};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn races_start_where_a_call_moves_to_a_smaller_buffer() {
    let stack: Object = Stack::new(Arc::<Mutex<Vec<Value>>>::default)
        .push(|stack, value| {
            let mut values = stack.lock().unwrap();
            let room = if values.len() == values.capacity() { 50 } else { 0 };
            values.reserve_exact(room);
            values.push(value);
        })
        .pop(|stack| {
            let mut values = stack.lock().unwrap();
            if values.len() == 30 {
                *values = values.clone();
            }
            values.pop()
        })
        .into();
    let budget = StressBudget { seed: 0, race_us: 0, hang_timeout_ms: 60_000 };
    let threads = Threads { budget, exit: |result| panic!("{result:?}") };
    let bytes = |scenario: &Scenario| {
        threads.measure(&Plan::new(&stack, scenario).unwrap()).counts[Threads::LAST_CALL_BYTES]
    };
    let mut measure = |series: &[Scenario]| series.iter().map(bytes).collect();
    let races = Family::Thresholds.scenarios(&stack, Settings::default(), &mut measure).unwrap();
    drop(std::panic::take_hook());
    // The set-up leaves 30 values. Then one thread pops, pops and pushes, against each call.
    let start = ["h0.push(1), and so on 51 times", "h0.pop(), and so on 21 times"];
    let calls = |race: &Scenario| -> Vec<String> {
        let spans = Plan::new(&stack, race).unwrap().outline().spans;
        spans.into_iter().map(|span| span.label).collect()
    };
    for rival in ["h1.push(53)", "h1.pop()"] {
        let wanted = [&start[..], &["h0.pop()", "h0.pop()", "h0.push(52)", rival]].concat();
        let is_wanted = |calls: Vec<String>| calls.iter().take(wanted.len()).eq(&wanted);
        assert!(races.iter().map(calls).any(is_wanted), "{:?}", calls(&races[0]));
    }
}
